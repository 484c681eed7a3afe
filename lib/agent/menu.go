package agent

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"fl/lib/state"
	"fl/lib/text"
)

// How a dialog is read from the screen. What its options mean is in choice.go.

// Menu is a dialog as it is drawn.
type Menu struct {
	Body    []string // the rows above its options
	Options []Option
	Cursor  int // the option that Enter would take, or -1 if the screen does not show that
	Layout  Layout
	Footer  string // the rows below its options, which name its keys

	looksOld bool // an input box or much else is below it, so it may be only a list in the conversation
}

// Option is one choice of a Menu.
type Option struct {
	Label   string
	More    string // what follows the label: a description, or the rest of a label that is wider than the screen
	Box     bool   // it is one of several that may be ticked
	Ticked  bool
	Spelled string // what chooses it at a Prompt
}

// Layout is the way in which a dialog takes its answer.
type Layout int

// The layouts.
const (
	List    Layout = iota // Up and Down move a cursor
	Buttons               // Left and Right move a highlight
	Prompt                // the answer is typed
)

// MenuScreen is what a dialog is read from.
type MenuScreen interface {
	Lines() []string
	// Highlight returns the text on a row whose background stands out most.
	Highlight(row int) string
}

const cursorMarks = "❯›●>→"

var (
	numberedRow = text.LazyRegexp(`^( *)([` + cursorMarks + `↑↓] *)?(\d+)\. +(\S.*)$`)
	markedRow   = text.LazyRegexp(`^( *[` + cursorMarks + `] )\S`)
	inputRow    = text.LazyRegexp(`^ *[❯›>](\s|\x{a0}|$)`)
	tickBox     = text.LazyRegexp(`^\[(.)\] `)
	columnGap   = text.LazyRegexp(` {2,}`)
	yesOrNo     = text.LazyRegexp(`(?i)[(\[](y|yes)/(n|no)(/\w+)*[)\]][:?]? *\w*$`)

	// A dialog starts below a rule or the top of a frame or, if it has neither, below the conversation's last item.
	topEdge   = text.LazyRegexp(`^(──|▔▔|[^│]*╭)`)
	itemStart = text.LazyRegexp(`^([›•■✗✔] |    ▸ |  Worked for )`)
)

// ReadMenu reads the dialog on the screen of an agent that is known to be waiting.
func (k Kind) ReadMenu(screen MenuScreen) (Menu, bool) {
	if k.HidesDialogs() {
		return Menu{}, false
	}
	drawn := screen.Lines()
	rows := make([]string, len(drawn))
	for i, row := range drawn {
		rows[i] = withoutFrame(row)
	}
	menu, first := readButtons(rows, screen)
	if first < 0 && k.profile.name == "" {
		menu, first = readPrompt(rows)
	}
	if first < 0 {
		menu, first = readNumbered(rows)
	}
	isOldList := menu.looksOld && k.View(drawn).State != state.Waiting // a View knows a dialog that is drawn over the input box
	if isOldList {
		first = -1
	}
	if first < 0 && k.Dialog(drawn) != "" {
		menu, first = readUnnumbered(rows)
		isOldList = menu.looksOld
	}
	if first < 0 || isOldList {
		return Menu{}, false
	}
	menu.Body = append(dedented(rows[dialogTop(drawn, first):first]), menu.Body...)
	return menu, true
}

// withoutFrame blanks the sides of the boxes around a row, and drops a row that is only a line.
func withoutFrame(row string) string {
	inner := strings.TrimLeft(row, " │┃")
	margin := utf8.RuneCountInString(row[:len(row)-len(inner)])
	inner = strings.TrimRight(inner, " │█")
	if strings.Trim(inner, "─╌▔╭╮╰╯") == "" {
		return ""
	}
	return strings.Repeat(" ", margin) + inner
}

func indentOf(row string) int { return len(row) - len(strings.TrimLeft(row, " ")) }

// readPrompt reads a last row that ends in "[y/n]". Like the other readers it returns the options' first row, or -1.
func readPrompt(rows []string) (Menu, int) {
	last := len(rows) - 1
	if last < 0 {
		return Menu{}, -1
	}
	match := yesOrNo().FindStringSubmatch(rows[last])
	if match == nil {
		return Menu{}, -1
	}
	options := []Option{{Label: "Yes", Spelled: strings.ToLower(match[1])}, {Label: "No", Spelled: strings.ToLower(match[2])}}
	return Menu{Body: []string{strings.TrimSpace(rows[last])}, Options: options, Cursor: -1, Layout: Prompt}, last
}

// readButtons reads options that stand side by side, before the keys that move among them.
func readButtons(rows []string, screen MenuScreen) (Menu, int) {
	const lastRows = 4
	for i := len(rows) - 1; i >= max(0, len(rows)-lastRows); i-- {
		before, _, found := strings.Cut(rows[i], "⇆ select")
		if !found {
			continue
		}
		before, _, _ = strings.Cut(before, "ctrl+")
		for strings.TrimSpace(before) == "" && i > 0 { // on a narrow screen the keys have a row of their own
			i--
			before = rows[i]
		}
		menu := Menu{Cursor: -1, Layout: Buttons}
		highlight := strings.TrimSpace(screen.Highlight(i))
		for n, label := range columnGap().Split(strings.TrimSpace(before), -1) {
			menu.Options = append(menu.Options, Option{Label: label})
			if label == highlight {
				menu.Cursor = n
			}
		}
		return menu, i
	}
	return Menu{}, -1
}

// readNumbered reads the lowest list on the screen, so that one in a command or a plan is never taken for the options.
func readNumbered(rows []string) (Menu, int) {
	var starts []int // the row of each option
	wanted := -1
	for i := len(rows) - 1; i >= 0 && wanted != 0; i-- {
		match := numberedRow().FindStringSubmatch(rows[i])
		if match == nil {
			continue
		}
		number, _ := strconv.Atoi(match[3]) // it is all digits
		if wanted < 0 || number == wanted {
			starts = slices.Insert(starts, 0, i)
			wanted = number - 1
		}
	}
	if wanted != 0 || len(starts) < 2 {
		return Menu{}, -1
	}
	menu := Menu{Cursor: -1}
	var end int
	for n, start := range starts {
		match := numberedRow().FindStringSubmatch(rows[start])
		if strings.ContainsAny(match[2], cursorMarks) {
			menu.Cursor = n
		}
		numberColumn := utf8.RuneCountInString(match[1] + match[2])
		end = start + 1
		for end < len(rows) && indentOf(rows[end]) > numberColumn && !slices.Contains(starts, end) {
			end++
		}
		menu.Options = append(menu.Options, readOption(match[4], rows[start+1:end]))
	}
	return withFooter(menu, starts[0], rows[end:])
}

// readUnnumbered reads the rows that line up with the lowest one that has a cursor.
func readUnnumbered(rows []string) (Menu, int) {
	for at, row := range slices.Backward(rows) {
		match := markedRow().FindStringSubmatch(row)
		if match == nil {
			continue
		}
		column := utf8.RuneCountInString(match[1])
		first, end := at, at+1
		for first > 0 && indentOf(rows[first-1]) == column {
			first--
		}
		for end < len(rows) && indentOf(rows[end]) == column {
			end++
		}
		if end-first < 2 {
			break
		}
		menu := Menu{Cursor: at - first}
		for _, option := range rows[first:end] {
			menu.Options = append(menu.Options, readOption(string([]rune(option)[column:]), nil))
		}
		return withFooter(menu, first, rows[end:])
	}
	return Menu{}, -1
}

func readOption(row string, rowsBelow []string) (option Option) {
	if box := tickBox().FindStringSubmatch(row); box != nil {
		option.Box, option.Ticked = true, box[1] != " "
		row = row[len(box[0]):]
	}
	label, description, _ := strings.Cut(row, "  ")
	option.Label = label
	option.More = strings.Join(strings.Fields(description+" "+strings.Join(rowsBelow, " ")), " ")
	return option
}

// withFooter completes a list from the rows below it.
func withFooter(menu Menu, first int, below []string) (Menu, int) {
	const mostRows = 7
	below = slices.DeleteFunc(slices.Clone(below), func(row string) bool { return row == "" })
	menu.looksOld = len(below) > mostRows || slices.ContainsFunc(below, inputRow().MatchString)
	menu.Footer = strings.Join(strings.Fields(strings.Join(below, " ")), " ")
	return menu, first
}

// dialogTop returns the first row of the dialog whose options start at a row.
func dialogTop(drawn []string, options int) int {
	hasSideBar := func(row string) bool { return strings.HasPrefix(strings.TrimSpace(row), "┃") }
	for i, row := range slices.Backward(drawn[:options]) {
		if hasSideBar(drawn[options]) && !hasSideBar(row) {
			return i + 1
		}
		if topEdge().MatchString(row) {
			return i + 1
		}
		if itemStart().MatchString(row) {
			itemRows := slices.IndexFunc(drawn[i:options], func(row string) bool { return strings.TrimSpace(row) == "" })
			return i + max(1, itemRows)
		}
		if strings.HasPrefix(row, "  ? ") { // the tool call that it is about
			return i
		}
	}
	return 0
}

// dedented drops the margin that rows share, and blank rows but for one between paragraphs.
func dedented(rows []string) (kept []string) {
	margin := math.MaxInt
	for _, row := range rows {
		if row != "" {
			margin = min(margin, indentOf(row))
		}
	}
	for i, row := range rows {
		if row == "" {
			continue
		}
		if len(kept) > 0 && rows[i-1] == "" {
			kept = append(kept, "")
		}
		kept = append(kept, row[margin:])
	}
	return kept
}

// Squeezed returns text without what differs as a screen is wrapped or ticked, so that two drawings of it are equal.
func Squeezed(drawn string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '✔' {
			return -1
		}
		return r
	}, drawn)
}

// Signature is equal for two drawings of one dialog, wherever the cursor is and whatever has been typed into it.
func (m Menu) Signature() string {
	return Squeezed(strings.Join(m.Body, "")) + "/" + strconv.Itoa(len(m.Options))
}
