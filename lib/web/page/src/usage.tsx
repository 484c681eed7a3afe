// What the tasks have spent, and how full the agents' limits are.
import { get } from "./api";
import { tasks } from "./live";
import { now, Problem, useLoad, when } from "./parts";
import { Page } from "./task";
import type { Limit, Spent } from "./types";

const NEARLY_FULL = 80; // percent

function compact(count: number): string {
  return count.toLocaleString("en", { notation: "compact" });
}

function dollars({ cost_usd: cost }: Spent): string {
  return cost === null ? "" : `$${cost.toFixed(2)}`;
}

export function describeSpent(spent: Spent): string {
  const tokens = `${compact(spent.input)} in, ${compact(spent.output)} out, ${compact(spent.cached)} cached`;
  return [tokens, dollars(spent)].filter(Boolean).join(", ");
}

function LimitWindow({ of }: { of: Limit }) {
  return (
    <span class={of.used_percent >= NEARLY_FULL ? "bad" : "dim"}>
      {of.agent} {of.window} {Math.round(of.used_percent)}% until {when(of.resets_at)}
    </span>
  );
}

export function FullestWindow() {
  const current = tasks.value?.flatMap((task) => task.limits).filter((limit) => Date.parse(limit.resets_at) > now.value);
  const fullest = current?.sort((a, b) => b.used_percent - a.used_percent)[0];
  return fullest ? <LimitWindow of={fullest} /> : null;
}

export function Usage() {
  const { value, failure } = useLoad(
    () => get<{ tasks: (Spent & { ref: string })[]; limits: Limit[] }>("fleet/usage"),
    [JSON.stringify(tasks.value?.map(({ id, usage }) => [id, usage]).sort())],
  );
  return (
    <Page title="Usage">
      {failure && <Problem failure={failure} />}
      {value?.limits.map((limit) => <LimitWindow key={`${limit.agent} ${limit.window}`} of={limit} />)}
      <table class="figures">
        <thead>
          <tr>{["Task", "In", "Out", "Cached", "Cost"].map((title) => <th key={title}>{title}</th>)}</tr>
        </thead>
        <tbody>
          {value?.tasks.map((task, i) => (
            <tr key={i}>
              <td>{task.ref}</td>
              <td>{compact(task.input)}</td>
              <td>{compact(task.output)}</td>
              <td>{compact(task.cached)}</td>
              <td>{dollars(task)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {value?.tasks.length === 0 && <p class="dim">No agent has reported any usage.</p>}
    </Page>
  );
}
