package dashboard

import (
	"strings"
	"syscall"
)

// absence is a time in which something else has the terminal.
type absence struct {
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
	return "execute(" + awayCommand + ")+" + deafen + "+transform(" + backCommand + ")"
}

// handOver gives the terminal to a program until it ends.
func (d *dashboard) handOver(argv ...string) string { return d.leave(&absence{argv: argv}) }

// suspend stops fl as Ctrl-Z would. fzf's own way would leave the user's terminal raw.
func (d *dashboard) suspend() string {
	return d.leave(&absence{run: func() {
		_ = syscall.Kill(0, syscall.SIGTSTP) // it cannot fail for fl's own process group
	}})
}

// goAway is called once fzf has left the screen. It returns the program that Client is to run, if any.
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
	return strings.Join(a.argv, "\x00")
}

// comeBack is called once fzf has the screen again.
func (d *dashboard) comeBack() string {
	if d.away == nil {
		return ""
	}
	d.keyboard.dropPastes()
	if err := d.relay.take(d.away.fenced); err != nil {
		d.failure = err
		return "abort"
	}
	return ""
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
