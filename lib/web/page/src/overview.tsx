// What shows while no task is open: the whole fleet, or one repository.
import { ActionButton, fleetActions, repoActions } from "./actions";
import { Mark } from "./badges";
import { Conflicts } from "./details";
import { TaskLink, TaskList } from "./fleet";
import { KeyList } from "./keys";
import { tasks } from "./live";
import { Back } from "./task";
import type { Repo, State } from "./types";

const TALLIED: State[] = ["waiting", "failed", "done", "working", "paused", "idle", "dormant"];

export function Home() {
  const actions = fleetActions();
  const counted = tasks.value?.filter((task) => !task.archived && task.stage !== "queued");
  const count = (state: State) => counted?.filter((task) => task.state.replace("starting", "working") === state).length;
  return (
    <div class="scroll">
      <div class="page stack">
        <h1>Your fleet</h1>
        <div class="tally">
          {TALLIED.map((state) => (
            <div key={state}>
              <strong>{count(state) ?? 0}</strong>
              <span class="row">
                <Mark of={state} /> {state}
              </span>
            </div>
          ))}
        </div>
        <div class="row wrap">
          <ActionButton of={actions.clone} />
          <ActionButton of={actions.notices} />
        </div>
        <h2>Keys</h2>
        <KeyList />
      </div>
    </div>
  );
}

export function RepoView({ repo }: { repo: Repo }) {
  const [own, all] = [repoActions(repo), fleetActions()];
  return (
    <>
      <header class="head ruled">
        <Back />
        <div class="grow">
          <h1 class="clip">{repo.name}</h1>
          <p class="dim clip">{repo.path}</p>
        </div>
      </header>
      <div class="scroll">
        <div class="page stack">
          <div class="row wrap">
            <ActionButton of={all.spawn} class="primary" />
            {[own.worktree, all.undo, own.init, own.unlist].map((action) => (
              <ActionButton key={action.label} of={action} />
            ))}
          </div>
          {repo.listed?.initCommand && (
            <>
              <h2>Init command</h2>
              <pre>{repo.listed.initCommand}</pre>
            </>
          )}
          {repo.listed && <Conflicts of={{ repo: repo.path }} />}
          <h2>Tasks</h2>
          <div data-list>
            <TaskList of={tasks.value?.filter((task) => task.repo === repo.path) ?? []} row={(task) => <TaskLink key={task.id} task={task} />} />
          </div>
        </div>
      </div>
    </>
  );
}
