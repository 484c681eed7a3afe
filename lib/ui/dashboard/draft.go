package dashboard

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"fl/lib/compose"
	"fl/lib/fault"
	"fl/lib/text"
	"fl/lib/ui"
)

// fzf's input line is one line of few characters. A longer text stands in it as a label, such as [text 1: 40 lines].

// maxLine is where fzf cuts its input line.
const maxLine = 1000

// insert returns the action that puts a text in the input line, which now holds line. It must come last.
func (in *input) insert(content, line string) string {
	const longest = 200
	if in.change != nil { // a filter
		return "put:" + text.Headline(content, longest)
	}
	length := utf8.RuneCountInString(content)
	fits := length <= longest && utf8.RuneCountInString(line) < maxLine-2*longest
	if fits && !strings.ContainsFunc(content, unicode.IsControl) {
		return "put:" + content
	}
	size := ui.Plural(length, "character")
	if lines := strings.Count(strings.TrimSpace(content), "\n") + 1; lines > 1 {
		size = ui.Plural(lines, "line")
	}
	label := fmt.Sprintf("[text %d: %s]", len(in.labelled)/2+1, size)
	in.labelled = append(in.labelled, label, content)
	return "put:" + label
}

// expand returns the text that an input line stands for.
func (in *input) expand(line string) string {
	return strings.TrimSpace(strings.NewReplacer(in.labelled...).Replace(line))
}

// paste puts what was pasted in the input line. It is never keys.
func (d *dashboard) paste(line string) string {
	pasted := d.keyboard.takePaste()
	switch {
	case pasted == "":
		return ""
	case d.input == nil:
		d.tell("to use what you pasted, press n or i, and paste it there")
		return ""
	}
	return d.input.insert(pasted, line)
}

// openEditor has the user write the input line's text in their editor.
func (d *dashboard) openEditor(line string) string {
	in := d.input
	initial := in.expand(line)
	var draft compose.Draft
	var err error
	return d.leave(&absence{
		run: func() { draft, err = compose.Edit(d.fleet.Store, initial) },
		back: func() string {
			if fault.CodeOf(err) == fault.Cancelled {
				return "clear-query"
			}
			if err != nil {
				d.showError(err)
				return ""
			}
			d.lastText = draft.Text
			_ = draft.Finish(nil) // it has no failure to add to
			return "clear-query+" + in.insert(draft.Text, "")
		},
	})
}

// lineEditing is what the keys that scroll the preview do in the input line.
var lineEditing = map[string]string{"ctrl-u": "unix-line-discard", "ctrl-d": "delete-char"}

func (d *dashboard) editInput(key, line string) string {
	in := d.input
	isText := in.change == nil
	leaving := key == "enter" || key == "esc"
	if isText && leaving && line != "" {
		d.lastText = in.expand(line)
	}
	switch {
	case key == "enter" && utf8.RuneCountInString(line) >= maxLine:
		d.complain("this line is full, and may have lost its end; Ctrl-G opens it in your editor")
	case key == "enter":
		return joined("+", d.toList(), in.submit(in.expand(line)))
	case key == "esc":
		if in.cancel != nil {
			in.cancel()
		}
		return d.toList()
	case key == "tab" && in.next != nil:
		return in.next()
	case key == "ctrl-g" && isText:
		return d.openEditor(line)
	case key == "ctrl-r" && isText && d.lastText != "":
		return in.insert(d.lastText, line)
	}
	return lineEditing[key]
}
