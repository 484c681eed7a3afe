// The list of tasks: first those that need the user, then each repository's.
import { useSignal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { ActionButton, fleetActions, Menu } from "./actions";
import { Badges, Mark, needsUser, trouble } from "./badges";
import { command } from "./commands";
import { firstTab, visitLink } from "./focus";
import { showKeys } from "./keys";
import { repoName, repos, tasks } from "./live";
import { Age, bind, Empty, Icon, verbatim } from "./parts";
import { href, route } from "./route";
import { isLanded, standingOf, wasDoing } from "./standing";
import { track } from "./toasts";
import type { Task } from "./types";
import { FullestWindow } from "./usage";

/** What a row says of a task that has no trouble: a line of its reply, and otherwise its title. */
function gist(task: Task): string | null {
  if (task.stage === "queued") return [task.message, task.title].filter(Boolean).join(": ");
  return task.reply_line ?? task.title;
}

export function TaskLink({ task, id, withRepo }: { task: Task; id?: string; withRepo?: boolean }) {
  const link = visitLink(task.id, ...firstTab(task));
  return (
    <a class="task" id={id} {...link} aria-current={route.value.id === task.id ? "page" : undefined} data-step>
      <Mark of={standingOf(task).look} />
      <span class="row">
        <strong class="clip">{task.name}</strong>
        <span class="clip dim grow">{[withRepo && repoName(task.repo), task.label].filter(Boolean).join(" · ")}</span>
        <Age of={task.since} />
      </span>
      <span class={trouble(task) ? "gist trouble" : "clip gist"}>{trouble(task) ?? gist(task)}</span>
      <span class="facts">
        <Badges task={task} />
      </span>
    </a>
  );
}

/** The rows of some tasks. Several that have been merged fold into one line, unless they are being looked for. */
export function TaskList({ of, row, unfolded }: { of: Task[]; row: (task: Task) => VNode; unfolded?: boolean }) {
  const open = useSignal(false);
  const landed = of.filter(isLanded);
  const merged = unfolded || landed.length < 2 ? [] : landed;
  return (
    <>
      {of.filter((task) => !merged.includes(task)).map(row)}
      {merged.length > 0 && (
        <button class="quiet dim" aria-expanded={open.value} data-step onClick={() => (open.value = !open.value)}>
          {open.value ? "Hide" : "Show"} {merged.length} merged
        </button>
      )}
      {merged.filter((task) => open.value || task.id === route.value.id).map(row)}
    </>
  );
}

/** Says whose agents a reboot or a crash ended, and offers to start them again. */
function Interrupted() {
  const lost = tasks.value?.filter(wasDoing) ?? [];
  if (lost.length === 0) return null;
  return (
    <div class="banner warn stack interrupted">
      <p>Stopped by a reboot or a crash: {lost.map((task) => `${task.name} (${wasDoing(task)})`).join(", ")}.</p>
      <button onClick={() => track("Resuming them all", command("resume", { all: true }))}>Resume all</button>
    </div>
  );
}

/** Says how the targets of a repository's tasks differ from their upstreams. */
function Upstreams({ repo }: { repo: string }) {
  const notes = new Set(tasks.value?.filter((task) => task.repo === repo).flatMap((task) => task.upstream?.note ?? []));
  return (
    <>
      {[...notes].map((note) => (
        <p key={note} class="banner warn">
          {note}
        </p>
      ))}
    </>
  );
}

function matches(task: Task, filter: string): boolean {
  const text = [task.name, task.label, task.title, task.state, task.stage, standingOf(task).word, task.agent, repoName(task.repo)].join(" ").toLowerCase();
  return filter.toLowerCase().split(" ").every((word) => text.includes(word));
}

export function Fleet() {
  const [filter, withArchived] = [useSignal(""), useSignal(false)];
  const actions = fleetActions();
  const archived = tasks.value?.filter((task) => task.archived).length;
  const shown = tasks.value?.filter((task) => (withArchived.value || !task.archived) && matches(task, filter.value)) ?? [];
  const urgent = shown.filter(needsUser);

  // A row that moves as its state changes would lose the focus.
  const focused = document.activeElement?.closest(".fleet .task")?.id;
  useLayoutEffect(() => {
    if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus();
  });

  const row = (task: Task) => <TaskLink key={task.id} id={`task-${task.id}`} task={task} withRepo={needsUser(task)} />;
  return (
    <nav class="side" aria-label="Fleet">
      <header class="row">
        <a class="brand row grow" href={href()}>
          <img src="/icon.svg" alt="fl" /> Fleet
        </a>
        <ActionButton of={actions.spawn} class="primary" />
        <Menu title="fl" actions={[showKeys, ...Object.values(actions)]} />
      </header>
      <p class="row links">
        <a class="link" href={href("history")}>
          History
        </a>
        <a class="link grow" href={href("usage")}>
          Usage
        </a>
        <FullestWindow />
      </p>
      <input type="search" aria-label="Filter" placeholder="Filter" {...verbatim} {...bind(filter)} />
      <div class="fleet" data-list>
        <Interrupted />
        {urgent.length > 0 && (
          <section>
            <h2 class="bad">Needs you · {urgent.length}</h2>
            {urgent.map(row)}
          </section>
        )}
        {repos.value.map((repo) => {
          const own = shown.filter((task) => task.repo === repo.path && !needsUser(task));
          if (filter.value && own.length === 0) return null;
          return (
            <section key={repo.path}>
              <h2>
                <a class="row" href={href("repo", repo.path)}>
                  <span class="clip">{repo.name}</span>
                  <Icon of="next" />
                </a>
              </h2>
              <Upstreams repo={repo.path} />
              <TaskList of={own} row={row} unfolded={!!filter.value} />
            </section>
          );
        })}
        {tasks.value && shown.length === 0 && (
          <Empty>
            {filter.value ? "No task matches." : "No tasks yet."}
            {repos.value.length === 0 && <ActionButton of={actions.clone} class="primary" />}
          </Empty>
        )}
        {!!archived && (
          <button class="quiet dim" onClick={() => (withArchived.value = !withArchived.value)}>
            {withArchived.value ? "Hide" : "Show"} {archived} archived
          </button>
        )}
      </div>
    </nav>
  );
}
