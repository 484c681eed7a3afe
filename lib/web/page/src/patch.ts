// Reads git's unified diff.

const MAX_LINE = 1000;
const MAX_HUNK = 250; // a longer one is split, so that each part is quick to colour and draw

export interface Line {
  sign: "+" | "-" | " " | "\\";
  before?: number;
  after?: number;
  code: string;
  /** What is left of a line that is too long to show at once. */
  rest: string;
  crlf: boolean;
}

export interface Hunk {
  /** Empty where a long hunk goes on. */
  header: string;
  lines: Line[];
}

export interface FileDiff {
  path: string;
  binary: boolean;
  /** Its new mode, if that is worth telling. */
  mode?: string;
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
export function visible(text: string): string {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, (char) => {
    const code = char.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : `<U+${code.toString(16).toUpperCase().padStart(4, "0")}>`;
  });
}

function startFile(header: string): FileDiff {
  // The two names are the same but for a rename, whose own header follows; so the second is the latter half.
  const names = header.slice("diff --git ".length);
  const path = unquote(names.slice(Math.ceil(names.length / 2))).slice("b/".length);
  return { path, binary: false, hunks: [] };
}

function readHeader(file: FileDiff, text: string) {
  const [, what, value = ""] = /^(rename to|new mode|new file mode|Binary files) (.*)/s.exec(text) ?? [];
  if (what === "rename to") file.path = unquote(value);
  if (what === "Binary files") file.binary = true;
  if (what?.endsWith("mode")) file.mode = value;
  if (what === "new file mode" && value === "100644") file.mode = undefined; // the usual one
}

function readLine(text: string): Line {
  const crlf = text.endsWith("\r");
  const code = text.slice(1, crlf ? -1 : undefined);
  return { sign: text[0] as Line["sign"], code: visible(code.slice(0, MAX_LINE)), rest: visible(code.slice(MAX_LINE)), crlf };
}

export function parse(patch: string): FileDiff[] {
  const files: FileDiff[] = [];
  let [before, after] = [0, 0];
  for (const text of patch.split("\n")) {
    const file = files.at(-1);
    let hunk = file?.hunks.at(-1);
    const range = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (text.startsWith("diff --git ")) {
      files.push(startFile(text));
    } else if (file && range) {
      [before, after] = [Number(range[1]), Number(range[2])];
      file.hunks.push({ header: visible(text.trimEnd()), lines: [] });
    } else if (file && !hunk) {
      readHeader(file, text);
    } else if (file && hunk && text) {
      if (hunk.lines.length === MAX_HUNK) {
        hunk = { header: "", lines: [] };
        file.hunks.push(hunk);
      }
      const line = readLine(text);
      if (" -".includes(line.sign)) line.before = before++;
      if (" +".includes(line.sign)) line.after = after++;
      hunk.lines.push(line);
    }
  }
  return files;
}

/** Reads the patch of one file. It comes in two parts if the file changed its type, and with others if a folder took its place. */
export function parseFile(patch: string, path: string): FileDiff {
  const all = parse(patch);
  const named = all.filter((file) => file.path === path);
  const parts = named.length > 0 ? named : all; // a name that is not UTF-8 may be spelled in two ways
  return { path, binary: parts.some((part) => part.binary), mode: parts.at(-1)?.mode, hunks: parts.flatMap((part) => part.hunks) };
}
