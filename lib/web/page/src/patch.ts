// Reads git's unified diff.
import { request, textOf } from "./api";

const MAX_CHARS = 2_000_000;
const MAX_LINE = 1000;
const MAX_HUNK = 250; // a longer one is split, so that each part is quick to colour and draw

export interface Line {
  sign: "+" | "-" | " " | "\\";
  before?: number;
  after?: number;
  code: string;
}

export interface Hunk {
  /** Empty where a long hunk goes on. */
  header: string;
  lines: Line[];
}

export interface FileDiff {
  path: string;
  notes: string[];
  added: number;
  deleted: number;
  hunks: Hunk[];
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Undoes git's quoting, in which an octal escape is a byte of UTF-8. */
function unquote(path: string): string {
  if (!path.startsWith('"')) return path;
  const decode = (run: string) => new TextDecoder().decode(Uint8Array.from(run.slice(1).split("\\"), (byte) => parseInt(byte, 8)));
  return path.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(.)/g, (run, letter?: string) => (letter ? (ESCAPES[letter] ?? letter) : decode(run)));
}

/** Spells out the characters that could hide code or reorder it, or act as keys once quoted to an agent. */
function visible(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, (char) => {
    const code = char.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

function readHeader(file: FileDiff, text: string) {
  const [, what, value = ""] = /^(rename from|rename to|new file|deleted file|new mode|GIT binary|Binary files) (.*)/s.exec(text) ?? [];
  if (what === "rename to") file.path = visible(unquote(value));
  else if (what === "rename from") file.notes.push(`renamed from ${visible(unquote(value))}`);
  else if (what === "new mode") file.notes.push(`mode ${value}`);
  else if (what) file.notes.push(what.endsWith(" file") ? what.split(" ")[0]! : "binary");
}

export function parse(patch: string): FileDiff[] {
  const files: FileDiff[] = [];
  let [before, after] = [0, 0];
  for (const text of patch.split("\n")) {
    const file = files.at(-1);
    let hunk = file?.hunks.at(-1);
    const range = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (text.startsWith("diff --git ")) {
      // The two names are the same but for a rename, whose own header follows; so the second is the latter half.
      const names = text.slice("diff --git ".length);
      files.push({ path: visible(unquote(names.slice(Math.ceil(names.length / 2))).slice("b/".length)), notes: [], added: 0, deleted: 0, hunks: [] });
    } else if (file && range) {
      [before, after] = [Number(range[1]), Number(range[2])];
      file.hunks.push({ header: visible(text), lines: [] });
    } else if (file && !hunk) {
      readHeader(file, text);
    } else if (file && hunk && text) {
      if (hunk.lines.length === MAX_HUNK) file.hunks.push((hunk = { header: "", lines: [] }));
      const sign = text[0] as Line["sign"];
      const code = visible(text.slice(1, MAX_LINE + 1)) + (text.length > MAX_LINE + 1 ? " … (line cut)" : "");
      hunk.lines.push({ sign, code, before: " -".includes(sign) ? before++ : undefined, after: " +".includes(sign) ? after++ : undefined });
      if (sign === "+") file.added++;
      if (sign === "-") file.deleted++;
    }
  }
  return files;
}

/** Snapshot is the id of the work that the patch is of. */
export async function loadPatch(path: string): Promise<{ files: FileDiff[]; cut: boolean; snapshot: string }> {
  const response = await request(path);
  const snapshot = response.headers.get("FL-Snapshot") ?? "";
  let patch = "";
  for await (const text of textOf(response)) {
    patch += text;
    if (patch.length > MAX_CHARS) return { files: parse(patch.slice(0, patch.lastIndexOf("\n", MAX_CHARS))), cut: true, snapshot };
  }
  return { files: parse(patch), cut: false, snapshot };
}
