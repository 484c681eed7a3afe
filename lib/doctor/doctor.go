// Package doctor checks what fl depends on, and gives the fix for each finding.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/sys/unix"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/hold"
	"fl/lib/mux"
	"fl/lib/notify"
	"fl/lib/session"
	"fl/lib/state"
	"fl/lib/text"
)

// Level is how much a finding matters.
type Level string

// The levels.
const (
	Fine    Level = "ok"
	Warning Level = "warn"
	Broken  Level = "fail"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Level   Level  `json:"level"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

type examination struct {
	*fleet.Fleet
	repo     *git.Repo
	settings config.Config
	findings []Finding
}

func (e *examination) add(check string, level Level, message, fix string) {
	e.findings = append(e.findings, Finding{check, level, message, fix})
}

// passes records an error, if there is one, with its own hint or else with fix.
func (e *examination) passes(check string, err error, fix string) bool {
	if err != nil {
		e.add(check, Broken, err.Error(), cmp.Or(fault.HintOf(err), fix))
	}
	return err == nil
}

// Examine runs every check. It changes nothing.
func Examine(ctx context.Context, f *fleet.Fleet) []Finding {
	e := &examination{Fleet: f}
	e.git(ctx)
	e.config(ctx)
	e.agents(ctx)
	e.state(ctx)
	e.repairs()
	e.errorLog()
	e.notifications(ctx)
	e.multiplexers(ctx)
	return e.findings
}

func (e *examination) git(ctx context.Context) {
	const fix = "install git 2.38 or later"
	version, err := git.In("/").Output(ctx, "version")
	if !e.passes("git", err, fix) {
		return
	}
	var major, minor int
	if _, _ = fmt.Sscanf(version, "git version %d.%d", &major, &minor); major*1000+minor < 2038 {
		e.add("git", Broken, version+" cannot merge in memory", fix)
		return
	}
	e.add("git", Fine, version, "")
	place, err := e.Place()
	if e.repo = place.Repo; !e.passes("git", err, "fix that, as git says") || e.repo == nil {
		return
	}
	if e.repo.Git().Run(ctx, "var", "GIT_COMMITTER_IDENT") != nil {
		e.add("git", Broken, "git does not know who you are, so a merge cannot commit", "git config --global user.name NAME; git config --global user.email ADDRESS")
	}
}

func (e *examination) config(ctx context.Context) {
	before := len(e.findings)
	path, _ := config.Path()
	var err error
	e.settings, err = e.Config(ctx, e.repo)
	e.passes("settings", err, "check that you can read "+path)
	for _, name := range slices.Sorted(maps.Keys(e.settings.Git)) {
		if own, ok := strings.CutPrefix(name, "fl."); ok {
			e.passes("settings", config.Known("git config "+name, own), "")
		}
	}
	for _, s := range config.All {
		if s.Value == "" {
			_, err := e.settings.On(s)
			e.passes("settings", err, "")
		}
	}
	_, err = hold.ParseDetachKey(e.settings.Get(config.DetachKey))
	e.passes("settings", err, "")
	_, err = e.settings.Duration(config.IdleStop)
	e.passes("settings", err, "")
	_, err = e.settings.Count(config.SmartZone)
	e.passes("settings", err, "")
	if target := e.settings.Get(config.Target); target != "" && e.repo != nil {
		isOfRemote := e.repo.LocalBranch(ctx, target) != target // a spawn makes its local branch
		if refs, err := e.repo.Refs(ctx); err == nil && refs.Tips[target] == "" && !isOfRemote {
			e.add("settings", Broken, "the target setting names "+target+", which is no branch here", "git config fl.target BRANCH")
		}
	}
	if len(e.findings) == before {
		e.add("settings", Fine, "read from flags, FL_*, git config fl.* and "+path, "")
	}
}

func (e *examination) agents(ctx context.Context) {
	if name := e.settings.Get(config.Agent); name != "" {
		_, err := agent.Choose(e.settings, name)
		e.passes("agents", err, "")
	} else if _, err := agent.Choose(e.settings, ""); err != nil {
		e.add("agents", Warning, err.Error(), fault.HintOf(err))
	}
	for _, kind := range agent.Kinds(e.settings) {
		path, err := kind.Executable()
		if _, declared := e.settings.Agents[kind.Name]; declared && err != nil {
			e.add("agents", Warning, err.Error(), fault.HintOf(err))
		}
		if err != nil || kind.Name == agent.Shell {
			continue
		}
		if !kind.Reports() {
			e.add("agents", Fine, kind.Name+" at "+path, "")
			continue
		}
		if e.agentRuns(ctx, kind, path) {
			e.trust(kind)
		}
	}
}

// agentRuns asks an agent for its version, and reports whether its program is sound as far as that shows.
func (e *examination) agentRuns(ctx context.Context, kind agent.Kind, path string) bool {
	const limit = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, slices.Concat(kind.Command[1:], []string{"--version"})...)
	cmd.WaitDelay = time.Second // a launcher's child may keep the pipe open
	version, err := cmd.Output()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		e.add("agents", Fine, fmt.Sprintf("%s at %s: %s", kind.Name, path, text.Headline(string(version), 60)), "")
	case ctx.Err() != nil:
		e.add("agents", Warning, fmt.Sprintf("%s --version did not answer within %v", path, limit), "try again when the machine is less busy")
	default:
		e.add("agents", Broken, fmt.Sprintf("%s --version: %v", path, err), "install "+kind.Name+" again")
		return false
	}
	return true
}

func (e *examination) trust(kind agent.Kind) {
	if e.repo == nil || !kind.AsksAboutTrust() {
		return
	}
	untrusted := kind.Name + " does not trust this repository yet, so "
	runOnce := "run " + kind.Name + " once in " + e.repo.Root
	switch {
	case kind.Trusts(e.repo.Root):
		e.add("trust", Fine, kind.Name+" trusts this repository, and so its worktrees", "")
	case kind.TrustsByPath():
		e.add("trust", Warning, untrusted+"each of its tasks will wait at a dialog", runOnce)
	default:
		e.add("trust", Warning, untrusted+"its first task will wait at a dialog", runOnce+", or answer with fl attach")
	}
}

func (e *examination) state(ctx context.Context) {
	dir := e.Store.Dir
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); !errors.Is(err, os.ErrNotExist) && err != nil {
		e.add("state", Broken, dir+": "+err.Error(), "make it a folder of yours, or set XDG_STATE_HOME")
		return
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 {
		e.add("state", Warning, "other users can look into "+dir, "chmod 700 "+dir)
	}
	tasks, err := e.List(ctx, true)
	if !e.passes("state", err, "check that you can read "+dir) {
		return
	}
	e.add("state", Fine, fmt.Sprintf("tasks: %d, in %s", len(tasks), dir), "")
	for _, t := range tasks {
		if err := t.CheckPresent(); err != nil && !t.Removed {
			e.add("state", Warning, err.Error(), fault.HintOf(err))
		} else if !t.Status.Held && !t.Status.ByHand && t.Status.Process.PID != 0 {
			e.add("state", Warning, t.Ref+" has lost its terminal", "fl resume "+t.Ref)
		}
	}
}

// repairs names the operations that were cut short, and that could not be put right.
func (e *examination) repairs() {
	for _, intent := range e.Store.Interrupted() {
		if intent.Failure.Tries > 0 {
			e.add("repair", Broken, fmt.Sprintf("the %s that was cut short is not yet repaired: %s", intent.Op, text.Headline(intent.Failure.Error, 300)),
				"remove the cause, and the next command tries again; to give up, delete "+intent.Path())
		}
		intent.End(false)
	}
}

func (e *examination) errorLog() {
	const recent = 7 * 24 * time.Hour
	path := e.Store.ErrorLog()
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 || time.Since(info.ModTime()) > recent {
		e.add("log", Fine, "holders and background jobs have lately written no error to "+path, "")
		return
	}
	when := info.ModTime().UTC().Format(time.RFC3339)
	e.add("log", Warning, "a holder or a background job failed at "+when, "read its last entries: less +G "+shellescape.Quote(path))
}

func (e *examination) notifications(ctx context.Context) {
	const check = "notify"
	ways, err := notify.WaysOf(e.settings)
	if !e.passes(check, err, "") {
		return
	}
	const otherwise = ", or set notify to terminal, or set notify-cmd"
	switch _, err := exec.LookPath(notify.DesktopProgram()); {
	case !ways.Desktop:
		e.add(check, Fine, "desktop notifications are off", "")
	case err != nil:
		e.add(check, Warning, "desktop notifications need "+notify.DesktopProgram(), "install it (on Debian, libnotify-bin)"+otherwise)
	case runtime.GOOS == "linux" && os.Getenv("DBUS_SESSION_BUS_ADDRESS")+os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "":
		e.add(check, Warning, "there is no desktop session to notify", "start agents from your desktop"+otherwise)
	default:
		e.add(check, Fine, "on the desktop; try it: fl notify hello", "")
	}
	var failure state.Event
	_ = e.Store.Events(ctx, "", false, func(event state.Event) error { // the state check has spoken for the folder
		if event.Type == "notify-failed" && time.Since(event.Time) < 24*time.Hour {
			failure = event
		}
		return nil
	})
	if failure.Message != "" {
		e.add(check, Warning, "a notification failed today: "+failure.Message, "fix that, and try it: fl notify hello")
	}
}

func (e *examination) multiplexers(ctx context.Context) {
	const check = "mux"
	if _, err := session.Choice(ctx, e.Fleet); fault.CodeOf(err) == fault.Usage {
		e.passes(check, err, "")
	}
	for _, m := range []struct {
		program      string
		major, minor int
	}{{"zellij", 0, 43}, {"tmux", 3, 3}} {
		version, err := mux.Version(ctx, m.program)
		var major, minor int
		numbers, _ := fmt.Sscanf(strings.TrimLeft(version, "abcdefghijklmnopqrstuvwxyz -"), "%d.%d", &major, &minor)
		switch fix := fmt.Sprintf("install %s %d.%d or later", m.program, m.major, m.minor); {
		case errors.Is(err, exec.ErrNotFound):
			e.add(check, Fine, m.program+" is not installed, and is not needed", "")
		case err != nil:
			e.add(check, Warning, err.Error(), fix)
		case numbers == 2 && major*1000+minor < m.major*1000+m.minor:
			e.add(check, Warning, version+" is too old for tabs and the sidebar", fix)
		default:
			e.add(check, Fine, version, "")
		}
	}
	if m := mux.Current("auto"); m != nil {
		if problem, fix := m.Examine(ctx); problem != "" {
			e.add(check, Warning, problem, fix)
		}
	}
}
