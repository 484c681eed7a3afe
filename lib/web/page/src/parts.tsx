// Small pieces that several views share.
import { signal, type Signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Advice } from "./advice";
import { Failure, type Offer } from "./api";

const ICONS = {
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  back: "M10 3L5 8l5 5",
  next: "M6 3l5 5-5 5",
  more: "M2.7 8h.6M7.7 8h.6M12.7 8h.6",
  waiting: "M5.5 5.5a2.5 2.5 0 1 1 3.6 2.2C8.4 8.1 8 8.6 8 9.4M8 12.6v.1",
  failed: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  done: "M3.5 8.5l3 3 6-7",
  paused: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11M8 5v3l2 1.5",
  working: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  starting: "M5.5 4l6.5 4-6.5 4z",
  idle: "M8 7a1 1 0 1 0 0 2 1 1 0 0 0 0-2",
  merged: "M5 3v10M5 5c0 3 3 4 7 4",
  dormant: "M8 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8",
};

export function Icon({ of }: { of: keyof typeof ICONS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[of]} />
    </svg>
  );
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 5000);

export function Age({ of }: { of: string }) {
  const minutes = Math.floor((now.value - Date.parse(of)) / 60_000);
  const hours = Math.floor(minutes / 60);
  return (
    <time class="dim" dateTime={of} title={new Date(of).toLocaleString()}>
      {minutes < 1 ? "now" : hours < 1 ? `${minutes}m` : hours < 24 ? `${hours}h` : `${Math.floor(hours / 24)}d`}
    </time>
  );
}

/** A time to come, with its day unless that is today. */
export function when(time: string): string {
  const date = new Date(time);
  const today = date.toDateString() === new Date(now.value).toDateString();
  return date.toLocaleString([], { weekday: today ? undefined : "short", hour: "numeric", minute: "2-digit" });
}

/** A link to another site; anything but http(s) is left as text. */
export function Link({ to, children }: { to: string; children: ComponentChildren }) {
  if (!/^https?:\/\//i.test(to)) return <>{children}</>;
  return (
    <a class="link" href={to} title={to} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

/** Text in which each line that is a web address is a link. */
export function Linked({ text }: { text: string }) {
  const parts = text.split(/^(https?:\/\/\S+)$/m);
  return <span>{parts.map((part, i) => (i % 2 === 0 ? part : <Link key={i} to={part}>{part}</Link>))}</span>;
}

export function Problem({ failure, take }: { failure: Failure; take?: (offer: Offer) => void }) {
  const { message, offer } = failure;
  const [first, ...rest] = message.split("\n");
  return (
    <div class="problem" role="alert">
      <p>{first}</p>
      {rest.length > 0 && <pre tabIndex={0}>{rest.join("\n")}</pre>}
      {!offer && <Advice failure={failure} />}
      {offer && take && (
        <button type="button" class={offer.danger ? "danger" : ""} onClick={() => take(offer)}>
          {offer.label}
        </button>
      )}
    </div>
  );
}

export function Empty({ children }: { children: ComponentChildren }) {
  return <div class="empty">{children}</div>;
}

/** The props that tie a form control to a signal. */
export function bind(text: Signal<string>) {
  return { value: text.value, onInput: (event: { currentTarget: { value: string } }) => (text.value = event.currentTarget.value) };
}

/** For names, paths and commands, which a phone must not correct. */
export const verbatim = { autocapitalize: "off", autocomplete: "off", autocorrect: "off", spellcheck: false } as const;

/** Ctrl-Enter submits a form from a box in which Enter is a new line. */
export function submitOnCtrlEnter(event: JSX.TargetedKeyboardEvent<HTMLFormElement>) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
}

/** Loads something, and again when the inputs change. The last value stays meanwhile, and a late reply is dropped. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): { value?: T; failure?: Failure } {
  const [result, setResult] = useState<{ value?: T; failure?: Failure }>({});
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setResult({ value }),
      (error: unknown) => wanted && setResult(({ value }) => ({ value, failure: Failure.from(error) })),
    );
    return () => (wanted = false);
  }, inputs);
  return result;
}
