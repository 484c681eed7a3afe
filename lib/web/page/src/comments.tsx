// Comments on the lines of a diff, which go to the agent as one message. Each is a draft from its first letter.
import { computed, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { send } from "./commands";
import { draft, spend } from "./drafts";
import { bind, Icon, plural, submitOnCtrlEnter } from "./parts";
import type { Line } from "./patch";
import { toast, track } from "./toasts";
import type { Task } from "./types";

/** A comment's place is also its heading in the message. It quotes the line, so it cannot slip onto other code. */
export function placeOf(path: string, line: Line): string {
  return `${path}:${line.after ?? `${line.before} (removed line)`}\n> ${line.code.trim()}`;
}

/** The unsent comments on one task. */
export class Review {
  private readonly stored;
  /** Apart from the texts, so that typing does not redraw the diff. */
  readonly places;
  /** The place whose box is to take the focus when it appears. */
  opening?: string;

  constructor(private readonly id: string) {
    this.stored = draft(`places:${id}`);
    this.places = computed(() => new Set(JSON.parse(this.stored.value || "[]") as string[]));
  }

  text(place: string) {
    return draft(`comment:${this.id}:${place}`);
  }

  open(place: string) {
    this.opening = place;
    this.keep([...new Set(this.places.value).add(place)]);
  }

  discard(place: string) {
    this.text(place).value = "";
    this.keep([...this.places.value].filter((other) => other !== place));
  }

  written(): string[] {
    return [...this.places.value].filter((place) => this.text(place).value.trim());
  }

  keep(places: string[]) {
    this.stored.value = places.length > 0 ? JSON.stringify(places) : "";
  }
}

export function Comment({ review, place }: { review: Review; place: string }) {
  const text = review.text(place);
  function appear(box: HTMLTextAreaElement | null) {
    if (!box || review.opening !== place) return;
    review.opening = undefined;
    queueMicrotask(() => box.focus()); // once it is in the document
  }
  return (
    <div class="comment row">
      <textarea ref={appear} rows={2} aria-label={`Comment on ${place.split("\n")[0]}`} placeholder="Comment for the agent" {...bind(text)} />
      <button type="button" class="quiet" aria-label="Discard the comment" onClick={() => review.discard(place)}>
        <Icon of="close" />
      </button>
    </div>
  );
}

export function ReviewForm({ task, review, children }: { task: Task; review: Review; children: ComponentChildren }) {
  const note = draft(`review:${task.id}`);
  const sending = useSignal(false);
  const written = review.written();
  const idle = sending.value || (written.length === 0 && !note.value.trim());

  async function submit() {
    const comments = written.map((place) => `${place}\n${review.text(place).value.trim()}`);
    const message = [comments.length > 0 && "Please address these review comments.", ...comments, note.value.trim()].filter(Boolean).join("\n\n");
    sending.value = true;
    await spend([note, ...written.map((place) => review.text(place))], () => send(task, message)).finally(() => (sending.value = false));
    review.keep(review.written());
    toast(`Sent your review to ${task.name}.`);
  }

  return (
    <form
      class="review"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        if (!idle) track(`Sending the review of ${task.name}`, submit());
      }}
    >
      {children}
      <footer class="row">
        <textarea rows={1} aria-label="Overall comment" placeholder="Overall comment" {...bind(note)} />
        <button class="primary" aria-disabled={idle}>
          Send {written.length > 0 && plural(written.length, "comment")}
        </button>
      </footer>
    </form>
  );
}
