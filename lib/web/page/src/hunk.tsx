// The lines of one hunk, with their comments.
import { Fragment } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Comment, type Review } from "./comments";
import { highlight } from "./highlight";
import { plural } from "./parts";
import type { Hunk, Line } from "./patch";
import { placeOf } from "./places";

const LOOKS = { "+": "added", "-": "deleted", " ": "", "\\": "dim" };

/** Each side is coloured as a whole, so that a string or a comment may span lines. */
function colour({ lines }: Hunk, path: string) {
  const without = (other: string) => highlight(lines.map(({ sign, code }) => (sign === other || sign === "\\" ? "" : code)).join("\n"), path);
  const [before, after] = [without("+"), without("-")];
  return lines.map(({ sign, code }, i) => {
    if (sign === "\\") return code;
    return sign === "-" ? before[i] : after[i];
  });
}

function Rest({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  if (open) return <>{text}</>;
  return (
    <button type="button" class="inline" data-step onClick={() => setOpen(true)}>
      Show {plural(text.length, "more character")}
    </button>
  );
}

interface Props {
  path: string;
  hunk: Hunk;
  review: Review;
  /** Whether to tell which lines end in CRLF. */
  markEndings: boolean;
  comment: (line: Line) => void;
}

export function HunkView({ path, hunk, review, markEndings, comment }: Props) {
  const coloured = useMemo(() => colour(hunk, path), [hunk]);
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
                <button type="button" tabIndex={-1} data-step aria-label={`Comment on line ${line.after ?? line.before}`} onClick={() => comment(line)}>
                  <span>{line.before}</span>
                  <span>{line.after}</span>
                </button>
              )}
              <span class="sign">{line.sign}</span>
              <code>
                {coloured[i]}
                {line.rest && <Rest text={line.rest} />}
                {markEndings && line.crlf && <span class="ending">CRLF</span>}
              </code>
            </div>
            {review.places.value.has(place) && <Comment review={review} place={place} />}
          </Fragment>
        );
      })}
    </>
  );
}
