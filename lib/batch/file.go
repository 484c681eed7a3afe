package batch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"fl/lib/fault"
)

const maxFile = 16 << 20

// Read parses a task file: a JSON array of objects, or one object after another. Note is told of fields that mean nothing to fl.
func Read(name string, r io.Reader, note func(format string, args ...any)) (entries []Entry, err error) {
	content, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	switch {
	case err != nil:
		return nil, err
	case len(content) > maxFile:
		return nil, fault.New(fault.Usage, "%s is over the limit of 16 MiB", name).Hint("split it")
	case !utf8.Valid(content) || bytes.ContainsRune(content, 0):
		return nil, fault.New(fault.Usage, "%s is not UTF-8", name).Hint("save it as UTF-8, or convert it with iconv")
	}
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(content))
	line, counted := 1, 0
	source := func(offset int) string {
		offset = min(max(offset, counted), len(content))
		line, counted = line+bytes.Count(content[counted:offset], []byte("\n")), offset
		return fmt.Sprintf("%s:%d: entry %d", name, line, len(entries)+1)
	}
	next := func() int { return len(content) - len(bytes.TrimLeft(content[decoder.InputOffset():], ", \t\r\n")) }
	malformed := func(failure error) error {
		at := next()
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content[at:], new(json.RawMessage))); ok && failure.Error() == syntax.Error() {
			at += int(syntax.Offset) - 1 // the decoder's own offset leaves out what it has skipped
		}
		return errors.Join(err, fault.New(fault.Usage, "%s: %w", source(at), failure).Hint("a task file is a JSON array of objects, or one object a line"))
	}
	array := bytes.HasPrefix(bytes.TrimSpace(content), []byte("["))
	if array {
		if _, failure := decoder.Token(); failure != nil {
			return nil, malformed(failure)
		}
	}
	for decoder.More() {
		if len(entries) == MaxTasks {
			return nil, tooMany()
		}
		start := next()
		var raw json.RawMessage
		if failure := decoder.Decode(&raw); failure != nil {
			return nil, malformed(failure)
		}
		e := Entry{Source: source(start)}
		if failure := e.parse(raw, note); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", e.Source, failure))
		}
		entries = append(entries, e)
	}
	if array {
		if _, failure := decoder.Token(); failure != nil {
			return nil, malformed(errors.New("the array is not closed"))
		}
	}
	if len(bytes.TrimSpace(content[decoder.InputOffset():])) > 0 {
		return nil, malformed(errors.New("there is more after the end"))
	}
	return entries, err
}

func (e *Entry) parse(raw json.RawMessage, note func(string, ...any)) error {
	var values map[string]json.RawMessage
	if json.Unmarshal(raw, &values) != nil || values == nil {
		return fault.New(fault.Usage, "it is not an object").Hint(`write it as: {"prompt": "what to do"}`)
	}
	var description string
	var count json.Number // which may be in quotes, or end in .0
	fields := map[string]any{
		"prompt": &e.Prompt, "description": &description, "agent": &e.Agent, "cmd": &e.Command, "branch": &e.Branch, "branchPrefix": &e.Prefix,
		"count": &count, "base": &e.Base, "cwd": &e.Dir, "after": (*names)(&e.After),
	}
	known := slices.Sorted(maps.Keys(fields))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		i := slices.IndexFunc(known, func(name string) bool {
			return strings.EqualFold(name, strings.NewReplacer("_", "", "-", "", " ", "").Replace(key))
		})
		if i < 0 {
			// One that is near a field is a slip, and to pass it over would start the wrong task.
			if slip := fault.New(fault.Usage, "there is no field %q", key); len(key) < 40 && slip.Suggest(key, known).Next != "" {
				return slip
			}
			note("%s: ignored the field %.40q", e.Source, key)
		} else if json.Unmarshal(values[key], fields[known[i]]) != nil {
			wanted := map[string]string{"count": "a whole number", "after": "a name or a list of them"}
			return fault.New(fault.Usage, "%s must be %s", key, cmp.Or(wanted[known[i]], "text")).Hint("see: fl help spawn")
		}
	}
	for _, word := range []*string{&e.Agent, &e.Branch, &e.Prefix, &e.Base, &e.Dir} {
		*word = strings.TrimSpace(*word)
	}
	if n, _ := count.Float64(); count != "" {
		if e.Count = int(min(n, MaxTasks+1)); n < 1 || n != math.Trunc(n) {
			return fault.New(fault.Usage, "the count is %s", count).Hint("give a whole number above zero")
		}
	}
	if e.Prompt = cmp.Or(e.Prompt, description); strings.TrimSpace(e.Prompt+e.Command) == "" {
		return fault.New(fault.Usage, "it has no prompt").Hint("give it a prompt or a cmd")
	}
	return nil
}

// names is one name, or a list of them.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]string)(n))
	}
	*n = strings.Fields(one)
	return nil
}
