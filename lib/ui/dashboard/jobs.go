package dashboard

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/message"
)

// undoKey stands in for the command that takes an action back.
const undoKey = "u"

// job is a command of fl's that runs in the background. It goes on if the dashboard is closed.
type job struct {
	doing, done string // what to say meanwhile, and at the end if the command says nothing
	stdin       string
	cancellable bool
	checks      bool                                 // it may run a check, whose output the preview then follows
	then        func()                               // runs under the lock, if it succeeds
	failed      func(code fault.Code, reason string) // runs under the lock, if it fails
	cmd         *exec.Cmd
}

func (j *job) cancel() { _ = j.cmd.Process.Signal(os.Interrupt) } // it may have just ended

func (d *dashboard) start(j job, args []string) {
	stderr, err := os.CreateTemp(d.dir, "") // a pipe would break when the dashboard closes
	if err != nil {
		d.complain(fmt.Sprint("make a file for the command's messages: ", err))
		return
	}
	defer stderr.Close()
	j.cmd = d.fleet.Subcommand(os.Environ(), append([]string{message.Option}, args...)...)
	j.cmd.Dir = d.fleet.Dir
	j.cmd.Stdin = strings.NewReader(j.stdin)
	j.cmd.Stderr = stderr
	if err := j.cmd.Start(); err != nil {
		d.complain(fmt.Sprint("start the command: ", err))
		return
	}
	d.jobs = append(d.jobs, &j)
	go func() {
		failure := j.cmd.Wait()
		said, _ := os.ReadFile(stderr.Name()) // it is gone if the dashboard has closed
		_ = os.Remove(stderr.Name())
		d.locked(func() { d.finish(&j, message.Parse(said), failure) })
	}()
}

// finish shows how a job has ended.
func (d *dashboard) finish(j *job, messages []message.Message, failure error) {
	d.jobs = slices.DeleteFunc(d.jobs, func(other *job) bool { return other == j })
	nudge(d.recount)
	if j.checks {
		d.version++
	}
	lines := noticeLines(messages)
	if failure == nil {
		d.tell(j.done)
		if len(lines) > 0 {
			d.tell(lines[len(lines)-1])
		}
		if j.then != nil {
			j.then()
		}
		return
	}
	if len(lines) == 0 {
		lines = []string{failure.Error()}
	}
	d.complain(strings.Join(lines, "; "))
	if j.failed == nil {
		return
	}
	reason := lines[0]
	if i := slices.IndexFunc(messages, func(m message.Message) bool { return m.Failed }); i >= 0 {
		reason, _, _ = strings.Cut(messages[i].Note, "\n")
	}
	j.failed(fault.Code(j.cmd.ProcessState.ExitCode()), reason)
}

// noticeLines returns the lines that a user of the dashboard is to read.
func noticeLines(messages []message.Message) (lines []string) {
	for _, m := range messages {
		if m.Undo != "" {
			m.Undo = undoKey
		}
		for line := range strings.Lines(m.Text()) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
