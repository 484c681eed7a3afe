package dashboard

import (
	"cmp"
	"context"
	"fmt"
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
	"fl/lib/spawn"
	"fl/lib/ui"
)

// choose lets the user pick one of some lines, and returns its index.
func choose(prompt string, lines []string) (int, error) {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = fmt.Sprint(i, "\t", line)
	}
	picked, err := runFzf(PreviewCommand, rows, "--prompt="+prompt+" ", "--footer=Enter choose · Esc cancel")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(picked[0])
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
	names := make([]string, len(dirs))
	for i, dir := range dirs {
		names[i] = ui.Home(dir)
	}
	i, err := choose("directory:", names)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.EvalSymlinks(dirs[i])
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
		if offer("new "+kind, kind, spawn.Request{Here: true}); place.Repo != nil {
			offer("new "+kind+" in a worktree", kind, spawn.Request{})
		}
	}
	for _, p := range agent.PastIn(settings, dir) {
		last, _ := p.Kind.Tail(p.Conversation, 1)
		offer(fmt.Sprintf("resume %s  %s  %s", p.Kind.Name, ui.Age(p.When), ui.Text(cmp.Or(p.Title, strings.Join(last, ""), "(empty)"))), p.Kind.Name, spawn.Request{Here: true, Conversation: p.Conversation})
	}
	if i, err = choose("start:", lines); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		if id := requests[i].Conversation.ID; id != "" && t.Status.Conversation.ID == id && !t.Removed {
			return t, nil
		}
	}
	f.Overrides[config.Agent.Name] = kinds[i]
	record, err := spawn.One(ctx, f, requests[i])
	if err != nil {
		return nil, err
	}
	return f.ByID(ctx, record.ID)
}
