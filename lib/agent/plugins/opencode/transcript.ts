// opencode keeps its conversations in SQLite. This keeps what fl shows of each in a file of lines, for opencodeEntry to read.

import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";

import type { Api, Part, Session, ToolPart } from "./api.ts";

/** What one response cost. See opencodeSpend. */
interface Spent {
  id: string;
  time: Date;
  input: number;
  output: number;
  cached: number;
  cost: number;
}

type Line = { title: string } | { user: string } | { assistant: string } | { tool: string } | { tokens?: number; spent: Spent };

const untitled = /^New session - \d{4}-/;
const ownerOnly = { mode: 0o600 };

function describe({ tool, state: { input } }: ToolPart): string {
  const what = input.command ?? input.filePath ?? input.url ?? input.description;
  return what ? `${tool}: ${what}` : tool;
}

/** Returns the line for a part of a message, unless the part is unfinished or of no interest. */
function lineOf(part: Part, byUser: boolean, time = new Date()): Line | undefined {
  switch (part.type) {
    case "text":
      if (part.synthetic) return undefined;
      if (byUser) return { user: part.text };
      return part.time?.end ? { assistant: part.text } : undefined;
    case "tool":
      return part.state.status === "pending" ? undefined : { tool: describe(part) };
    case "step-finish": {
      const { input, output, reasoning, cache } = part.tokens;
      const spent = { id: part.id, time, input: input + cache.write, output: output + reasoning, cached: cache.read, cost: part.cost };
      return { tokens: spent.input + spent.output + spent.cached, spent };
    }
  }
}

function encode(line: Line): string {
  return JSON.stringify(line) + "\n";
}

export class Transcripts {
  private readonly written = new Set<string>(); // ids of parts, which opencode announces many times
  private readonly titles = new Map<string, string>();

  constructor(private readonly folder: string) {}

  path(sessionID: string): string {
    return `${this.folder}/${sessionID}.jsonl`;
  }

  addPart(part: Part, byUser: boolean): void {
    const line = lineOf(part, byUser);
    if (!line || this.written.has(part.id)) return;
    this.written.add(part.id);
    this.save(appendFileSync, part.sessionID, [line]);
  }

  /** Adds what a subagent spent, and nothing else of it, to the conversation that it works for. */
  addSubagentPart(part: Part, sessionID: string): void {
    const line = lineOf(part, false);
    if (line && "spent" in line) this.save(appendFileSync, sessionID, [{ spent: line.spent }]);
  }

  addTitle({ id, title }: Session): void {
    if (untitled.test(title) || this.titles.get(id) === title) return;
    this.titles.set(id, title);
    this.save(appendFileSync, id, [{ title }]);
  }

  /** Writes a transcript anew, since its conversation may have gone on without fl. */
  async rewrite(api: Api, session: Session): Promise<void> {
    const { data: messages } = await api.client.session.messages({ sessionID: session.id });
    if (!messages) return;
    const lines = messages.flatMap(({ info, parts }) =>
      parts.flatMap((part) => lineOf(part, info.role === "user", new Date(info.time.created)) ?? []),
    );
    this.save(writeFileSync, session.id, lines);
    this.titles.delete(session.id);
    this.addTitle(session);
  }

  remove(sessionID: string): void {
    rmSync(this.path(sessionID), { force: true });
  }

  private save(write: typeof writeFileSync, sessionID: string, lines: Line[]): void {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      write(this.path(sessionID), lines.map(encode).join(""), ownerOnly);
    } catch (error) {
      console.error("fl: write the transcript", error); // the state must be reported all the same
    }
  }
}
