package agent

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"fl/lib/text"
)

// Request is the whole of what an agent asks permission for, of which its dialog may show only a part.
type Request struct {
	Text   string `json:"text"`
	Clue   string `json:"clue,omitempty"` // a part that its dialog shows
	IsPlan bool   `json:"is_plan,omitempty"`
}

// asksPermission starts the message of a permission prompt. "Approve" would be taken for fl approve, which is about review.
const asksPermission = "allow "

// asksQuestion starts the message of the model's own question.
const asksQuestion = "answer: "

// TellsRequests reports whether a hook gives a Request for each of the kind's permission prompts.
func (k Kind) TellsRequests() bool { return k.profile.tellsRequests }

// readRequest describes a tool call from its arguments.
func readRequest(tool string, known toolInput, arguments gjson.Result) *Request {
	r := Request{Text: tool + "\n\n" + strings.TrimSpace(arguments.Get("@pretty").Raw), Clue: known.URL}
	switch {
	case arguments.Get("plan").Exists():
		r = Request{Text: arguments.Get("plan").String(), IsPlan: true}
	case known.Command != "":
		r = Request{Text: known.describe(tool), Clue: cmp.Or(patchedFile(string(known.Command)), string(known.Command))}
	case known.FilePath != "":
		r = Request{Text: cmp.Or(describeEdit(known.describe(tool), arguments), r.Text), Clue: filepath.Base(known.FilePath)}
	}
	r.Text = cutRequest(text.Printable(r.Text))
	r.Clue = cutRequest(r.Clue)
	return &r
}

// patchedFile returns the name of the first file in a patch, or "" for any other command.
func patchedFile(command string) string {
	if !strings.HasPrefix(command, "*** Begin Patch") {
		return ""
	}
	_, rest, _ := strings.Cut(command, " File: ")
	path, _, _ := strings.Cut(rest, "\n")
	return filepath.Base(path)
}

// describeEdit gives a write or a replacement as a diff would, and "" for any other call.
func describeEdit(heading string, arguments gjson.Result) string {
	added := arguments.Get("content")
	if !added.Exists() {
		added = arguments.Get("new_string")
	}
	if !added.Exists() {
		return ""
	}
	if arguments.Get("replace_all").Bool() {
		heading += " (every occurrence)"
	}
	return strings.TrimRight(heading+"\n\n"+marked("-", arguments.Get("old_string").String())+marked("+", added.String()), "\n")
}

func marked(mark, lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(mark + strings.TrimSuffix(line, "\n") + "\n")
	}
	return out.String()
}

// cutRequest keeps a request within what one frame to the holder can carry.
func cutRequest(whole string) string {
	const most = 512 << 10
	if len(whole) <= most {
		return whole
	}
	return strings.ToValidUTF8(whole[:most], "") + "\n[cut at 512 KiB]"
}
