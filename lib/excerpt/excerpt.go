// Package excerpt picks the lines that matter out of the log of a failed build or test run.
package excerpt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/text"
)

const (
	maxLineLength = 300
	endLines      = 6 // a log's end has its summary, and the exit code
	minBlockLines = 4
)

// span is the lines from start up to, and without, end.
type span struct{ start, end int }

// Failures returns a log's failures and its end, as about limit lines of plain text. Gaps are marked.
// If it recognises no failure, it returns the last lines.
func Failures(log string, limit int) string {
	lines := plainLines(log)
	if len(lines) <= limit {
		return render(lines, []span{{start: 0, end: len(lines)}})
	}
	blocks := findBlocks(lines)
	if len(blocks) == 0 {
		return render(lines, []span{{start: len(lines) - limit, end: len(lines)}})
	}
	end := endOf(lines)
	kept := append(fit(blocks, limit-endLines), span{start: max(0, end-endLines), end: end})
	slices.SortStableFunc(kept, func(a, b span) int { return a.start - b.start })
	return render(lines, kept)
}

var timestamp = text.LazyRegexp(`^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// plainLines splits a log, and drops its colours, overwritten progress and the times that GitHub Actions puts first.
func plainLines(log string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(strings.ToValidUTF8(log, ""), "\r\n")) {
		line = strings.TrimRight(line, "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		line = line[len(timestamp().FindString(line)):]
		lines = append(lines, text.Plain(line))
	}
	return lines
}

// endOf returns where the failed command's output ends. GitHub Actions goes on to log its cleaning up.
func endOf(lines []string) int {
	for i, line := range slices.Backward(lines) {
		if strings.HasPrefix(line, "##[error]") {
			return i + 1
		}
	}
	return len(lines)
}

// format is how one kind of tool reports a failure.
type format struct {
	first func() *regexp.Regexp // matches its first line
	rest  func() *regexp.Regexp // if set, matches each further line
	until func() *regexp.Regexp // otherwise, matches the first line that is no part of it
}

var (
	goFailure = text.LazyRegexp(`^\s*--- FAIL: `)
	goStart   = text.LazyRegexp(`^=== (RUN|CONT|NAME) `)
	indented  = text.LazyRegexp(`^\s+\S`)
)

var formats = []format{
	{first: goFailure, rest: text.LazyRegexp(`^\s+([^-\s]|-[^-]|--- [^PS])`)},
	{first: text.LazyRegexp(`^(panic: |fatal error: |WARNING: DATA RACE)`), until: text.LazyRegexp(`^(FAIL|ok|exit status|=====)`)},
	// pytest
	{first: text.LazyRegexp(`^_+ .*[^_ ].* _+$`), until: text.LazyRegexp(`^(_+ .*[^_ ].* _+$|===)`)},
	// jest and vitest
	{first: text.LazyRegexp(`^\s*● .*\S`), until: text.LazyRegexp(`^(\S|\s*● | (PASS|FAIL) )`)},
	{first: text.LazyRegexp(`^ FAIL .* > `), until: text.LazyRegexp(`^(⎯| FAIL )`)},
	// cargo test, and rustc
	{first: text.LazyRegexp(`^---- .* ----$`), until: text.LazyRegexp(`^(---- |failures:)`)},
	{first: text.LazyRegexp(`^error(\[\w+\])?: `), rest: text.LazyRegexp(`^(\s+\S|\d+ +\||\.\.\.|help: |note: )`)},
	// tsc, and compilers and linters that start with a file and a line
	{first: text.LazyRegexp(`\berror TS\d+: `), rest: text.LazyRegexp(`^(\s+\S|\d+ |$)`)},
	{first: text.LazyRegexp(`^\S+:\d+(:\d+)?: (fatal )?error\b|^\S+\.go:\d+:\d+: `), rest: indented},
	{first: text.LazyRegexp(`^Traceback \(most recent call last\)`), rest: text.LazyRegexp(`^(\s+\S|[\w.]+(Error|Exception)\b)`)},
	{first: text.LazyRegexp(`^( ?FAIL(ED)?\s|ERROR |not ok |##\[error\]|make(\[\d+\])?: \*\*\*)|undefined reference to`), rest: text.LazyRegexp(`^\t`)},
}

func (f format) goesOn(line string) bool {
	if f.rest != nil {
		return f.rest().MatchString(line)
	}
	return !f.until().MatchString(line)
}

// findBlocks returns the failures in order.
func findBlocks(lines []string) []span {
	var blocks []span
	for i := 0; i < len(lines); {
		known := slices.IndexFunc(formats, func(f format) bool { return f.first().MatchString(lines[i]) })
		if known < 0 {
			i++
			continue
		}
		block := span{start: i, end: i + 1}
		for block.end < len(lines) && formats[known].goesOn(lines[block.end]) {
			block.end++
		}
		if goFailure().MatchString(lines[i]) {
			blocks = append(blocks, verboseOutput(lines, block)...)
		}
		blocks = append(blocks, block)
		i = block.end
	}
	return blocks
}

// verboseOutput returns what the tests in a failure have logged. go test -v prints that earlier, under their names.
func verboseOutput(lines []string, failure span) []span {
	var names []string
	for _, line := range lines[failure.start:failure.end] {
		if rest := strings.Fields(line); goFailure().MatchString(line) && len(rest) > 2 {
			names = append(names, rest[2])
		}
	}
	const maxDistance = 2000
	var found []span
	for i := max(0, failure.start-maxDistance); i < failure.start; i++ {
		if !goStart().MatchString(lines[i]) {
			continue
		}
		words := strings.Fields(lines[i])
		output := span{start: i, end: i + 1}
		for output.end < failure.start && indented().MatchString(lines[output.end]) {
			output.end++
		}
		if output.end > i+1 && slices.Contains(names, words[len(words)-1]) {
			found = append(found, output)
		}
	}
	return found
}

// fit shortens the longest blocks, and then drops the last ones, until they have at most limit lines.
// A shortened block keeps both ends, since some tools give the cause first and others last.
func fit(blocks []span, limit int) []span {
	size := func(each int) (total int) {
		for _, block := range blocks {
			total += min(each, block.end-block.start)
		}
		return total
	}
	each := limit
	for each > minBlockLines && size(each) > limit {
		each--
	}
	var kept []span
	for _, block := range blocks {
		limit -= min(each, block.end-block.start)
		if limit < 0 {
			break
		}
		if block.end-block.start <= each {
			kept = append(kept, block)
			continue
		}
		kept = append(kept, span{start: block.start, end: block.start + each - each/2}, span{start: block.end - each/2, end: block.end})
	}
	return kept
}

// render joins spans, which are sorted by their starts and may overlap.
func render(lines []string, spans []span) string {
	var out []string
	next := 0
	for _, s := range spans {
		if s.start > next {
			out = append(out, fmt.Sprintf("[… to line %d]", s.start+1))
		}
		for next = max(next, s.start); next < s.end; next++ {
			out = append(out, ansi.Truncate(lines[next], maxLineLength, "…"))
		}
	}
	return strings.Join(out, "\n")
}
