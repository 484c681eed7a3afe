package dashboard

import (
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// absence is a time in which something else has the terminal.
type absence struct {
	name string        // what to call the program if it fails
	argv []string      // a program for Client to run, if any
	run  func()        // or what this process does, without the lock
	back func() string // if set, runs under the lock afterwards, and returns actions for fzf

	fenced chan struct{} // is closed when fzf reports the fence
}

// leave returns the actions that give the terminal away and take it back.
// fzf keeps the keys that follow this one, and acts on them when it is back. So it is made deaf until the fence.
func (d *dashboard) leave(a *absence) string {
	a.fenced = make(chan struct{})
	d.away = a
	deafen := "hide-input+unbind(" + strings.Join(userKeys(), ",") + ")"
	return "execute(" + awayCommand + ")+" + deafen
}

// suspend stops fl as Ctrl-Z would. fzf's own way would leave the user's terminal raw.
func (d *dashboard) suspend() string {
	return d.leave(&absence{run: stopUntilContinued, back: d.refresh})
}

// stopUntilContinued waits for the signal to take effect, since other threads run on meanwhile.
// If they took the terminal back before the stop, the shell would undo its raw mode.
func stopUntilContinued() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP) // it cannot fail for fl's own process group
	select {
	case <-continued:
	case <-time.After(time.Second): // with no shell to continue fl, the system ignores the stop
	}
}

// goAway is called once fzf has left the screen. It returns the name and argv of the program that Client is to run, if any.
func (d *dashboard) goAway() string {
	var a *absence
	d.locked(func() {
		a = d.away
		d.noteOnScreen("")
		d.relay.release()
	})
	if a == nil {
		return ""
	}
	if a.run != nil {
		a.run()
	}
	if len(a.argv) == 0 {
		return ""
	}
	return a.name + "\x00" + strings.Join(a.argv, "\x00")
}

// comeBack is called just before fzf returns to the screen.
func (d *dashboard) comeBack() {
	if d.away == nil {
		return
	}
	d.keyboard.dropPastes()
	if err := d.relay.take(d.away.fenced); err != nil {
		d.failure = err
		d.away = nil
	}
}

// endAbsence is called when fzf reports the fence. It returns the actions that make fzf hear the user again.
func (d *dashboard) endAbsence() string {
	a := d.away
	if a == nil { // the fence was repeated
		return ""
	}
	d.away = nil
	close(a.fenced)
	actions := "rebind(" + strings.Join(userKeys(), ",") + ")"
	if d.input != nil {
		actions += "+" + d.showInput()
	}
	if a.back == nil {
		return actions
	}
	return joined("+", actions, a.back())
}
