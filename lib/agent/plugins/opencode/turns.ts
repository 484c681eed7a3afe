// Works out one state from all of opencode's sessions: subagents have their own, and one may work on after /new.

import type { Api, Failure, Status } from "./api.ts";
import type { Holder, Report } from "./holder.ts";

export class Turns {
  private readonly busy = new Map<string, Status>();
  private readonly failures = new Map<string, Failure>();
  private outcome: Report | undefined; // of the last turn; there is none before the input box is up

  constructor(
    private readonly api: Api,
    private readonly holder: Holder,
  ) {}

  isSubagent(sessionID: string): boolean {
    return this.api.state.session.get(sessionID)?.parentID !== undefined;
  }

  /** Records that opencode can take a message. */
  ready(): void {
    this.outcome ??= { state: "idle" };
    this.report();
  }

  setStatus(sessionID: string, status: Status): void {
    if (status.type === "idle") {
      this.end(sessionID);
    } else {
      this.begin(sessionID, status);
    }
    this.report();
  }

  fail(sessionID: string, failure: Failure): void {
    this.failures.set(sessionID, failure);
    if (this.busy.has(sessionID) || this.isSubagent(sessionID)) return;
    this.outcome = this.outcomeOf(sessionID); // no turn has begun, as with an unknown model
    this.report();
  }

  report(): void {
    const report = this.request() ?? this.work() ?? this.outcome;
    if (report) this.holder.report(report);
  }

  private begin(sessionID: string, status: Status): void {
    if (!this.busy.has(sessionID) && this.isSubagent(sessionID)) {
      this.holder.hook("SubagentStart", { agent_id: sessionID });
    }
    this.busy.set(sessionID, status);
    this.failures.delete(sessionID); // it goes on after some, such as a full context
  }

  private end(sessionID: string): void {
    if (!this.busy.delete(sessionID)) return;
    if (this.isSubagent(sessionID)) {
      this.holder.hook("SubagentStop", { agent_id: sessionID });
      return;
    }
    this.outcome = this.outcomeOf(sessionID);
    if (this.outcome.state === "done") this.holder.hook("Stop");
  }

  private outcomeOf(sessionID: string): Report {
    const failure = this.failures.get(sessionID);
    if (failure?.name === "MessageAbortedError") return { state: "idle" };
    if (failure) return { state: "error", message: failure.data?.message ?? failure.name };

    // A turn also ends with no error when a request is refused, or Esc comes between two steps.
    const last = this.api.state.session.messages(sessionID).findLast((message) => message.role === "assistant");
    const answered = last?.time.completed !== undefined && last.finish !== "tool-calls";
    return { state: answered ? "done" : "idle" };
  }

  /** Returns the request that is on the screen. One that --auto has granted is never in the view's state. */
  private request(): Report | undefined {
    const { session } = this.api.state;
    const ids = [...this.busy.keys()];
    const [permission] = ids.flatMap((id) => session.permission(id));
    if (permission) return { state: "blocked", message: `allow ${permission.permission}: ${permission.patterns.join(", ")}` };
    const [question] = ids.flatMap((id) => session.question(id)).flatMap((request) => request.questions);
    if (question) return { state: "blocked", message: `answer: ${question.question}` };
    return undefined;
  }

  private work(): Report | undefined {
    if (this.busy.size === 0) return undefined;
    const retry = [...this.busy.values()].find((status) => status.type === "retry");
    return { state: "working", message: retry && `retrying: ${retry.message}` };
  }
}
