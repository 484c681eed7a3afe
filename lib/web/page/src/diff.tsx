// A task's changes: what there is to say of them all, and the list of files.
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { get, query } from "./api";
import { Counts } from "./badges";
import { loadListing, markSeen, type Change, type Listing } from "./changes";
import { Review, ReviewForm, Strays } from "./comments";
import { FileView, LINES_AT_ONCE, pathsOf } from "./file";
import { Empty, plural, Problem, useLoad } from "./parts";
import { visible } from "./patch";
import { pathOf } from "./places";
import { usePoll } from "./poll";
import { noteShown } from "./shown";
import type { Task } from "./types";

const LINES_AT_FIRST = 1500; // of all files; the later ones start folded
const LINES_OF_AN_IMAGE = 100;
const LINES_OF_CONTEXT = 6;
const FILES_AT_ONCE = 200;
const LOOK_MS = 3000;

/** Roughly what a file costs to load and draw, in lines. */
function weightOf({ added, deleted, images }: Change): number {
  return Math.min(added + deleted + LINES_OF_CONTEXT, LINES_AT_ONCE) + images.length * LINES_OF_AN_IMAGE;
}

function Files({ listing, review }: { listing: Listing; review: Review }) {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  let weight = 0;
  const views = listing.files.flatMap((change, index) => {
    const commented = review.placesIn(pathsOf(change)).length > 0;
    if (index >= limit && !commented) return [];
    weight += weightOf(change);
    return [<FileView key={listing.snapshot ? change.path : index} listing={listing} index={index} review={review} folded={weight > LINES_AT_FIRST && !commented} />];
  });
  const left = listing.files.length - views.length;
  return (
    <>
      {views}
      {left > 0 && (
        <button type="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more ({plural(left, "file")} left)
        </button>
      )}
    </>
  );
}

/** Whether the task's work is no longer what the listing shows. */
function useStale(task: Task, listing?: Listing): boolean {
  const [outdated, setOutdated] = useState<Listing>();
  usePoll(
    async (signal) => {
      if (!listing?.snapshot) return LOOK_MS;
      const { snapshot } = await get<{ snapshot: string | null }>(query("fleet/snapshot", { task: task.id }), { signal });
      setOutdated(snapshot && snapshot !== listing.snapshot ? listing : undefined);
      return LOOK_MS;
    },
    [listing, task.review?.snapshot],
  );
  if (!listing) return false;
  return listing.snapshot ? outdated === listing : task.stage !== "merged";
}

function Totals({ listing: { files, snapshot, new: onlyNew } }: { listing: Listing }) {
  const sum = (field: "added" | "deleted") => files.reduce((total, file) => total + file[field], 0);
  return (
    <>
      {plural(files.length, "file")}
      {!snapshot && " landed"}
      {onlyNew && " since the version you saw before"} <Counts added={sum("added")} deleted={sum("deleted")} />{" "}
    </>
  );
}

function Notes({ listing, wantedNew }: { listing: Listing; wantedNew: boolean }) {
  return (
    <>
      {wantedNew && !listing.new && listing.snapshot && <p class="dim">This is the first version that you have seen, so all of it is new.</p>}
      {listing.notes.map((note) => (
        <p key={note} class="banner warn">
          {visible(note)}
        </p>
      ))}
      {listing.held.length > 0 && (
        <p class="banner warn">
          Held back, and not a part of a merge: <span class="mono">{visible(listing.held.join(", "))}</span>
        </p>
      )}
    </>
  );
}

export function Diff({ task }: { task: Task }) {
  const review = useMemo(() => new Review(task.id), [task.id]);
  // What is being read never changes by itself. Each request is a new object, and so reloads.
  const [wanted, setWanted] = useState({ onlyNew: false });
  const { value, failure } = useLoad(async () => ({ listing: await loadListing(task.id, wanted.onlyNew), wanted }), [wanted]);
  const listing = value?.listing;
  const stale = useStale(task, listing);
  useLayoutEffect(() => {
    if (!listing?.snapshot) return;
    noteShown(task, listing.snapshot);
    markSeen(listing).catch(() => {}); // without the mark, more counts as new
  }, [listing]);
  const empty = listing?.files.length === 0;
  useEffect(() => {
    if (stale && empty && !listing.new) setWanted({ onlyNew: false });
  }, [stale, listing]);

  const paths = useMemo(() => new Set(listing?.files.flatMap(pathsOf)), [listing]);
  const strays = [...review.places.value].filter((place) => !paths.has(pathOf(place)));
  // The same node each time, so that a change in the fleet does not redraw the lines.
  const files = useMemo(() => listing && <Files listing={listing} review={review} />, [listing]);
  return (
    <ReviewForm task={task} review={review}>
      <div class="scroll diff" data-list>
        <div class="row wrap">
          <span class="grow">
            {listing ? <Totals listing={listing} /> : !failure && "Loading…"}
            {stale && <strong class="badge warn">Changed since this was loaded</strong>}
            {listing && !stale && !empty && <span class="dim wide">· Pick a line’s number to comment</span>}
          </span>
          <button type="button" title="Show only what has changed since the version you saw before" onClick={() => setWanted({ onlyNew: true })}>
            What’s new
          </button>
          <button type="button" onClick={() => setWanted({ onlyNew: false })}>
            {listing?.new ? "Show all" : "Refresh"}
          </button>
        </div>
        {failure && <Problem failure={failure} />}
        {value && <Notes listing={value.listing} wantedNew={value.wanted.onlyNew} />}
        {(listing ?? failure) && <Strays review={review} places={strays} />}
        {empty && <Empty>{listing.new ? "Nothing new." : "No changes yet."}</Empty>}
        {files}
      </div>
    </ReviewForm>
  );
}
