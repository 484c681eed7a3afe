// A task's facts, conflicts, commits and history.
import type { ComponentChildren } from "preact";
import { get, query } from "./api";
import { tasks } from "./live";
import { Age, Link, plural, Problem, useLoad } from "./parts";
import type { Task } from "./types";
import { describeSpent } from "./usage";

const MAX_ENTRIES = 500;

export function Conflicts({ of }: { of: { repo: string } | { task: string } }) {
  const { value, failure } = useLoad(
    () => get<{ a: string; b: string | null; files: string[] }[]>(query("fleet/conflicts", of)),
    [JSON.stringify(tasks.value?.filter(({ rivals }) => rivals.length > 0).map(({ id, rivals, review }) => [id, rivals, review?.snapshot]).sort() ?? [])],
  );
  return (
    <>
      <h2>Conflicts</h2>
      {failure && <Problem failure={failure} />}
      {!value?.length && !failure && <p class="dim">{value ? "None." : "Looking…"}</p>}
      {value?.map(({ a, b, files }) => (
        <p key={`${a} ${b}`}>
          <strong>{a}</strong> and <strong>{b ?? "its target"}</strong> conflict in <span class="mono">{files.join(", ")}</span>
        </p>
      ))}
    </>
  );
}

export interface Entry {
  time?: string;
  name: string;
  text: ComponentChildren;
}

export interface FleetEvent {
  time: string;
  type: string;
  id: string;
  name: string;
  state: string;
  message: string;
  reply_line?: string;
}

export function eventEntry({ time, type, state, message, reply_line: reply }: FleetEvent): Entry {
  return { time, name: type === "state" ? state : type, text: reply ?? message };
}

export function Timeline({ title, load, inputs }: { title: string; load: () => Promise<Entry[]>; inputs: unknown[] }) {
  const { value, failure } = useLoad(load, inputs);
  return (
    <>
      <h2>{title}</h2>
      {failure && <Problem failure={failure} />}
      {value?.length === 0 && <p class="dim">None.</p>}
      {!!value?.length && (
        <ol class="timeline">
          {value.slice(0, MAX_ENTRIES).map(({ time, name, text }, i) => (
            <li key={i}>
              <span class="mono">{name}</span>
              <span>{text}</span>
              {time && <Age of={time} />}
            </li>
          ))}
        </ol>
      )}
      {value && value.length > MAX_ENTRIES && <p class="dim">And {value.length - MAX_ENTRIES} more.</p>}
    </>
  );
}

export function Details({ task }: { task: Task }) {
  const { id, review, pr } = task;
  const facts = {
    Agent: task.agent,
    Asleep: task.asleep ? "until it is sent a message or its terminal is opened" : null,
    Awake: task.stays_awake && `because ${task.stays_awake}`,
    Folder: task.path,
    Branch: task.branch,
    Parent: task.parent,
    Group: task.group,
    Target: task.target && `${task.target}${review ? ` (${review.ahead} ahead, ${review.behind} behind)` : ""}`,
    Context: task.tokens && plural(task.tokens, "token"),
    Usage: task.usage && describeSpent(task.usage),
    Port: task.port,
    "Pull request": pr && <Link to={pr.url}>#{pr.number}</Link>,
  };
  async function commits() {
    const log = await get<{ commit: string; time: string; subject: string }[]>(query("fleet/log", { task: id }));
    return log.map(({ commit, time, subject }) => ({ time, name: commit.slice(0, 7), text: subject }));
  }
  async function history() {
    const { events } = await get<{ events: FleetEvent[] }>(query("fleet/status", { task: id }));
    return events.map(eventEntry).reverse();
  }
  return (
    <div class="scroll" tabIndex={0}>
      <div class="page stack">
        <dl class="sheet-facts">
          {Object.entries(facts)
            .filter(([, value]) => value)
            .map(([name, value]) => [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>])}
        </dl>
        {task.error && <pre>{task.error}</pre>}
        {review && <Conflicts of={{ task: id }} />}
        {(review ?? task.removed) && <Timeline title="Commits" load={commits} inputs={[review?.snapshot, review?.ahead]} />}
        <Timeline title="History" load={history} inputs={[task.since, task.stage, task.approved, task.check]} />
      </div>
    </div>
  );
}
