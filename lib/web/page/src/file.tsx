// One file of a diff. It is loaded when it is opened, and only so much of it is drawn at once.
import { useEffect, useMemo, useState } from "preact/hooks";
import { Failure } from "./api";
import { Counts } from "./badges";
import { imageURL, loadFile, type Change, type Extent, type Listing, type LoadedFile, type Side } from "./changes";
import { Strays, type Review } from "./comments";
import { HunkView } from "./hunk";
import { Icon, plural, Problem } from "./parts";
import { visible, type Hunk, type Line } from "./patch";
import { placeOf } from "./places";

export const LINES_AT_ONCE = 500;

const STATUSES = { A: "new", D: "deleted", T: "type changed", M: "", R: "" };
const MODES: Record<string, string> = { 100644: "not executable", 100755: "executable", 120000: "symbolic link", 160000: "submodule" };

/** The file's path as it is shown, and then its old one if it was renamed. */
export function pathsOf({ path, from }: Change): string[] {
  return (from ? [path, from] : [path]).map(visible);
}

function linesOf(hunks: Hunk[]): Line[] {
  return hunks.flatMap((hunk) => hunk.lines);
}

/** Where all lines end alike, the file's heading can say so once. */
function allCRLF(lines: Line[]): boolean {
  const ended = lines.filter((line, i) => line.sign !== "\\" && lines[i + 1]?.sign !== "\\");
  return ended.length > 0 && ended.every((line) => line.crlf);
}

function notesOf(change: Change, file: LoadedFile | undefined, crlf: boolean): string {
  const renamed = change.from && `renamed from ${visible(change.from)}`;
  const mode = file?.mode && MODES[file.mode];
  return [STATUSES[change.status], renamed, change.binary && "binary", mode, crlf && "CRLF"].filter(Boolean).join(", ");
}

/** An img runs no script and loads nothing else, even for SVG. */
function Picture({ url, side, path }: { url: string; side: Side; path: string }) {
  const [detail, setDetail] = useState("");
  return (
    <figure>
      <figcaption class="dim">
        {side === "before" ? "Before" : "After"} {detail}
      </figcaption>
      <img
        src={url}
        alt={`${path}, ${side}`}
        onLoad={({ currentTarget: image }) => setDetail(`· ${image.naturalWidth} × ${image.naturalHeight}`)}
        onError={() => setDetail("· cannot be shown")}
      />
    </figure>
  );
}

function Hunks({ change, file, review, markEndings }: { change: Change; file: LoadedFile; review: Review; markEndings: boolean }) {
  const [limit, setLimit] = useState(LINES_AT_ONCE);
  const path = visible(change.path);
  const lines = useMemo(() => linesOf(file.hunks), [file]);
  const places = review.placesIn(pathsOf(change));
  const placed = new Set<string>();
  const shown: Hunk[] = [];
  let [passed, left] = [0, 0];
  for (const hunk of file.hunks) {
    const here = places.length > 0 ? hunk.lines.map((line) => placeOf(path, line)).filter((place) => review.places.value.has(place)) : [];
    for (const place of here) placed.add(place);
    passed += hunk.lines.length;
    if (passed <= limit || here.length > 0) shown.push(hunk);
    else left += hunk.lines.length;
  }
  const comment = (line: Line) => review.open(path, line, lines);
  return (
    <>
      <Strays review={review} places={places.filter((place) => !placed.has(place))} />
      {shown.map((hunk) => (
        <HunkView key={file.hunks.indexOf(hunk)} path={path} hunk={hunk} review={review} markEndings={markEndings} comment={comment} />
      ))}
      {left > 0 && (
        <button type="button" class="quiet more" data-step onClick={() => setLimit(limit + LINES_AT_ONCE)}>
          Show more ({plural(left, "line")} left{file.cut && " of those loaded"})
        </button>
      )}
    </>
  );
}

/** Loads a file if it is wanted, and moves its comments to their lines. It never returns a file of another listing. */
function useFile(listing: Listing, index: number, review: Review, extent: Extent, wanted: boolean) {
  const [result, setResult] = useState<{ of: string; file?: LoadedFile; failure?: Failure }>();
  useEffect(() => {
    if (!wanted) return;
    const stop = new AbortController();
    function loaded(file: LoadedFile) {
      if (stop.signal.aborted) return;
      review.follow(pathsOf(listing.files[index]!), linesOf(file.hunks), !listing.new && !file.cut);
      setResult({ of: listing.listing, file });
    }
    function failed(error: unknown) {
      if (!stop.signal.aborted) setResult({ of: listing.listing, failure: Failure.from(error) });
    }
    loadFile(listing, index, extent, stop.signal).then(loaded, failed);
    return () => stop.abort();
  }, [listing.listing, extent, wanted]);
  return result?.of === listing.listing ? result : undefined;
}

export function FileView({ listing, index, review, folded }: { listing: Listing; index: number; review: Review; folded: boolean }) {
  const change = listing.files[index]!;
  const path = visible(change.path);
  const [open, setOpen] = useState(!folded);
  const [extent, setExtent] = useState<Extent>({ whole: false, asText: false });
  const commented = review.placesIn(pathsOf(change)).length > 0;
  const { file, failure } = useFile(listing, index, review, extent, open || commented) ?? {};
  const crlf = useMemo(() => !!file && allCRLF(linesOf(file.hunks)), [file]);
  const more = (label: string, further: Partial<Extent>) => (
    <button type="button" class="quiet more" data-step onClick={() => setExtent({ ...extent, ...further })}>
      {label}
    </button>
  );
  return (
    <section class="file" aria-label={path}>
      <button type="button" class="quiet" aria-expanded={open} data-step onClick={() => setOpen(!open)}>
        <Icon of="next" />
        <strong class="mono">{path}</strong>
        <span class="dim grow">{notesOf(change, file, crlf)}</span>
        {!change.binary && <Counts {...change} />}
      </button>
      {open && (
        <>
          {!file && !failure && <p class="aside dim">Loading…</p>}
          {failure && <Problem failure={failure} />}
          {failure && more("Try again", {})}
          {file && change.images.length > 0 && (
            <div class="images">
              {change.images.map((side) => (
                <Picture key={side} url={imageURL(listing, index, side)} side={side} path={path} />
              ))}
            </div>
          )}
          {file && <Hunks change={change} file={file} review={review} markEndings={!crlf} />}
          {file?.binary && more("Show as text", { asText: true })}
          {file?.cut && more("This file is cut short. Load all of it", { whole: true })}
        </>
      )}
    </section>
  );
}
