package web

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/web/api"
)

// command is one of fl's, as a route. It runs as a process of its own, so it does just what it does in a shell,
// and a merge goes on through a restart of the server.
type command struct {
	method string
	argv   []string
	stdin  bool // its text may be long
	global bool // it needs neither a task nor a repository
	lines  bool // it prints one JSON document a line
}

func commands() map[string]command {
	all := map[string]command{
		"patch":    {method: http.MethodGet, argv: []string{"diff"}},
		"spawn":    {method: http.MethodPost, argv: []string{"spawn", "--json"}, stdin: true},
		"fork":     {method: http.MethodPost, argv: []string{"fork", "--json"}, stdin: true},
		"send":     {method: http.MethodPost, argv: []string{"send"}, stdin: true},
		"answer":   {method: http.MethodPost, argv: []string{"answer"}, stdin: true},
		"resume":   {method: http.MethodPost, argv: []string{"resume"}, global: true},
		"usage":    {method: http.MethodGet, argv: []string{"usage", "--json"}, global: true},
		"grep":     {method: http.MethodGet, argv: []string{"grep", "--json"}, global: true},
		"events":   {method: http.MethodGet, argv: []string{"events", "--json"}, global: true, lines: true},
		"undoable": {method: http.MethodGet, argv: []string{"undo", "--list", "--json"}, global: true},
	}
	add := func(method, names string, flags ...string) {
		for name := range strings.FieldsSeq(names) {
			all[name] = command{method: method, argv: append([]string{name}, flags...)}
		}
	}
	add(http.MethodGet, "status diff log conflicts peek", "--json")
	add(http.MethodPost, "check merge rewind", "--json")
	add(http.MethodPost, "stop approve rm undo archive rename sync pr")
	return all
}

// call is a request for a command.
type call struct {
	tasks, flags []string
	repo, text   string
	hasText      bool
	deadline     string
}

func readCall(w http.ResponseWriter, r *http.Request) (c call, err error) {
	fields := map[string][]string(r.URL.Query())
	if r.Method == http.MethodPost {
		var body map[string]any
		if err := api.Decode(w, r, &body); err != nil {
			return c, err
		}
		for name, value := range body {
			values, many := value.([]any)
			if !many && value != nil {
				values = []any{value}
			}
			for _, value := range values {
				if _, nested := value.(api.Object); nested {
					return c, api.Refuse(http.StatusBadRequest, "%s must be text, a number or a boolean", name)
				}
				fields[name] = append(fields[name], fmt.Sprint(value))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			switch {
			case strings.ContainsRune(value, 0):
				return c, api.Refuse(http.StatusBadRequest, "%s cannot hold a NUL", name)
			case name == "task":
				c.tasks = append(c.tasks, value)
			case name == "repo":
				c.repo = value
			case name == "text":
				c.text, c.hasText = value, true
			case name == "deadline":
				c.deadline = value
			case !isFlag(name):
				return c, api.Refuse(http.StatusBadRequest, "%q is not a field of this request", name)
			default:
				c.flags = append(c.flags, "--"+name+"="+value)
			}
		}
	}
	if c.repo != "" && (!filepath.IsAbs(c.repo) || !fsutil.Exists(c.repo)) {
		return c, api.Refuse(http.StatusNotFound, "repo must be the path of a repository; %q is none", c.repo)
	}
	return c, nil
}

// isFlag reports whether a field may be passed on as a flag. Some would leave a command with no result to reply with.
func isFlag(name string) bool {
	if slices.Contains([]string{"", "json", "help", "h", "follow"}, name) {
		return false
	}
	return name[0] != '-' && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz-") == ""
}

func (s *server) command(c command) api.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		call, err := readCall(w, r)
		if err != nil {
			return err
		}
		if len(call.tasks) > 1 && (c.stdin || call.hasText || c.argv[0] == "rename") || len(call.tasks) > 0 && c.argv[0] == "spawn" {
			return api.Refuse(http.StatusBadRequest, "task names more tasks than %s takes", c.argv[0])
		}
		runsCheck := slices.ContainsFunc(call.flags, func(flag string) bool { return strings.HasPrefix(flag, "--check=") })
		if runsCheck && c.method == http.MethodGet {
			return api.Refuse(http.StatusBadRequest, "check runs the tasks' code, which a GET never does")
		}
		args := slices.Concat(c.argv, call.flags, []string{"--"})
		for _, name := range call.tasks {
			t, err := s.agentrix.TaskNamed(r.Context(), name)
			if err != nil {
				return err
			}
			if args = append(args, ":"+t.ID); fsutil.Exists(t.Repo) {
				call.repo = cmp.Or(call.repo, t.Repo)
			}
		}
		textMayNameTask := call.hasText && c.argv[0] != "spawn"
		if call.repo == "" && len(call.tasks) == 0 && !textMayNameTask && !c.global {
			return api.Require("task or repo", "")
		}
		if c.stdin && (call.hasText || c.argv[0] == "send") {
			args = append(args, "-")
		} else if call.hasText {
			args, call.text = append(args, call.text), ""
		}
		if call.deadline != "" {
			if err := checkDeadline(call.deadline); err != nil {
				return err
			}
		}
		ctx := r.Context()
		if c.method == http.MethodPost {
			ctx = context.Background()
			defer s.events.Refresh()
		}
		outcome, err := api.Run(ctx, s.fleet, call.repo, call.text, args...)
		if err != nil {
			return err
		}
		defer outcome.Close()
		if c.hasFinding(outcome) {
			outcome.Err = nil
		}
		if c.lines && outcome.Err == nil {
			return replyWithLines(w, outcome.Stdout)
		}
		return c.reply(w, outcome)
	}
}

// hasFinding reports whether an exit code tells what the command found, and not that it failed.
func (c command) hasFinding(o *api.Outcome) bool {
	switch c.argv[0] {
	case "conflicts":
		return o.Code == fault.Conflict
	case "grep": // finding nothing is the one failure that it says nothing about
		return o.Code == fault.Failed && len(o.Notes) == 0
	}
	return false
}

// replyWithLines replies with a stream of JSON documents as one array.
func replyWithLines(w http.ResponseWriter, output io.Reader) error {
	documents := []json.RawMessage{}
	for decoder := json.NewDecoder(output); decoder.More(); {
		var document json.RawMessage
		if err := decoder.Decode(&document); err != nil {
			return fmt.Errorf("read a command's output: %w", err)
		}
		documents = append(documents, document)
	}
	return api.OK(w, documents)
}

// reply answers with a command's output or, if it has no result to give, with its messages.
func (c command) reply(w http.ResponseWriter, o *api.Outcome) error {
	isJSON := slices.Contains(c.argv, "--json")
	info, err := o.Stdout.Stat()
	if err != nil {
		return fmt.Errorf("read the output of %s: %w", c.argv[0], err)
	}
	printedJSON := isJSON && info.Size() > 0
	hasResult := c.method == http.MethodGet || printedJSON
	if o.Err == nil && hasResult {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		if isJSON {
			w.Header().Set("Content-Type", api.JSONType)
		}
		if o.Snapshot != "" {
			w.Header().Set("FL-Snapshot", o.Snapshot)
		}
		_, _ = io.Copy(w, o.Stdout) // the status has gone
		return nil
	}
	output, err := io.ReadAll(o.Stdout)
	if err != nil {
		return fmt.Errorf("read the output of %s: %w", c.argv[0], err)
	}
	if o.Err == nil {
		return api.OK(w, api.Object{"messages": o.Notes, "output": strings.TrimSpace(string(output))})
	}
	failure := api.Describe(o.Err)
	failure.Code = o.Code
	if isJSON && json.Valid(output) {
		failure.Result = output
	}
	return failure
}
