// The message of a merge or a pull request: proposed by a dry run, shown, and sent back as it was shown.
import { useSignal, type Signal } from "@preact/signals";
import { useEffect, useRef } from "preact/hooks";
import { Failure, post } from "./api";
import { Field } from "./dialog";

interface Proposal {
  message: string | null;
}

export interface Message {
  /** What the user has written in its place, if anything. */
  edited: Signal<string>;
  /** Undefined until the dry run has ended. */
  proposed: Signal<string | undefined>;
  /** The text to send. It waits for the dry run. */
  text: () => Promise<string | undefined>;
}

/** A dry run that fails may still have a message, as for a conflict. Otherwise the command itself will say why. */
async function propose(path: string, body: object): Promise<string> {
  const results = await post<Proposal[]>(path, { ...body, "dry-run": true }).catch((error: unknown) => Failure.from(error).result as Proposal[] | undefined);
  return results?.[0]?.message ?? "";
}

export function useMessage(edited: Signal<string>, path: string, body: object): Message {
  const proposed = useSignal<string>();
  const asked = useRef<Promise<string>>();
  useEffect(() => {
    asked.current = propose(path, body).then((message) => (proposed.value = message));
  }, []);
  return { edited, proposed, text: async () => edited.value.trim() || (await asked.current) || undefined };
}

export function MessageField({ label, message }: { label: string; message: Message }) {
  const { edited, proposed } = message;
  const touched = useSignal(false);
  const shown = touched.value || edited.value ? edited.value : (proposed.value ?? "");
  function change(text: string) {
    touched.value = true;
    edited.value = text;
  }
  return (
    <Field label={label}>
      <textarea rows={7} value={shown} placeholder={proposed.value ?? "Working it out…"} onInput={(event) => change(event.currentTarget.value)} />
    </Field>
  );
}
