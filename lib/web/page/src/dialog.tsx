// One modal dialog at a time. It keeps what it was opened with, whatever the fleet does behind it.
import { signal, useSignal } from "@preact/signals";
import { Fragment, type ComponentChildren, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Failure } from "./api";
import { Icon, Problem, submitOnCtrlEnter } from "./parts";
import { track } from "./toasts";

const shown = signal<{ key: number; view: VNode }>();
let count = 0;

export function openDialog(view: VNode) {
  shown.value = { key: count++, view };
}

export function closeDialog() {
  document.querySelector("dialog")?.close(); // which gives the focus back
  shown.value = undefined;
}

export function Dialogs() {
  return <Fragment key={shown.value?.key}>{shown.value?.view}</Fragment>;
}

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    element.querySelector<HTMLElement>("textarea, input, [type=submit], [data-step]")?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby="dialog-title"
      onCancel={closeDialog}
      onMouseDown={(event) => event.target === dialog.current && closeDialog()}
    >
      <div class="sheet">
        <header class="row">
          <h2 id="dialog-title" class="grow">
            {title}
          </h2>
          <button class="quiet" aria-label="Close" onClick={closeDialog}>
            <Icon of="close" />
          </button>
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface FormProps {
  title: string;
  verb: string;
  danger?: boolean;
  submit: () => Promise<unknown>;
  children?: ComponentChildren;
}

/** A dialog that stays open until its request succeeds. If the user closes it sooner, a toast takes over. */
export function Form({ title, verb, danger, submit, children }: FormProps) {
  const pending = useSignal<Promise<unknown>>();
  const failure = useSignal<Failure>();
  const open = useRef(true);
  useLayoutEffect(
    () => () => {
      open.current = false;
      if (pending.value) track(title, pending.value);
    },
    [],
  );

  async function run(work: () => Promise<unknown>) {
    if (pending.value) return;
    failure.value = undefined;
    try {
      await (pending.value = work());
    } catch (error) {
      failure.value = Failure.from(error);
    }
    pending.value = undefined;
    if (open.current && !failure.value) closeDialog();
  }

  return (
    <Dialog title={title}>
      <form
        class="stack"
        onKeyDown={submitOnCtrlEnter}
        onSubmit={(event) => {
          event.preventDefault();
          void run(submit);
        }}
      >
        {children}
        {failure.value && <Problem failure={failure.value} take={(offer) => void run(offer.run)} />}
        <footer class="row">
          <button type="button" onClick={closeDialog}>
            {pending.value ? "Continue in the background" : "Cancel"}
          </button>
          <button type="submit" class={danger ? "danger" : "primary"} aria-disabled={!!pending.value}>
            {pending.value && <span class="spinner" />}
            {verb}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>
        {label} {hint && <span class="dim">{hint}</span>}
      </span>
      {children}
    </label>
  );
}

export function Tick({ on, children }: { on: { value: boolean }; children: ComponentChildren }) {
  return (
    <label class="row tick">
      <input type="checkbox" checked={on.value} onChange={(event) => (on.value = event.currentTarget.checked)} />
      {children}
    </label>
  );
}
