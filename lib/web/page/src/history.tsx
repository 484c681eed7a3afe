// The morning after: what has happened lately, and a search of the conversations.
import { useSignal } from "@preact/signals";
import { get, query } from "./api";
import { eventEntry, Timeline, type Entry, type FleetEvent } from "./details";
import { visitLink } from "./focus";
import { tasks } from "./live";
import { bind, verbatim } from "./parts";
import { go, route } from "./route";
import { Page } from "./task";

const PERIODS = { "1h": "The last hour", "8h": "The last 8 hours", "24h": "The last day", "168h": "The last week" };

interface Match {
  id: string;
  ref: string;
  by: string;
  text: string;
}

/** Puts a task's name before some text, as a link unless the task has gone. */
function about({ id, name }: { id: string; name: string }, text: Entry["text"]) {
  const listed = tasks.peek()?.some((task) => task.id === id);
  return (
    <>
      {listed ? <a class="link" {...visitLink(id, "reply")}>{name}</a> : <strong>{name}</strong>} {text}
    </>
  );
}

function Recent() {
  const since = useSignal("8h");
  async function load() {
    const events = await get<FleetEvent[]>(query("fleet/events", { since: since.value }));
    const notable = events.filter(({ type, state }) => type !== "state" || !["starting", "working", "idle"].includes(state));
    return notable.map((event) => ({ ...eventEntry(event), text: about(event, eventEntry(event).text) })).reverse();
  }
  const changes = JSON.stringify(tasks.value?.map(({ id, since, stage }) => [id, since, stage]).sort());
  return (
    <>
      <select aria-label="Period" {...bind(since)}>
        {Object.entries(PERIODS).map(([period, label]) => (
          <option key={period} value={period}>
            {label}
          </option>
        ))}
      </select>
      <Timeline title="What happened" load={load} inputs={[since.value, changes]} />
    </>
  );
}

function Matches({ words }: { words: string }) {
  async function load() {
    const matches = await get<Match[]>(query("fleet/grep", { text: words, i: "true", F: "true" }));
    return matches.map((match) => ({ name: match.by, text: about({ id: match.id, name: match.ref }, match.text) })).reverse();
  }
  return <Timeline title="Matches" load={load} inputs={[]} />;
}

export function History() {
  const sought = route.value.id;
  const words = useSignal(sought);
  return (
    <Page title="History">
      <form
        class="row"
        onSubmit={(event) => {
          event.preventDefault();
          go("history", words.value);
        }}
      >
        <input type="search" aria-label="Search the conversations" placeholder="Search the conversations" {...verbatim} {...bind(words)} />
        <button type="submit">Search</button>
      </form>
      {sought ? <Matches key={sought} words={sought} /> : <Recent />}
    </Page>
  );
}
