// Requests to the server.
import { deliver, JSON_BODY } from "./delivery";
import { loggedIn } from "./session";

export { loggedIn };

const PROMPT_MS = 5000; // for two round trips

/** A way out of a failure, which the user may take. */
export interface Offer {
  label: string;
  danger?: boolean;
  run: () => Promise<unknown>;
}

/** The step that a failure's hint advises. */
export interface Advised {
  verb: "diff" | "terminal" | "resume" | "start-now" | "stop" | "remove";
  task: string;
}

/** fl's exit codes. */
export const Code = { conflict: 3, checkFailed: 4, refused: 5 };

export class Failure extends Error {
  hint?: string;
  action?: Advised;
  code?: number;
  offer?: Offer;
  /** The JSON that a command printed although it failed. */
  result?: unknown;

  static from(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure(error instanceof Error ? error.message : String(error));
  }
}

export async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(`/api/${path}`, init).catch(() => {
    throw new Failure("The server cannot be reached.");
  });
  return accepted(response);
}

/** Passes a good reply on, and throws what a bad one says. */
export async function accepted(response: Response): Promise<Response> {
  if (response.ok) return response;
  if (response.status === 401) loggedIn.value = false;
  const body = (await response.json().catch(() => ({}))) as { error?: string; hint?: string; action?: Advised; code?: number; result?: unknown };
  const { hint, action, code, result } = body;
  throw Object.assign(new Failure(body.error ?? `The server answered ${response.status}.`), { hint, action, code, result });
}

export function query(path: string, params: Record<string, string>): string {
  return `${path}?${new URLSearchParams(params)}`;
}

export async function get<T>(path: string, init?: RequestInit): Promise<T> {
  return (await (await request(path, init)).json()) as T;
}

/** Asks for a change, which is made at most once. If the connection breaks, this waits to learn what became of it. */
export async function post<T>(path: string, body: object = {}, method = "POST"): Promise<T> {
  const response = await accepted(await deliver({ method, path, body: JSON.stringify(body) }));
  return (await response.json()) as T;
}

/** Asks for a change that is made now or never. The server refuses it if the network holds it up. */
export async function postPromptly<T>(path: string, body: object): Promise<T> {
  const asked = Date.now();
  const { now } = await get<{ now: string }>("clock", { signal: AbortSignal.timeout(PROMPT_MS) });
  const left = PROMPT_MS - (Date.now() - asked);
  return post(path, { ...body, deadline: new Date(Date.parse(now) + left).toISOString() });
}

/** Logs in or out. Either is safe to repeat, and the server keeps no reply for a client without a login. */
export async function authenticate(action: "login" | "logout", body: object = {}) {
  await request(`auth/${action}`, { method: "POST", headers: JSON_BODY, body: JSON.stringify(body) });
  loggedIn.value = action === "login";
}

/** Yields a reply's text as it arrives. Leaving the loop ends the request. */
export async function* stream(path: string, init?: RequestInit): AsyncGenerator<string> {
  yield* textOf(await request(path, init));
}

export async function* textOf(response: Response): AsyncGenerator<string> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let part = await reader.read(); !part.done; part = await reader.read()) yield part.value;
  } finally {
    reader.cancel().catch(() => {}); // a stream that broke has already thrown
  }
}
