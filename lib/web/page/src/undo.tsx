// The dialog that lists what can be undone, and the action that undoes a task's merge.
import "./style/undo.css";
import { useSignal } from "@preact/signals";
import { Failure } from "./api";
import { undo } from "./commands";
import { Form } from "./dialog";
import { repoName } from "./live";
import { Age, Problem, useLoad } from "./parts";
import { fetchSteps, undoableMerge, type Step } from "./steps";
import { track } from "./toasts";
import type { Task } from "./types";

const NOUNS = { merge: "Merge", rm: "Removal", sync: "Sync", rewind: "Rewind" };

function effectOf(step: Step): string {
  if (step.refusal) return `Cannot be undone now: ${step.refusal}.`;
  if (step.stays) return `Brings the task back. The merge stays, because ${step.stays}.`;
  if (step.what === "merge") return `Takes it out of ${step.target}${step.removed ? ", and brings the task back" : ""}.`;
  if (step.what === "rm") return `Brings the task back${step.unmerged ? ", with its unmerged work" : ""}.`;
  if (step.what === "sync") return "Puts its commits and files back as they were.";
  return "Puts its files back as they were.";
}

function Choice({ step, chosen, choose }: { step: Step; chosen: boolean; choose: () => void }) {
  return (
    <label class={step.refusal ? "row undoable dim" : "row undoable"}>
      <input type="radio" name="step" disabled={!!step.refusal} checked={chosen} onChange={choose} />
      <span class="grow">
        {NOUNS[step.what]} of <strong>{step.name}</strong> in {repoName(step.repo)}
        <span class="dim effect">{effectOf(step)}</span>
      </span>
      <Age of={step.time} />
    </label>
  );
}

/** The list holds still while the user chooses, and is read again only after a refusal. */
export function UndoForm() {
  const chosenId = useSignal<string>();
  const refusals = useSignal(0);
  const { value: steps, failure } = useLoad(fetchSteps, [refusals.value]);
  const chosen = steps?.find((step) => step.id === chosenId.value && !step.refusal);
  async function submit() {
    if (!chosen) throw new Failure("Choose what to undo.");
    try {
      await undo(chosen);
    } catch (error) {
      refusals.value++;
      throw error;
    }
  }
  return (
    <Form title="Undo" verb="Undo" submit={submit}>
      {failure && <Problem failure={failure} />}
      {steps?.length === 0 && <p class="dim">There is no merge, sync, removal or rewind to undo.</p>}
      <div class="undoables" role="radiogroup" aria-label="What to undo">
        {steps?.map((step) => (
          <Choice key={step.id} step={step} chosen={step === chosen} choose={() => (chosenId.value = step.id)} />
        ))}
      </div>
    </Form>
  );
}

/** Once the merge has to stay, all that is left to undo is the task's removal. */
export function undoMergeAction(task: Task) {
  const step = undoableMerge(task);
  return {
    label: step?.stays ? "Bring the task back" : "Undo the merge",
    when: !!step,
    run: () => step && track(`Undoing ${task.name}`, undo(step)),
  };
}
