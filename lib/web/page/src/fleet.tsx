// The list of tasks: first those that need the user, then each repository's.
import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { ActionButton, fleetActions, Menu } from "./actions";
import { Badges, Mark, stuck, trouble } from "./badges";
import { visitLink } from "./focus";
import { showKeys } from "./keys";
import { repoName, repos, tasks } from "./live";
import { Age, bind, Empty, Icon, verbatim } from "./parts";
import { href, route } from "./route";
import type { Task } from "./types";

export function TaskLink({ task, id, withRepo }: { task: Task; id?: string; withRepo?: boolean }) {
  return (
    <a class="task" id={id} {...visitLink(task.id)} aria-current={route.value.id === task.id ? "page" : undefined} data-step>
      <Mark of={task.state} />
      <span class="row">
        <strong class="clip">{task.name}</strong>
        <span class="clip dim grow">{[withRepo && repoName(task.repo), task.label].filter(Boolean).join(" · ")}</span>
        <Age of={task.since} />
      </span>
      <span class={trouble(task) ? "gist trouble" : "clip gist"}>{trouble(task) ?? [task.stage === "queued" && task.message, task.title].filter(Boolean).join(": ")}</span>
      <span class="facts">
        <span class={`state ${task.state}`}>{task.state}</span>
        <Badges task={task} />
      </span>
    </a>
  );
}

function matches(task: Task, filter: string): boolean {
  const text = [task.name, task.label, task.title, task.state, task.stage, task.agent, repoName(task.repo)].join(" ").toLowerCase();
  return filter.toLowerCase().split(" ").every((word) => text.includes(word));
}

export function Fleet() {
  const [filter, withArchived] = [useSignal(""), useSignal(false)];
  const actions = fleetActions();
  const archived = tasks.value?.filter((task) => task.archived).length;
  const shown = tasks.value?.filter((task) => (withArchived.value || !task.archived) && matches(task, filter.value)) ?? [];
  const urgent = shown.filter(stuck);

  // A row that moves as its state changes would lose the focus.
  const focused = document.activeElement?.closest(".fleet .task")?.id;
  useLayoutEffect(() => {
    if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus();
  });

  const row = (task: Task) => <TaskLink key={task.id} id={`task-${task.id}`} task={task} withRepo={stuck(task)} />;
  return (
    <nav class="side" aria-label="Fleet">
      <header class="row">
        <a class="brand row grow" href={href()}>
          <img src="/icon.svg" alt="fl" /> Fleet
        </a>
        <ActionButton of={actions.spawn} class="primary" />
        <Menu title="fl" actions={[showKeys, ...Object.values(actions)]} />
      </header>
      <input type="search" aria-label="Filter" placeholder="Filter" {...verbatim} {...bind(filter)} />
      <div class="fleet" data-list>
        {urgent.length > 0 && (
          <section>
            <h2 class="bad">Needs you · {urgent.length}</h2>
            {urgent.map(row)}
          </section>
        )}
        {repos.value.map((repo) => {
          const own = shown.filter((task) => task.repo === repo.path && !stuck(task));
          if (filter.value && own.length === 0) return null;
          return (
            <section key={repo.path}>
              <h2>
                <a class="row" href={href("repo", repo.path)}>
                  <span class="clip">{repo.name}</span>
                  <Icon of="next" />
                </a>
              </h2>
              {own.map(row)}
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
