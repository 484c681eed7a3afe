// A task's plans, the newest first.
import { useSignal } from "@preact/signals";
import { get, query, request } from "./api";
import { markdown } from "./markdown";
import { bind, Empty, Problem, useLoad } from "./parts";
import type { Task } from "./types";

export function Plans({ task }: { task: Task }) {
  const chosen = useSignal("");
  const { value, failure } = useLoad(async () => {
    const { data: plans } = await get<{ data: { id: string; createdAt: string }[] }>(query("plans", { task: task.id }));
    const planId = chosen.value || plans[0]?.id;
    return { plans, view: planId && markdown(await (await request(query("plans/content", { task: task.id, planId }))).text()) };
  }, [chosen.value, task.since]);
  return (
    <div class="scroll" tabIndex={0}>
      <div class="page stack">
        {failure && <Problem failure={failure} />}
        {value?.plans.length === 0 && <Empty>This task has no plan.</Empty>}
        {value && value.plans.length > 1 && (
          <select aria-label="Version" {...bind(chosen)}>
            {value.plans.map(({ id, createdAt }, i) => (
              <option key={id} value={i === 0 ? "" : id}>
                {new Date(createdAt).toLocaleString()}
              </option>
            ))}
          </select>
        )}
        {value?.view}
      </div>
    </div>
  );
}
