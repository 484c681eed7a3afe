// A task's changes, by file. Only so much is drawn at once, and the rest on request.
import { Fragment } from "preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import { query } from "./api";
import { Counts } from "./badges";
import { Comment, placeOf, Review, ReviewForm } from "./comments";
import { highlight } from "./highlight";
import { Empty, Icon, plural, Problem, useLoad } from "./parts";
import { loadPatch, type FileDiff, type Hunk } from "./patch";
import { noteShown } from "./shown";
import type { Task } from "./types";

const LINES_AT_ONCE = 500; // of one file
const LINES_AT_FIRST = 1500; // of all files; the later ones start folded
const FILES_AT_ONCE = 200;
const LOOKS = { "+": "added", "-": "deleted", " ": "", "\\": "dim" };

function size(hunks: Hunk[]): number {
  return hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
}

function HunkView({ path, hunk, review }: { path: string; hunk: Hunk; review: Review }) {
  // Each side is coloured as a whole, so that a string or a comment may span lines.
  const coloured = useMemo(() => {
    const side = (other: string) => highlight(hunk.lines.map(({ sign, code }) => (sign === other || sign === "\\" ? "" : code)).join("\n"), path);
    const [before, after] = [side("+"), side("-")];
    return hunk.lines.map(({ sign, code }, i) => (sign === "\\" ? code : sign === "-" ? before[i] : after[i]));
  }, [hunk]);
  return (
    <>
      {hunk.header && <div class="hunk clip">{hunk.header}</div>}
      {hunk.lines.map((line, i) => {
        const place = placeOf(path, line);
        return (
          <Fragment key={i}>
            <div class={`line ${LOOKS[line.sign]}`}>
              {line.sign === "\\" ? (
                <span />
              ) : (
                <button type="button" tabIndex={-1} data-step aria-label={`Comment on line ${line.after ?? line.before}`} onClick={() => review.open(place)}>
                  <span>{line.before}</span>
                  <span>{line.after}</span>
                </button>
              )}
              <span class="sign">{line.sign}</span>
              <code>{coloured[i]}</code>
            </div>
            {review.places.value.has(place) && <Comment review={review} place={place} />}
          </Fragment>
        );
      })}
    </>
  );
}

function FileView({ file, review, folded }: { file: FileDiff; review: Review; folded: boolean }) {
  const [open, setOpen] = useState(!folded);
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  let lines = 0;
  const shown = file.hunks.filter((hunk) => (lines += hunk.lines.length) <= limit);
  return (
    <section class="file" aria-label={file.path}>
      <button type="button" class="quiet" aria-expanded={open} data-step onClick={() => setOpen(!open)}>
        <Icon of="next" />
        <strong class="mono">{file.path}</strong>
        <span class="dim grow">{file.notes.join(", ")}</span>
        <Counts {...file} />
      </button>
      {open && shown.map((hunk, i) => <HunkView key={i} path={file.path} hunk={hunk} review={review} />)}
      {open && lines > limit && (
        <button type="button" class="quiet more" data-step onClick={() => setLimit(limit + LINES_AT_ONCE)}>
          Show more ({plural(lines - size(shown), "line")} left)
        </button>
      )}
    </section>
  );
}

function Files({ files, review }: { files: FileDiff[]; review: Review }) {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  let lines = 0;
  return (
    <>
      {files.slice(0, limit).map((file) => (
        <FileView key={file.path + file.notes.join()} file={file} review={review} folded={(lines += Math.min(size(file.hunks), LINES_AT_ONCE)) > LINES_AT_FIRST} />
      ))}
      {files.length > limit && (
        <button type="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more ({plural(files.length - limit, "file")} left)
        </button>
      )}
    </>
  );
}

/** The comments whose lines have changed or gone. They are still sent. */
function Strays({ files, review }: { files: FileDiff[]; review: Review }) {
  const present = useMemo(() => new Set(files.flatMap(({ path, hunks }) => hunks.flatMap(({ lines }) => lines.map((line) => placeOf(path, line))))), [files]);
  const strays = [...review.places.value].filter((place) => !present.has(place));
  return strays.map((place) => (
    <section key={place} class="file stray">
      <p class="dim">This line is not in the diff now. The comment will still be sent.</p>
      <pre>{place}</pre>
      <Comment review={review} place={place} />
    </section>
  ));
}

const NO_FILES: FileDiff[] = [];

export function Diff({ task }: { task: Task }) {
  const review = useMemo(() => new Review(task.id), [task.id]);
  // Loading marks the work as seen, so it is the user who asks for it. Each request is a new object, and so reloads.
  const [wanted, setWanted] = useState({ sinceSeen: false });
  const inRow = task.review?.snapshot;
  const { value: patch, failure } = useLoad(
    async () => ({ ...wanted, inRow, ...(await loadPatch(query("fleet/patch", { task: task.id, "since-seen": `${wanted.sinceSeen}` }))) }),
    [wanted],
  );
  const files = patch?.files ?? NO_FILES;
  const total = { added: files.reduce((sum, file) => sum + file.added, 0), deleted: files.reduce((sum, file) => sum + file.deleted, 0) };
  // The row may only have yet to catch up with what is shown.
  const stale = !!patch && !!inRow && inRow !== patch.inRow && inRow !== patch.snapshot;
  useLayoutEffect(() => {
    if (patch) noteShown(task, patch.snapshot);
  }, [patch]);
  const blank = patch?.files.length === 0 && !patch.sinceSeen;
  useEffect(() => {
    if (stale && blank) setWanted({ sinceSeen: false });
  }, [stale, blank, inRow]);

  // The same node each time, so that a change in the fleet does not redraw the lines.
  const list = useMemo(() => <Files files={files} review={review} />, [files]);
  return (
    <ReviewForm task={task} review={review}>
      <div class="scroll diff" data-list>
        <div class="row wrap">
          <span class="grow">
            {patch ? `${plural(files.length, "file")}${patch.sinceSeen ? " since you last looked" : ""} ` : !failure && "Loading…"}
            {patch && <Counts {...total} />}{" "}
            {stale ? <strong class="badge warn">Changed since this was loaded</strong> : files.length > 0 && <span class="dim wide">· Pick a line’s number to comment</span>}
          </span>
          <button type="button" title="Show only what has changed since you last looked" onClick={() => setWanted({ sinceSeen: true })}>
            What’s new
          </button>
          <button type="button" onClick={() => setWanted({ sinceSeen: false })}>
            {patch?.sinceSeen ? "Show all" : "Refresh"}
          </button>
        </div>
        {failure && <Problem failure={failure} />}
        {!!task.review?.held.length && (
          <p class="banner warn">
            Held back, and not a part of a merge: <span class="mono">{task.review.held.join(", ")}</span>
          </p>
        )}
        {patch?.cut && (
          <p class="banner warn">
            This diff is cut short. For all of it, run <code>fl diff {task.name}</code>
          </p>
        )}
        {(patch ?? failure) && review.places.value.size > 0 && <Strays files={files} review={review} />}
        {patch?.files.length === 0 && <Empty>{patch.sinceSeen ? "Nothing new." : "No changes yet."}</Empty>}
        {list}
      </div>
    </ReviewForm>
  );
}
