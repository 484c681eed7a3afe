// Where a comment belongs, and how its line is found again once the file has changed.
import type { Line } from "./patch";

const REACH = [-3, -2, -1, 1, 2, 3];

/** The code at each distance of REACH from a line, or null where the diff does not show it. */
export type Neighbours = (string | null)[];

/** A comment's place is also its heading in the message. It quotes the line, so it cannot slip onto other code. */
export function placeOf(path: string, line: Line): string {
  return `${path}:${line.after ?? `${line.before} (removed line)`}\n> ${line.code.trim()}`;
}

function readPlace(place: string) {
  const [, path = "", number, removed, code = ""] = /^([^\n]*):(\d+)( \(removed line\))?\n> (.*)$/s.exec(place) ?? [];
  return { path, number: Number(number), removed: !!removed, code };
}

export function pathOf(place: string): string {
  return readPlace(place).path;
}

/** The code of one side of a diff, by line number. */
function sideOf(lines: Line[], removed: boolean): Map<number | undefined, string> {
  return new Map(lines.map((line) => [removed ? line.before : line.after, line.code.trim()]));
}

function numberOf(line: Line): number {
  return line.after ?? line.before ?? 0;
}

export function neighboursOf(line: Line, lines: Line[]): Neighbours {
  const side = sideOf(lines, line.sign === "-");
  return REACH.map((distance) => side.get(numberOf(line) + distance) ?? null);
}

/**
 * Of the lines with the same code, returns the one that has kept most of its neighbours, and then the nearest.
 * Complete says that the lines are all of the file's diff, so that a lone match is the only one.
 */
export function findAgain(place: string, neighbours: Neighbours, lines: Line[], complete: boolean): Line | undefined {
  const { number, removed, code } = readPlace(place);
  const side = sideOf(lines, removed);
  const signs = removed ? "-" : "+ ";
  const candidates = lines
    .filter((line) => signs.includes(line.sign) && line.code.trim() === code)
    .map((line) => ({
      line,
      kept: REACH.filter((distance, i) => neighbours[i] && side.get(numberOf(line) + distance) === neighbours[i]).length,
      moved: Math.abs(numberOf(line) - number),
    }));
  const [best] = candidates.sort((a, b) => b.kept - a.kept || a.moved - b.moved);
  if (!best) return undefined;
  const unmistakable = complete && candidates.length === 1 && /\p{L}/u.test(code); // one brace is like another
  return best.kept > 0 || best.moved === 0 || unmistakable ? best.line : undefined;
}
