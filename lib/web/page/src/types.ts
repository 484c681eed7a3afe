// The server's documents. fl-json(5) describes fl's own.

import type { Task } from "./row";

export type { Task };
export type State = Task["state"];
export type Limit = Task["limits"][number];
export type Spent = NonNullable<Task["usage"]>;
export type Question = NonNullable<Task["question"]>;

export type RepoMap = Record<string, Record<string, { initCommand: string; path: string }>>;

export interface Repo {
  path: string;
  name: string;
  /** Absent for a folder that only its tasks tell of. */
  listed?: { org: string; repo: string; initCommand: string };
}

export interface Worktree {
  task: string;
  sessions: { id: string; label: string; tool: "agent" | "terminal" }[];
}

export type Progress = "pending" | "running" | "succeeded" | "failed" | "skipped";

export interface Job {
  id: string;
  title: string;
  status: Progress;
  updatedAt: string;
  steps: { id: string; label: string; status: Progress; logs: { message: string }[] | null }[];
  error: { message: string } | null;
}
