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
}

// leave returns the actions that give the terminal away and take it back.
func (d *dashboard) leave(a *absence) string {
	d.away = a
	return "execute(" + awayCommand + ")+transform(" + backCommand + ")"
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

func (d *dashboard) comeBack() string {
	a := d.away
	d.away = nil
	fence := d.keyboard.markStale()
	if err := d.relay.take(fence); err != nil {
		d.failure = err
	}
	if a == nil || a.back == nil {
		return ""
	}
	return a.back()
}
