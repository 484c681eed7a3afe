// What shows while no task is open: the whole fleet, or one repository.
import { ActionButton, fleetActions, repoActions } from "./actions";
import { Mark } from "./badges";
import { Conflicts } from "./details";
import { TaskLink, TaskList } from "./fleet";
import { KeyList } from "./keys";
import { tasks } from "./live";
import { standingOf } from "./standing";
import { Back } from "./task";
import type { Repo } from "./types";

/** How many tasks stand where, in the order and the words of their rows. */
function Tally() {
  const standings = tasks.value?.filter((task) => !task.archived).map(standingOf) ?? [];
  const kinds = standings.filter(({ word }, i) => standings.findIndex((other) => other.word === word) === i);
  return (
    <div class="tally">
      {kinds.map(({ word, look }) => (
        <div key={word}>
          <strong>{standings.filter((other) => other.word === word).length}</strong>
          <span class="row">
            <Mark of={look} /> {word}
          </span>
        </div>
      ))}
    </div>
  );
}

export function Home() {
  const actions = fleetActions();
  return (
    <div class="scroll">
      <div class="page stack">
        <h1>Your fleet</h1>
        <Tally />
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
