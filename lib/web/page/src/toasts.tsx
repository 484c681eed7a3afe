// Tells how an action went, without taking the focus from wherever the user is typing.
import { signal } from "@preact/signals";
import { Failure, type Offer } from "./api";
import { inDoubt } from "./delivery";
import { Icon, Linked, Problem } from "./parts";

const SHOWN_MS = 8000;

interface Toast {
  id: number;
  text: string;
  busy?: boolean;
  failure?: Failure;
  offer?: Offer;
}

const toasts = signal<Toast[]>([]);
let count = 0;

function dismiss(id: number) {
  toasts.value = toasts.value.filter((shown) => shown.id !== id);
}

function show(content: Omit<Toast, "id">): () => void {
  const id = count++;
  toasts.value = [...toasts.value, { id, ...content }];
  return () => dismiss(id);
}

export function dismissToasts() {
  toasts.value = toasts.value.filter((shown) => shown.busy);
}

export function toast(text: string, offer?: Offer) {
  if (text) setTimeout(show({ text, offer }), SHOWN_MS);
}

/** Shows that work is under way. A failure stays until it is dismissed. */
export function track(text: string, work: Promise<unknown>) {
  work.catch((error: unknown) => show({ text, failure: Failure.from(error) })).finally(show({ text, busy: true }));
}

/** Says why a change is taking so long, while the server cannot be asked about it. */
export function Doubt() {
  if (inDoubt.value.length === 0) return null;
  return <p class="warn">The connection is lost. The result will show once it is back.</p>;
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {toasts.value.map(({ id, text, busy, failure, offer }) => {
        const take = (chosen: Offer) => {
          dismiss(id);
          track(failure ? text : chosen.label, chosen.run());
        };
        return (
          <div key={id} class={busy ? "toast busy" : "toast"}>
            {busy && <span class="spinner" />}
            <div class="grow">
              {failure ? <strong>{text} failed</strong> : busy ? `${text}…` : <Linked text={text} />}
              {busy && <Doubt />}
              {failure && <Problem failure={failure} take={take} />}
            </div>
            {offer && <button onClick={() => take(offer)}>{offer.label}</button>}
            <button class="quiet" aria-label="Dismiss" onClick={() => dismiss(id)}>
              <Icon of="close" />
            </button>
          </div>
        );
      })}
    </div>
  );
}
