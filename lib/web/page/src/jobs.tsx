// The progress of what the server does in the background: cloning, planning, launching.
import { kept } from "./drafts";
import { jobs } from "./live";
import { Icon, now } from "./parts";
import type { Job, Progress } from "./types";

const LINGER_MS = 8000;
/** The ids of the jobs whose cards were dismissed, with spaces between. */
const dismissed = kept("dismissed-jobs");

function isDismissed(job: Job): boolean {
  return dismissed.value.split(" ").includes(job.id);
}

/** Hides a job's card, and forgets the jobs that the server has dropped. */
function dismiss(job: Job) {
  const hidden = [...jobs.value.filter(isDismissed), job];
  dismissed.value = hidden.map(({ id }) => id).join(" ");
}

const LOOKS = { pending: "dormant", running: "working", succeeded: "done", failed: "failed", skipped: "idle" } as const;

function Step({ status, label }: { status: Progress; label: string }) {
  return (
    <span class="row">
      <span class={`mark ${LOOKS[status]}`} role="img" aria-label={status}>
        <Icon of={LOOKS[status]} />
      </span>
      {label}
    </span>
  );
}

function JobCard({ job }: { job: Job }) {
  const finished = job.steps.filter(({ status }) => status === "succeeded" || status === "skipped").length;
  const current = job.steps.find(({ status }) => status === "running");
  return (
    <div class="job">
      <details class="grow">
        <summary>
          <Step status={job.status} label={job.title} />
          {current && <progress value={finished} max={job.steps.length} />}
          <span class="dim">{job.error?.message ?? current?.label}</span>
        </summary>
        {job.steps.map((step) => (
          <div key={step.id}>
            <Step {...step} />
            <p class="dim">{step.logs?.at(-1)?.message}</p>
          </div>
        ))}
      </details>
      <button class="quiet" aria-label="Dismiss" onClick={() => dismiss(job)}>
        <Icon of="close" />
      </button>
    </div>
  );
}

export function Jobs() {
  const stale = (job: Job) => job.status === "succeeded" && now.value - Date.parse(job.updatedAt) > LINGER_MS;
  return (
    <section class="jobs" aria-label="Jobs">
      {jobs.value
        .filter((job) => !stale(job) && !isDismissed(job))
        .map((job) => (
          <JobCard key={job.id} job={job} />
        ))}
    </section>
  );
}
