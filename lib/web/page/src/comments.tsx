// Comments on the lines of a diff, which go to the agent as one message. Each is a draft from its first letter.
import { batch, computed, useSignal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { send } from "./commands";
import { draft, spend } from "./drafts";
import { bind, Icon, plural, submitOnCtrlEnter } from "./parts";
import type { Line } from "./patch";
import { findAgain, neighboursOf, pathOf, placeOf, type Neighbours } from "./places";
import { toast, track } from "./toasts";
import type { Task } from "./types";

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

  private neighbours(place: string) {
    return draft(`neighbours:${this.id}:${place}`);
  }

  /** The places in a file that has had any of these paths. */
  placesIn(paths: string[]): string[] {
    return [...this.places.value].filter((place) => paths.includes(pathOf(place)));
  }

  open(path: string, line: Line, lines: Line[]) {
    const place = placeOf(path, line);
    this.opening = place;
    this.neighbours(place).value = JSON.stringify(neighboursOf(line, lines));
    this.keep([...new Set(this.places.value).add(place)]);
  }

  discard(place: string) {
    this.text(place).value = "";
    this.neighbours(place).value = "";
    this.keep([...this.places.value].filter((other) => other !== place));
  }

  /** Moves the comments on a file to where their lines are now. Its present path comes first. */
  follow(paths: string[], lines: Line[], complete: boolean) {
    const moves = this.placesIn(paths).flatMap((from) => {
      const neighbours = JSON.parse(this.neighbours(from).value || "[]") as Neighbours;
      const line = findAgain(from, neighbours, lines, complete);
      return line ? [{ from, line, text: this.text(from).value }] : [];
    });
    batch(() => {
      for (const { from } of moves) this.discard(from); // all first, since one may move to where another was
      for (const { line, text } of moves) {
        const place = placeOf(paths[0]!, line);
        this.text(place).value = [this.text(place).value, text].filter(Boolean).join("\n");
        this.neighbours(place).value = JSON.stringify(neighboursOf(line, lines));
        this.keep([...new Set(this.places.value).add(place)]);
      }
    });
  }

  discardEmpty() {
    for (const place of this.places.value) if (!this.text(place).value.trim()) this.discard(place);
  }

  written(): string[] {
    return [...this.places.value].filter((place) => this.text(place).value.trim());
  }

  private keep(places: string[]) {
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

/** The comments whose lines have changed or gone. They are still sent. */
export function Strays({ review, places }: { review: Review; places: string[] }) {
  return places.map((place) => (
    <section key={place} class="stray">
      <p class="dim">This line is not in the diff now. The comment will still be sent.</p>
      <pre>{place}</pre>
      <Comment review={review} place={place} />
    </section>
  ));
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
    review.discardEmpty();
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
