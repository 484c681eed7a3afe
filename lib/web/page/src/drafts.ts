// What the user has typed and not yet sent. It lives outside the views, and in the browser's storage,
// so that it outlasts a redraw, a failed request, a lost login and a reload.
import { signal, useSignal, useSignalEffect, type Signal } from "@preact/signals";

const PREFIX = "fl:";
const KEPT = "kept:"; // begins the name of what is stored as a draft is, but was not typed
const drafts = new Map<string, Signal<string>>();

function read(key: string): string {
  try {
    return localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

function write(key: string, text: string) {
  try {
    if (text) localStorage.setItem(key, text);
    else localStorage.removeItem(key);
  } catch {
    // Storage is full or forbidden; the text is still kept until a reload.
  }
}

function storedKeys(): string[] {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  } catch {
    return [];
  }
}

export function hasDrafts(): boolean {
  return storedKeys().some((key) => !key.startsWith(PREFIX + KEPT));
}

export function discardDrafts() {
  for (const key of storedKeys()) draft(key.slice(PREFIX.length)).value = "";
}

export function draft(name: string): Signal<string> {
  const key = PREFIX + name;
  let text = drafts.get(key);
  if (!text) {
    drafts.set(key, (text = signal(read(key))));
    text.subscribe((value) => write(key, value));
  }
  return text;
}

/** Something that the page remembers through a reload, and that is no loss at a logout. */
export function kept(name: string): Signal<string> {
  return draft(KEPT + name);
}

/** A choice in a form that is kept for as long as the draft that it was made for. */
export function useChoice<T>(name: string, text: Signal<string>, otherwise: T): Signal<T> {
  const stored = kept(name);
  const resumed = text.peek() && stored.peek();
  const choice = useSignal(resumed ? (JSON.parse(resumed) as T) : otherwise);
  useSignalEffect(() => {
    stored.value = text.value && JSON.stringify(choice.value);
  });
  return choice;
}

/** Runs a request, then clears the drafts that it used, unless they were edited meanwhile. */
export async function spend<T>(used: Signal<string>[], send: () => Promise<T>): Promise<T> {
  const sent = used.map((text) => text.value);
  const result = await send();
  for (const [i, text] of used.entries()) if (text.value === sent[i]) text.value = "";
  return result;
}

// Otherwise a second tab would write its stale copy over this one's.
addEventListener("storage", ({ key }) => {
  const text = drafts.get(key ?? "");
  if (key && text) text.value = read(key);
});
