package ui

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"fl/lib/state"
)

// DefaultSegment is the template of fl prompt.
const DefaultSegment = "{{waiting ?#}} {{done ✔#}} {{paused ‖#}} {{working ●#}}"

// Segment fills in a template, with colours for a shell or tmux if one is named.
// It is empty if every count that the template uses is zero.
func Segment(template string, counts map[state.State]int, shell string) string {
	var out strings.Builder
	var shown bool
	for rest := template; rest != ""; {
		before, after, opened := strings.Cut(rest, "{{")
		field, after, closed := strings.Cut(after, "}}")
		name, text, optional := strings.Cut(strings.TrimSpace(field), " ")
		of := state.State(strings.ToLower(strings.TrimPrefix(name, ".")))
		if !opened || !closed || !slices.Contains(state.States, of) { // a mistake shows, and does not break the prompt
			out.WriteString(rest)
			shown = shown || opened
			break
		}
		out.WriteString(before)
		count := strconv.Itoa(counts[of])
		switch rest, shown = after, shown || counts[of] > 0; {
		case !optional:
			out.WriteString(paintFor(shell, count, of))
		case counts[of] > 0:
			out.WriteString(paintFor(shell, strings.ReplaceAll(text, "#", count), of))
		default:
			rest = strings.TrimPrefix(rest, " ")
		}
	}
	if !shown {
		return ""
	}
	return strings.TrimRight(out.String(), " ")
}

// paintFor colours text, and marks the escapes as taking no room, so that the shell's line editing holds.
func paintFor(shell, text string, of state.State) string {
	attribute := lookOf(of).colour
	if shell == "" || os.Getenv("NO_COLOR") != "" || attribute == color.Faint {
		return text
	}
	if shell == "tmux" {
		return fmt.Sprintf("#[fg=colour%d]%s#[fg=default]", attribute-color.FgBlack, text)
	}
	marks := map[string][2]string{"bash": {"\x01", "\x02"}, "zsh": {"%{", "%}"}}[shell]
	return fmt.Sprintf("%[1]s\x1b[%[3]dm%[2]s%[4]s%[1]s\x1b[39m%[2]s", marks[0], marks[1], attribute, text)
}
