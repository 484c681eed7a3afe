// The two ways to tell fl something: reports of state on the terminal, and hooks for the rest.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";

export interface Report {
  state: "idle" | "working" | "blocked" | "done" | "error" | "clear";
  message?: string;
}

const longestMessage = 500;
const hookTimeout = 3000;

export class Holder {
  private readonly said = new Map<string, string>();

  constructor(private readonly hookLine: string) {}

  /** Sends an OSC 7501, unless it repeats the last. With an id, it is about something beside the turn. */
  report({ state, message }: Report, id = ""): void {
    const fields = [`state=${state}`];
    if (id) fields.push(`id=${id}`);
    if (message) fields.push(`msg=${Buffer.from(message.slice(0, longestMessage)).toString("base64")}`);
    const body = fields.join(":");
    if (this.said.get(id) === body) return;
    this.said.set(id, body);
    writeFileSync("/dev/tty", `\x1b]7501;${body}\x1b\\`); // opencode captures what is written to stdout
  }

  /** Runs fl's hook. It waits, so that a report which follows cannot overtake the hook. */
  hook(event: string, fields: Record<string, string> = {}): void {
    const input = JSON.stringify({ hook_event_name: event, cwd: process.cwd(), ...fields });
    spawnSync("/bin/sh", ["-c", this.hookLine], { input, timeout: hookTimeout });
  }
}
