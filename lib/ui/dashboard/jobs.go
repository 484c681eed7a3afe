package dashboard

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// job is a command of fl's that runs in the background. It goes on if the dashboard is closed.
type job struct {
	doing, done string // what to say meanwhile, and at the end if the command says nothing
	stdin       string
	cancellable bool
	then        func()             // runs under the lock, if it succeeds
	failed      func(exitCode int) // runs under the lock, if it fails
	cmd         *exec.Cmd
}

func (j *job) cancel() { _ = j.cmd.Process.Signal(os.Interrupt) } // it may have just ended

func (d *dashboard) start(j job, args []string) {
	// A file, since a pipe would break when the dashboard closes.
	said, err := os.CreateTemp(d.dir, "")
	if err == nil {
		j.cmd = d.fleet.Subcommand(os.Environ(), args...)
		j.cmd.Dir, j.cmd.Stdin, j.cmd.Stderr = d.fleet.Dir, strings.NewReader(j.stdin), said
		err = j.cmd.Start()
		_ = said.Close()
	}
	if err != nil {
		d.complain(err.Error())
		return
	}
	d.jobs = append(d.jobs, &j)
	go func() {
		failure := j.cmd.Wait()
		output, _ := os.ReadFile(said.Name())
		_ = os.Remove(said.Name())
		var lines []string
		for line := range strings.Lines(string(output)) {
			lines = append(lines, strings.TrimSpace(strings.TrimPrefix(line, "fl: ")))
		}
		d.locked(func() {
			d.jobs = slices.DeleteFunc(d.jobs, func(other *job) bool { return other == &j })
			nudge(d.recount)
			if failure != nil {
				d.complain(cmp.Or(strings.Join(lines, "; "), failure.Error()))
				if j.failed != nil {
					j.failed(j.cmd.ProcessState.ExitCode())
				}
				return
			}
			d.tell(undoKey(append([]string{j.done}, lines...)[len(lines)]))
			if j.then != nil {
				j.then()
			}
		})
	}()
}

// undoKey puts the dashboard's key in place of the command that ends a message.
func undoKey(message string) string {
	if start, _, found := strings.Cut(message, ": fl undo"); found {
		return start + ": u"
	}
	return message
}
