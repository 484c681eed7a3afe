// The server's state, kept current by its event stream, and by polling while that is down.
import { batch, computed, effect, signal } from "@preact/signals";
import { get, stream } from "./api";
import type { Job, Repo, RepoMap, Task, Worktree } from "./types";

const RETRY_MS = 1500;
const SILENCE_MS = 40_000; // the server pings every 15 s

export const link = signal<"connecting" | "live" | "polling" | "offline">("connecting");
/** Most urgent first; undefined until first heard. */
export const tasks = signal<Task[]>();
const worktrees = signal<Worktree[]>([]);
export const jobs = signal<Job[]>([]);
const repoMap = signal<RepoMap>({});

/** In the work folder every checkout is ORG/REPO/repository. */
function baseName(path: string): string {
  const orgAndRepo = /([^/]+\/[^/]+)\/repository$/.exec(path)?.[1];
  return orgAndRepo ?? (path.split("/").at(-1) || path);
}

/** Those with tasks first, by their most urgent. */
export const repos = computed(() => {
  const byPath = new Map<string, Repo>();
  for (const { repo: path } of tasks.value ?? []) byPath.set(path, { path, name: baseName(path) });
  for (const [org, entries] of Object.entries(repoMap.value)) {
    for (const [repo, { path, initCommand }] of Object.entries(entries)) {
      byPath.set(path, { path, name: baseName(path), listed: { org, repo, initCommand } });
    }
  }
  const all = [...byPath.values()];
  const ambiguous = (repo: Repo) => all.some((other) => other !== repo && other.name === repo.name);
  return all.map((repo) => (ambiguous(repo) ? { ...repo, name: repo.listed ? `${repo.listed.org}/${repo.listed.repo}` : repo.path } : repo));
});

export function repoName(path: string): string {
  return repos.value.find((repo) => repo.path === path)?.name ?? baseName(path);
}

export function shellsOf(task: Task) {
  return worktrees.value.find((worktree) => worktree.task === task.id)?.sessions.filter(({ tool }) => tool === "terminal") ?? [];
}

/** Waits until something turns up in the server's state, or gives up after a time. */
export function turnsUp<T>(find: () => T | undefined, limitMs?: number): Promise<T | undefined> {
  let stop: () => void;
  return new Promise<T | undefined>((resolve) => {
    if (limitMs) setTimeout(() => resolve(undefined), limitMs);
    stop = effect(() => {
      const found = find();
      if (found) resolve(found);
    });
  }).finally(() => stop());
}

interface Updates {
  "fleet:update": { tasks: Task[] };
  "repos:update": { data: RepoMap };
  "sessions:update": { sessions: Worktree[] };
  "tasks:update": { tasks: Job[] } | { task: Job & { removed?: true } };
}

const apply: { [Name in keyof Updates]: (update: Updates[Name]) => void } = {
  "fleet:update": (update) => (tasks.value = update.tasks),
  "repos:update": (update) => (repoMap.value = update.data),
  "sessions:update": (update) => (worktrees.value = update.sessions),
  "tasks:update"(update) {
    if ("tasks" in update) {
      jobs.value = update.tasks;
      return;
    }
    const byId = new Map(jobs.value.map((job) => [job.id, job]));
    if (update.task.removed) byId.delete(update.task.id);
    else byId.set(update.task.id, update.task);
    jobs.value = [...byId.values()];
  },
};

function dispatch(event: string) {
  const name = /^event: ?(.*)$/m.exec(event)?.[1] ?? "";
  // Not a pattern: those end a line at U+2028 too, which JSON may hold.
  const data = event.split("\n").find((line) => line.startsWith("data:"));
  if (data && Object.hasOwn(apply, name)) apply[name as keyof Updates](JSON.parse(data.slice("data:".length)) as never);
}

/** Reads events until the stream ends. EventSource hides the pings, so it cannot tell a dead link from a quiet one. */
async function listen(stop: AbortSignal) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let watchdog = watch();
  let rest = "";
  try {
    for await (const text of stream("events", { signal: AbortSignal.any([stop, silence.signal]) })) {
      clearTimeout(watchdog);
      watchdog = watch();
      const events = (rest + text).split("\n\n");
      rest = events.pop()!;
      batch(() => {
        if (link.value !== "live") jobs.value = []; // a new stream tells of jobs only if there are some
        link.value = "live";
        events.forEach(dispatch);
      });
    }
  } finally {
    clearTimeout(watchdog);
    if (link.value === "live") link.value = "connecting";
  }
}

async function poll(stop: AbortSignal) {
  const init = { signal: AbortSignal.any([stop, AbortSignal.timeout(SILENCE_MS)]) };
  const replies = await Promise.all([
    get<Task[]>("fleet", init),
    get<Updates["repos:update"]>("repos", init),
    get<Updates["sessions:update"]>("sessions", init),
    get<Updates["tasks:update"]>("tasks", init),
  ]).catch(() => undefined);
  if (link.value === "live") return; // the stream is back, and knows better
  batch(() => {
    link.value = replies ? "polling" : "offline";
    if (!replies) return;
    apply["fleet:update"]({ tasks: replies[0] });
    apply["repos:update"](replies[1]);
    apply["sessions:update"](replies[2]);
    apply["tasks:update"](replies[3]);
  });
}

/** Follows the server until the returned function is called. */
export function follow(): () => void {
  const stop = new AbortController();
  const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  void (async () => {
    for (; !stop.signal.aborted; await pause()) await listen(stop.signal).catch(() => {}); // polling reports the trouble
  })();
  void (async () => {
    for (await pause(); !stop.signal.aborted; await pause()) if (link.value !== "live") await poll(stop.signal);
  })();
  return () => {
    stop.abort();
    tasks.value = undefined;
  };
}
