// Generated from fleet.Row by make man. fl-json(5) describes the fields.

export interface Task {
  id: string;
  ref: string;
  name: string;
  label: string | null;
  base: string | null;
  parent: string | null;
  group: string | null;
  repo: string;
  path: string;
  branch: string | null;
  target: string | null;
  agent: string | null;
  title: string | null;
  state: "waiting" | "failed" | "done" | "paused" | "working" | "starting" | "idle" | "dormant" | "merged";
  message: string | null;
  question: {
    id: string;
    kind: "permission" | "question" | "plan" | "trust" | "menu";
    text: string;
    options: Array<string>;
  } | null;
  since: string;
  resumes_at: string | null;
  was: "waiting" | "failed" | "done" | "paused" | "working" | "starting" | "idle" | "dormant" | "merged" | null;
  unfinished: "interrupted" | "error" | "limit" | null;
  stage: "queued" | "active" | "verifying" | "ready" | "merging" | "failed" | "merged" | "missing";
  archived: boolean;
  error: string | null;
  stuck: boolean;
  pid: number | null;
  asleep: boolean;
  stays_awake: string | null;
  exit_code: number | null;
  conversation: string | null;
  tokens: number | null;
  background: number;
  port: number | null;
  review: {
    files: number;
    added: number;
    deleted: number;
    untracked: number;
    ahead: number;
    behind: number;
    dirty: boolean;
    snapshot: string;
    held: Array<string>;
  } | null;
  approved: boolean;
  check: string | null;
  pr: {
    number: number;
    url: string;
    state: string;
    ci: string | null;
  } | null;
  host: string | null;
  sandbox: boolean;
  created: string | null;
  here: boolean;
  removed: boolean;
  attachable: boolean;
  guessed: boolean;
  command: string | null;
  summary: string | null;
  titled_by_user: boolean;
  check_log: string | null;
  rivals: Array<string>;
  usage: {
    input: number;
    output: number;
    cached: number;
    cost_usd: number | null;
  } | null;
  limits: Array<{
    agent: string;
    window: string;
    used_percent: number;
    resets_at: string;
  }>;
  reply: string | null;
  reply_line: string | null;
  upstream: {
    name: string;
    ahead: number;
    behind: number;
    note: string | null;
  } | null;
}
