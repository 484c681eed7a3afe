// Tells what became of the changes whose replies a reload cut off.
import { accepted } from "./api";
import { resumeUnanswered } from "./delivery";
import { toast, track } from "./toasts";

export function reportUnanswered() {
  for (const { path, reply } of resumeUnanswered()) {
    const subject = `Your “${path.replace(/^fleet\//, "")}” request from before the reload`;
    const reported = reply.then(accepted).then(() => toast(`${subject} succeeded.`));
    track(subject, reported);
  }
}
