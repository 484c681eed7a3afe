// Gets the reply to a change over a network that may lose it. A change is sent once, with a key, and never again:
// it could arrive when the user no longer means it. If no reply comes, the page asks the server what became of that key.
import { signal } from "@preact/signals";
import { loggedIn } from "./session";

const OVERDUE_MS = 8000; // a dead connection may never close
const ASK_EVERY_MS = 1000;
const ASK_LIMIT_MS = 5000;
const KEPT_MS = 23 * 3600_000; // the server keeps a reply for a day
const STORED = "fl-unanswered";

export const JSON_BODY = { "Content-Type": "application/json" };

export interface Change {
  method: string;
  path: string;
  body: string;
}

interface Sent extends Change {
  key: string;
  time: number;
}

const unanswered = new Map<Sent, Promise<Response>>();

/** The keys of the changes about which the server cannot be asked just now. */
export const inDoubt = signal<string[]>([]);

function setDoubt({ key }: Sent, doubted: boolean) {
  const others = inDoubt.value.filter((other) => other !== key);
  inDoubt.value = doubted ? [...others, key] : others;
}

function pause(ms: number) {
  return new Promise<undefined>((resolve) => setTimeout(resolve, ms));
}

/** crypto.randomUUID is missing over plain HTTP. */
function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Returns the server's whole reply, or nothing if the connection broke or a proxy answered in its place. */
async function exchange(path: string, init: RequestInit): Promise<Response | undefined> {
  try {
    const response = await fetch(`/api/${path}`, init);
    const text = await response.text();
    const isJSON = response.headers.get("Content-Type")?.startsWith("application/json");
    return response.ok || isJSON ? new Response(text || null, { status: response.status }) : undefined;
  } catch {
    return undefined;
  }
}

/** Asks once what became of a change. It returns nothing while that is not known. */
async function ask(sent: Sent): Promise<Response | undefined> {
  if (Date.now() - sent.time > KEPT_MS) {
    return Response.json({ error: "No reply came, so this may have been done. Look before you try again." }, { status: 504 });
  }
  if (!loggedIn.value) return undefined;
  const body = JSON.stringify({ key: sent.key });
  const response = await exchange("outcome", { method: "POST", headers: JSON_BODY, body, signal: AbortSignal.timeout(ASK_LIMIT_MS) });
  setDoubt(sent, !response);
  const stillRunning = response?.status === 204;
  const needsLogin = response?.status === 401;
  return stillRunning || needsLogin ? undefined : response;
}

async function sendAndWait(sent: Sent): Promise<Response> {
  const done = new AbortController();
  const headers = { ...JSON_BODY, "Idempotency-Key": sent.key };
  const direct = exchange(sent.path, { method: sent.method, headers, body: sent.body, signal: done.signal });
  let arrived: Response | undefined;
  await Promise.race([direct.then((response) => (arrived = response)), pause(OVERDUE_MS)]);
  const reply = await untilKnown(async () => arrived ?? ask(sent));
  done.abort(); // a browser has few connections to spare
  return reply;
}

async function untilKnown(look: () => Promise<Response | undefined>): Promise<Response> {
  for (; ; await pause(ASK_EVERY_MS)) {
    const reply = await look();
    if (reply) return reply;
  }
}

function store() {
  try {
    sessionStorage.setItem(STORED, JSON.stringify([...unanswered.keys()]));
  } catch {
    // Storage is full or forbidden; only a reload loses track.
  }
}

function stored(): Sent[] {
  try {
    return JSON.parse(sessionStorage.getItem(STORED) ?? "[]") as Sent[];
  } catch {
    return [];
  }
}

/** Keeps a change on record, through a reload too, until it has its reply. */
function remember(sent: Sent, waiting: Promise<Response>): Promise<Response> {
  const reply = waiting.finally(() => {
    unanswered.delete(sent);
    setDoubt(sent, false);
    store();
  });
  unanswered.set(sent, reply);
  store();
  return reply;
}

/** Sends a change and returns its reply. A retry of a change that is still unanswered shares that one's reply. */
export async function deliver(change: Change): Promise<Response> {
  for (const [{ method, path, body }, reply] of unanswered) {
    if (method === change.method && path === change.path && body === change.body) return (await reply).clone();
  }
  const sent = { ...change, key: newKey(), time: Date.now() };
  return (await remember(sent, sendAndWait(sent))).clone();
}

/** Takes up the changes that were unanswered when the page was last unloaded. */
export function resumeUnanswered(): { path: string; reply: Promise<Response> }[] {
  return stored().map((sent) => ({
    path: sent.path,
    reply: remember(sent, untilKnown(() => ask(sent))).then((reply) => reply.clone()),
  }));
}
