package search

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// sieve picks out the lines of JSON that may hold a match, since decoding a line takes fifty times as long as scanning it.
// A line passes if it has every word of one of the choices. With no choices, all pass.
type sieve struct {
	choices []words
	folds   bool // the words are in lower case, and so must the lines be
}

// words are runs of characters that JSON never escapes, and that rendering a conversation never adds. The longest is first.
type words []string

func sieveFor(tree *syntax.Regexp) sieve {
	s := sieve{choices: required(tree), folds: foldsCase(tree)}
	for _, choice := range s.choices {
		if len(choice) == 0 {
			return sieve{}
		}
		slices.SortStableFunc(choice, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
		for i, word := range choice {
			if s.folds {
				choice[i] = strings.ToLower(word)
			}
		}
	}
	return s
}

func foldsCase(tree *syntax.Regexp) bool {
	return tree.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(tree.Sub, foldsCase)
}

// required returns choices of words, of which any match has all of one.
func required(tree *syntax.Regexp) (choices []words) {
	const mostChoices = 16
	switch tree.Op {
	case syntax.OpLiteral:
		return []words{strings.FieldsFunc(string(tree.Rune), mayDiffer)}
	case syntax.OpCapture, syntax.OpPlus:
		return required(tree.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			choices = append(choices, required(sub)...)
		}
		return choices
	case syntax.OpConcat:
		choices = []words{nil}
		for _, sub := range tree.Sub {
			if next := required(sub); len(choices)*len(next) <= mostChoices {
				choices = product(choices, next)
			}
		}
		return choices
	default:
		return []words{nil}
	}
}

func product(first, second []words) (both []words) {
	for _, a := range first {
		for _, b := range second {
			both = append(both, slices.Concat(a, b))
		}
	}
	return both
}

// mayDiffer reports whether a character that the user saw may be written otherwise in a transcript, or not at all.
func mayDiffer(r rune) bool {
	isPlain := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.,;()[]{}#$%*@!?|~^", r)
	return r > unicode.MaxASCII || !isPlain
}

// sift returns an agent.Sieve, which is for one goroutine.
func (s sieve) sift() func(lines []byte, keep func(line []byte)) {
	var lowered []byte
	return func(lines []byte, keep func(line []byte)) {
		if len(s.choices) == 0 {
			for line := range bytes.Lines(lines) {
				keep(line)
			}
			return
		}
		scanned := lines
		if s.folds {
			lowered = lowerASCII(append(lowered[:0], lines...))
			scanned = lowered
		}
		var found []span
		for _, choice := range s.choices {
			found = append(found, choice.linesIn(scanned)...)
		}
		slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		for _, line := range slices.Compact(found) {
			keep(lines[line.start:line.end])
		}
	}
}

type span struct{ start, end int }

// linesIn returns the lines that have all of the words. The last line must have its end.
func (w words) linesIn(lines []byte) (found []span) {
	for from := 0; ; {
		at := index(lines[from:], w[0])
		if at < 0 {
			return found
		}
		at += from
		start := from + bytes.LastIndexByte(lines[from:at], '\n') + 1
		from = at + bytes.IndexByte(lines[at:], '\n') + 1
		line := lines[start:from]
		if !slices.ContainsFunc(w[1:], func(word string) bool { return index(line, word) < 0 }) {
			found = append(found, span{start: start, end: from})
		}
	}
}

// index is bytes.Index, which is only as quick as a word's first letter is rare. So this looks from the rarest letter on.
func index(text []byte, word string) int {
	const commonestFirst = ",-_.etnarosicl0d1u2pm3f4h56789gb()yvwkxjqz"
	rarity := func(i int) uint { return uint(strings.IndexByte(commonestFirst, word[i])) } // what is not listed is the rarest
	rarest := 0
	for i := range len(word) {
		if rarity(i) > rarity(rarest) {
			rarest = i
		}
	}
	head, tail := word[:rarest], []byte(word[rarest:])
	for from := rarest; from < len(text); from++ {
		at := bytes.Index(text[from:], tail)
		if at < 0 {
			break
		}
		from += at
		if string(text[from-rarest:from]) == head {
			return from - rarest
		}
	}
	return -1
}

// lowerASCII changes A to Z in place, eight bytes at a time.
func lowerASCII(text []byte) []byte {
	const each, highBits = 0x0101010101010101, 0x8080808080808080
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		eight := binary.LittleEndian.Uint64(rest)
		low := eight &^ highBits
		fromA, pastZ := low+each*(0x80-'A'), low+each*(0x80-'Z'-1)
		isUpper := fromA &^ pastZ &^ eight & highBits
		binary.LittleEndian.PutUint64(rest, eight|isUpper>>2)
	}
	for i, b := range rest {
		if 'A' <= b && b <= 'Z' {
			rest[i] = b + 'a' - 'A'
		}
	}
	return text
}
