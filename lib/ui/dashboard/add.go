package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/lookup"
	"fl/lib/spawn"
	"fl/lib/ui"
)

// numbered returns lines as rows whose ids are their indexes.
func numbered(lines []string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = fmt.Sprint(i, "\t", line)
	}
	return rows
}

// choose lets the user pick one of some lines, and returns its index.
func choose(prompt string, lines []string) (int, error) {
	picked, err := runPicker(numbered(lines), nil, "--prompt="+prompt+" ", "--footer=Enter choose · Esc cancel")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(picked[0])
}

// chooseDirectory lets the user pick one of some directories, or type the path of any other.
// A path that is typed in full wins over the rows that happen to match it, unless the user has gone to one of those.
func chooseDirectory(here string, dirs []string) (string, error) {
	const moved = "moved"
	names := make([]string, len(dirs))
	for i, dir := range dirs {
		names[i] = ui.Home(dir)
	}
	args := []string{
		"--prompt=directory: ", "--footer=Enter choose, or type a path · Esc cancel", "--print-query",
		"--bind=double-click:print(" + moved + ")+accept",
	}
	keys := map[string]string{"tab": "replace-query"}
	for key, action := range rowKeys() {
		if action == "up" || action == "down" {
			keys[key] = "print(" + moved + ")+" + action
		}
	}
	var again []string
	for {
		printed, err := runPicker(numbered(names), keys, slices.Concat(args, again)...)
		if err != nil {
			return "", err
		}
		query, rest := printed[0], printed[1:]
		index, noRow := strconv.Atoi(strings.Join(rest[max(0, len(rest)-1):], ""))
		typed := typedDirectory(here, query)
		looksLikePath := strings.ContainsAny(query, "/~.")
		meansPath := looksLikePath && !slices.Contains(rest, moved)
		typedWins := meansPath && typed != ""
		if noRow == nil && !typedWins {
			return dirs[index], nil
		}
		if typed != "" {
			return typed, nil
		}
		again = []string{"--query=" + query, "--header=" + ui.Text(query) + " is not a directory"}
	}
}

// typedDirectory returns the directory that a path names, or "".
func typedDirectory(here, path string) string {
	path = strings.TrimSpace(path)
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = os.Getenv("HOME") + path[1:]
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(here, path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return ""
	}
	return path
}

// directories returns where an agent might be wanted: here, the repositories that have tasks, and what zoxide knows.
func directories(ctx context.Context, f *fleet.Fleet, tasks []*fleet.Task) (dirs []string) {
	candidates := []string{f.Dir}
	if place, _ := f.Place(); place.Repo != nil {
		candidates = []string{place.Repo.Root, f.Dir}
	}
	for _, t := range tasks {
		candidates = append(candidates, t.Repo)
	}
	limited, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	frequent, _ := exec.CommandContext(limited, "zoxide", "query", "--list").Output() // it need not be installed
	for _, dir := range append(candidates, strings.Split(string(frequent), "\n")...) {
		if fsutil.Exists(dir) && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Add asks for a directory and then what to start there, and returns the task, which may be one that it already had.
func Add(ctx context.Context, f *fleet.Fleet) (*fleet.Task, error) {
	tasks, err := f.Recorded(ctx)
	if err != nil {
		return nil, err
	}
	dirs := directories(ctx, f, tasks)
	dir, err := chooseDirectory(f.Dir, dirs)
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	f = fleet.At(ctx, f.Store, dir)
	place, _ := f.Place() // outside git there is only less to offer
	settings, err := f.Config(ctx, place.Repo)
	if err != nil {
		return nil, err
	}
	var lines, kinds []string
	var requests []spawn.Request
	offer := func(line, kind string, req spawn.Request) {
		lines, kinds, requests = append(lines, line), append(kinds, kind), append(requests, req)
	}
	for _, kind := range agent.Installed(settings) {
		if place.Repo != nil {
			offer("new "+kind+" in a worktree", kind, spawn.Request{})
		}
	}
	for _, kind := range agent.Installed(settings) {
		offer("new "+kind+" right here", kind, spawn.Request{Here: true})
	}
	for _, p := range currentFirst(agent.PastIn(settings, dir), tasks) {
		last, _ := p.Kind.Tail(p.Conversation, 1)
		offer(fmt.Sprintf("resume %s  %s  %s", p.Kind.Name, ui.Age(p.When), ui.Text(cmp.Or(p.Title, strings.Join(last, ""), "(empty)"))), p.Kind.Name, spawn.Request{Here: true, Conversation: p.Conversation})
	}
	i, err := choose("start:", lines)
	if err != nil {
		return nil, err
	}
	if t := taskIn(requests[i].Conversation.ID, tasks); t != nil {
		return t, nil
	}
	f.Overrides[config.Agent.Name] = kinds[i]
	record, err := spawn.One(ctx, f, requests[i])
	if err != nil {
		return nil, err
	}
	return f.ByID(ctx, record.ID)
}

// taskIn returns the task whose current conversation has that id, or nil.
func taskIn(conversation string, tasks []*fleet.Task) *fleet.Task {
	return lookup.First(tasks, func(t *fleet.Task) bool {
		return conversation != "" && t.Status.Conversation.ID == conversation && !t.Removed
	})
}

// currentFirst puts the conversations that tasks are in before the rest.
// Times alone would not: an agent may write to the one that it leaves after it has begun the next.
func currentFirst(past []agent.Past, tasks []*fleet.Task) []agent.Past {
	var current, left []agent.Past
	for _, p := range past {
		if taskIn(p.ID, tasks) != nil {
			current = append(current, p)
		} else {
			left = append(left, p)
		}
	}
	return append(current, left...)
}
