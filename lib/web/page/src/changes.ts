// Loads a task's diff: first the listing of its files, then each file from that listing, so that all are of one snapshot.
import { get, post, query, request, textOf } from "./api";
import { parseFile, type FileDiff } from "./patch";

const MAX_CHARS = 2_000_000; // of one file, until the user asks for all of it
const REQUESTS_AT_ONCE = 3; // a browser has six connections, and an action must not wait behind a long diff

export type Side = "before" | "after";

export interface Change {
  status: "A" | "M" | "D" | "R" | "T";
  path: string;
  from?: string;
  added: number;
  deleted: number;
  binary: boolean;
  images: Side[];
}

export interface Listing {
  listing: string;
  /** Null for what a merged task landed. */
  snapshot: string | null;
  /** Whether it has only what is new since an earlier version. */
  new: boolean;
  notes: string[];
  held: string[];
  files: Change[];
  /** The request that gave it. */
  source: string;
}

export async function loadListing(task: string, onlyNew: boolean): Promise<Listing> {
  const source = query("fleet/changes", { task, new: `${onlyNew}` });
  return { ...(await get<Listing>(source)), source };
}

export function markSeen({ listing }: Listing) {
  return post("fleet/changes/seen", { listing });
}

export function imageURL({ listing }: Listing, index: number, side: Side): string {
  return `/api/${query("fleet/changes/image", { listing, file: `${index}`, side })}`;
}

let running = 0;
const waiting: (() => void)[] = [];

async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (running < REQUESTS_AT_ONCE) running++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    return await work();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else running--;
  }
}

/** A server that has restarted knows the listing again once it is asked for anew, unless the work has changed. */
async function requestFrom(listing: Listing, path: string, signal: AbortSignal): Promise<Response> {
  try {
    return await request(path, { signal });
  } catch {
    await get(listing.source, { signal });
    return request(path, { signal });
  }
}

export interface Extent {
  whole: boolean;
  asText: boolean;
}

export type LoadedFile = FileDiff & { cut: boolean };

export function loadFile(listing: Listing, index: number, { whole, asText }: Extent, signal: AbortSignal): Promise<LoadedFile> {
  const { path } = listing.files[index]!;
  const source = query("fleet/changes/patch", { listing: listing.listing, file: `${index}`, text: `${asText}` });
  return inTurn(async () => {
    let patch = "";
    for await (const text of textOf(await requestFrom(listing, source, signal))) {
      patch += text;
      if (!whole && patch.length > MAX_CHARS) return { ...parseFile(patch.slice(0, patch.lastIndexOf("\n", MAX_CHARS)), path), cut: true };
    }
    return { ...parseFile(patch, path), cut: false };
  });
}
