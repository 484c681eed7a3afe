package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/message"
	"fl/lib/mux"
	"fl/lib/proc"
	"fl/lib/task"
)

// command is one of fl's, as a route. It runs as a process of its own, so it does just what it does in a shell,
// and a merge goes on through a restart of the server.
type command struct {
	method string
	argv   []string
	stdin  bool // its text may be long
}

func commands() map[string]command {
	all := map[string]command{
		"patch": {method: http.MethodGet, argv: []string{"diff"}},
		"spawn": {http.MethodPost, []string{"spawn", "--json"}, true},
		"fork":  {http.MethodPost, []string{"fork", "--json"}, true},
		"send":  {http.MethodPost, []string{"send"}, true},
	}
	add := func(method, names string, flags ...string) {
		for name := range strings.FieldsSeq(names) {
			all[name] = command{method: method, argv: append([]string{name}, flags...)}
		}
	}
	add(http.MethodGet, "status diff log conflicts peek", "--json")
	add(http.MethodPost, "check merge rewind", "--json")
	add(http.MethodPost, "resume stop approve rm undo archive rename pr")
	return all
}

// call is a request for a command.
type call struct {
	tasks, flags []string
	repo, text   string
	hasText      bool
}

func readCall(w http.ResponseWriter, r *http.Request) (c call, err error) {
	fields := map[string][]string(r.URL.Query())
	if r.Method == http.MethodPost {
		var body map[string]any
		if err := decode(w, r, &body); err != nil {
			return c, err
		}
		for name, value := range body {
			values, many := value.([]any)
			if !many && value != nil {
				values = []any{value}
			}
			for _, value := range values {
				if _, nested := value.(object); nested {
					return c, refuse(http.StatusBadRequest, "%s must be text, a number or a boolean", name)
				}
				fields[name] = append(fields[name], fmt.Sprint(value))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range fields[name] {
			switch {
			case strings.ContainsRune(value, 0):
				return c, refuse(http.StatusBadRequest, "%s cannot hold a NUL", name)
			case name == "task":
				c.tasks = append(c.tasks, value)
			case name == "repo":
				c.repo = value
			case name == "text":
				c.text, c.hasText = value, true
			case name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz-") != "" || name[0] == '-' || name == "json" || name == "help" || name == "h":
				return c, refuse(http.StatusBadRequest, "%q is not a field of this request", name)
			default:
				c.flags = append(c.flags, "--"+name+"="+value)
			}
		}
	}
	if c.repo != "" && (!filepath.IsAbs(c.repo) || !fsutil.Exists(c.repo)) {
		return c, refuse(http.StatusNotFound, "repo must be the path of a repository; %q is none", c.repo)
	}
	return c, nil
}

func (s *server) command(c command) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		call, err := readCall(w, r)
		if err != nil {
			return err
		}
		if len(call.tasks) > 1 && (c.stdin || call.hasText || c.argv[0] == "rename") || len(call.tasks) > 0 && c.argv[0] == "spawn" {
			return refuse(http.StatusBadRequest, "task names more tasks than %s takes", c.argv[0])
		}
		args := slices.Concat(c.argv, call.flags, []string{"--"})
		for _, name := range call.tasks {
			t, err := s.taskNamed(r.Context(), name)
			if err != nil {
				return err
			}
			if args = append(args, ":"+t.ID); fsutil.Exists(t.Repo) {
				call.repo = cmp.Or(call.repo, t.Repo)
			}
		}
		if call.repo == "" && len(call.tasks) == 0 && !call.hasText || c.argv[0] == "spawn" && call.repo == "" {
			return require("task or repo", "")
		}
		if c.stdin && (call.hasText || c.argv[0] == "send") {
			args = append(args, "-")
		} else if call.hasText {
			args, call.text = append(args, call.text), ""
		}
		ctx := r.Context()
		if c.method == http.MethodPost {
			ctx = context.Background()
			defer s.events.refresh()
		}
		done, err := s.run(ctx, call.repo, call.text, args...)
		defer done.close()
		if c.argv[0] == "conflicts" && done.code == fault.Conflict {
			err = nil
		}
		return done.answer(w, c, err)
	}
}

// outcome is what a command left. Its output is in files, since a pipe would break when the server stops.
type outcome struct {
	stdout, stderr *os.File
	code           fault.Code
	said           []string
	snapshot       string // the id of the work that its output shows
}

func (o outcome) close() { _, _ = o.stdout.Close(), o.stderr.Close() }

func (s *server) run(ctx context.Context, dir, stdin string, args ...string) (o outcome, err error) {
	for _, file := range []**os.File{&o.stdout, &o.stderr} {
		if *file, err = os.CreateTemp("", "fl-serve"); err != nil {
			return o, err
		}
		_ = os.Remove((*file).Name())
	}
	cmd := s.fleet.Subcommand(proc.Without(task.Environment(), mux.Variables...), append([]string{message.Option}, args...)...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = cmp.Or(dir, "/"), strings.NewReader(stdin), o.stdout, o.stderr
	if err := cmd.Start(); err != nil {
		return o, fault.New(fault.Usage, "cannot run %s: %w", args[0], err)
	}
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(os.Interrupt) })()
	failed := cmd.Wait()
	said, err := io.ReadAll(io.NewSectionReader(o.stderr, 0, maxBody))
	if _, seekErr := o.stdout.Seek(0, io.SeekStart); err != nil || seekErr != nil {
		return o, errors.Join(err, seekErr)
	}
	var hint string
	for _, m := range message.Parse(said) {
		hint, o.snapshot = cmp.Or(m.Hint, hint), cmp.Or(m.Snapshot, o.snapshot)
		if m.Note != "" {
			o.said = append(o.said, m.Text())
		}
	}
	if failed == nil {
		return o, nil
	}
	o.code = fault.Code(cmd.ProcessState.ExitCode())
	failure := fault.New(o.code, "%s", cmp.Or(strings.Join(o.said, "\n"), failed.Error()))
	failure.Next = hint
	return o, failure
}

func (o outcome) answer(w http.ResponseWriter, c command, err error) error {
	isJSON := slices.Contains(c.argv, "--json")
	if info, _ := o.stdout.Stat(); err == nil && (c.method == http.MethodGet || isJSON && info.Size() > 0) {
		if w.Header().Set("Content-Type", "text/plain; charset=utf-8"); isJSON {
			w.Header().Set("Content-Type", jsonType)
		}
		if o.snapshot != "" {
			w.Header().Set("FL-Snapshot", o.snapshot)
		}
		_, _ = io.Copy(w, o.stdout)
		return nil
	}
	output, _ := io.ReadAll(o.stdout)
	if err == nil {
		return ok(w, object{"messages": append([]string{}, o.said...), "output": strings.TrimSpace(string(output))})
	}
	failure := *describe(err)
	if failure.Code = o.code; isJSON && json.Valid(output) {
		failure.Result = output
	}
	return &failure
}

func (s *server) listFleet(w http.ResponseWriter, r *http.Request) error {
	v, err := s.view(r.Context())
	if err != nil {
		return err
	}
	s.fleet.Count(r.Context(), v.tasks)
	return ok(w, fleet.Rows(v.tasks))
}

func (s *server) listAgents(w http.ResponseWriter, r *http.Request) error {
	place, _ := fleet.At(r.Context(), s.fleet.Store, cmp.Or(r.URL.Query().Get("repo"), "/")).Place() // outside one there are the other settings
	settings, err := s.fleet.Config(r.Context(), place.Repo)
	if err != nil {
		return err
	}
	return ok(w, agent.Installed(settings))
}
