package main

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/diag"
	"fl/lib/env"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/hold/screen"
	"fl/lib/notify"
	"fl/lib/run"
	"fl/lib/ui"
)

// atUsersTerminal reports whether fl has a terminal, other than an agent's.
func (a *app) atUsersTerminal() bool { return os.Getenv(env.TaskID) == "" && ui.IsTerminal(a.stderr) }

// present notes that this login is where the user is, for notifications and for the agents' ssh.
// The ids are those of tasks that the user is about to work with.
func (a *app) present(ids ...string) {
	if a.atUsersTerminal() {
		notify.Remember(a.Store, a.stderr)
		run.LendSSHAgent(a.Store, ids...)
	}
}

// describeTerminal describes the user's terminal to an agent that starts detached.
func (a *app) describeTerminal() run.Terminal {
	a.present()
	return run.Terminal{Size: hold.TerminalSize(a.stderr), Colours: a.colours()}
}

// colours returns the terminal's own answer, else what COLORFGBG implies, else the last answer of any terminal.
func (a *app) colours() screen.Colours {
	if colours := a.askColours(); colours.Background != "" {
		return colours
	}
	theme := os.Getenv("COLORFGBG") // "foreground;background", as palette numbers
	if strings.HasSuffix(theme, ";15") || strings.HasSuffix(theme, ";7") {
		return screen.LightColours()
	}
	var last keptColours
	if theme == "" {
		fsutil.ReadJSON(a.coloursFile(), &last)
	}
	return last.Colours
}

func (a *app) coloursFile() string { return a.Store.CacheFile("colours") }

// keptColours is the last answer, for the commands that the dashboard and the tabs run without a terminal.
type keptColours struct {
	screen.Colours
	SilentSession int // the session of a terminal that did not answer, which is not asked again
}

func (a *app) askColours() screen.Colours {
	// Zellij can answer seconds late, which would type the answer at the prompt. A tab may be in it, and fl up has asked already.
	answersLate := os.Getenv("ZELLIJ") != "" || os.Getenv(env.Tab) != ""
	if !a.atUsersTerminal() || answersLate {
		return screen.Colours{}
	}
	var kept keptColours
	fsutil.ReadJSON(a.coloursFile(), &kept)
	session, _ := unix.Getsid(0) // it cannot fail for this process
	if kept.SilentSession == session {
		return screen.Colours{}
	}
	answer, asked := hold.AskColours()
	if !asked {
		return screen.Colours{}
	}
	if answer.Silent {
		kept.SilentSession = session
	}
	if answer.Background != "" {
		kept.Colours = answer.Colours
	}
	if err := fsutil.WriteJSON(a.coloursFile(), kept); err != nil {
		diag.Errorf("keep the terminal's colours: %v", err)
	}
	return answer.Colours
}

// prepareView is what precedes a view from which agents may be started. It opens without a query if it has had a recent answer.
func (a *app) prepareView() {
	a.present()
	if info, err := os.Stat(a.coloursFile()); err != nil || time.Since(info.ModTime()) > time.Hour {
		a.askColours()
	}
}
