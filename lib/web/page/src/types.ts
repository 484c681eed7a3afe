// The server's documents. fl-json(5) describes fl's own.

export type State = "waiting" | "failed" | "done" | "working" | "starting" | "idle" | "dormant";

export interface Task {
  id: string;
  name: string;
  label: string | null;
  repo: string;
  path: string;
  branch: string | null;
  target: string | null;
  agent: string | null;
  title: string | null;
  state: State;
  message: string | null;
  since: string;
  stage: "queued" | "active" | "ready" | "merging" | "failed" | "merged" | "missing";
  archived: boolean;
  error: string | null;
  pid: number | null;
  tokens: number | null;
  port: number | null;
  review: { files: number; added: number; deleted: number; ahead: number; behind: number; snapshot: string; held: string[] } | null;
  unfinished: "interrupted" | "error" | "limit" | null;
  approved: boolean;
  check: "passed" | "failed" | null;
  pr: { number: number; url: string; state: string; ci: string | null } | null;
}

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
