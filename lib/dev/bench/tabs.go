package main

import (
	"io"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const tabCount = 20

// up attaches to fl's own session. It returns the world as it is inside, given the variables that mark that, with a tab for each agent.
func (w *world) up(mux string, marks func() []string) (inside *world, leave func()) {
	w.adopt(tabCount)
	t := w.open("fl", "up", "--mux", mux)
	t.until("Alt+")
	go func() { _, _ = io.Copy(io.Discard, t) }()
	inside = w.with(marks()...)
	for _, dir := range w.worktrees()[:tabCount] {
		inside.do("fl", "focus", filepath.Base(dir))
	}
	return inside, t.close
}

// switching returns how long fl takes to go to a tab, and how long the multiplexer's own command does.
func (w *world) switching(command func(tab int) []string) (ours, plain time.Duration) {
	var a, b []time.Duration
	for i := range 2 * tabCount {
		time.Sleep(200 * time.Millisecond) // for the sidebars to finish with the last
		a = append(a, w.running("fl", "focus", filepath.Base(w.worktrees()[i%tabCount]))())
		time.Sleep(200 * time.Millisecond)
		b = append(b, w.running(command((i+7)%tabCount)...)())
	}
	return median(a), median(b)
}

func tabs(outside *world) {
	w, leave := outside.up("tmux", func() []string {
		return []string{"TMUX=" + outside.do("tmux", "-L", "fl", "display", "-p", "#{socket_path},#{pid},0")}
	})
	defer leave()
	windows := strings.Fields(w.do("tmux", "list-windows", "-F", "#{window_id}"))
	ours, plain := w.switching(func(tab int) []string { return []string{"tmux", "select-window", "-t", windows[tab]} })
	gauge("focus, added to tmux select-window", milliseconds(ours-plain), "ms", 10)
	if runtime.GOOS == "linux" {
		var pids []int
		for _, field := range strings.Fields(w.do("tmux", "list-panes", "-a", "-F", "#{pane_pid}")) {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
		for _, dir := range w.worktrees()[:tabCount] {
			pids = append(pids, w.holderOf(filepath.Base(dir)))
		}
		gauge("20 tabs with sidebars and agents, CPU", idleShare(20*time.Second, pids...), "%", 1)
	}
}

func zellijTabs(outside *world) {
	if outside.lacks("zellij") {
		return
	}
	w, leave := outside.with("ZELLIJ_SOCKET_DIR="+outside.dir).up("zellij", func() []string { return []string{"ZELLIJ=0", "ZELLIJ_SESSION_NAME=fl"} })
	defer leave()
	ours, plain := w.switching(func(tab int) []string { return []string{"zellij", "action", "go-to-tab", strconv.Itoa(tab + 1)} })
	report("focus / zellij action go-to-tab", ours, plain, 1.5)
}
