package land

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/agent"
	"fl/lib/excerpt"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/text"
)

// Each run of a check has a log of its own. So a result keeps its log through a later run that is cut short,
// and through a run for another task with the same content.

// newLog returns the path for one run's log, given the stem of the files about a check's inputs.
func newLog(stem string) string {
	return stem + "-" + strings.ToLower(rand.Text()[:8]) + ".log"
}

// savePass records that the inputs have passed, and in which run.
func savePass(stem, log string) error {
	return fsutil.Replace(stem+".passed", []byte(filepath.Base(log)))
}

// findPass returns the log of the run in which the inputs passed, if they have.
func findPass(stem string) (log string, passed bool) {
	name, err := fsutil.Read(stem + ".passed")
	if err != nil {
		return "", false
	}
	if len(name) == 0 { // format 1 had one log for all runs
		return stem + ".log", true
	}
	return filepath.Join(filepath.Dir(stem), string(name)), true
}

// checkRun tells other processes of a check that is under way. It counts only while its process lives.
type checkRun struct {
	Process proc.ID `json:"process"`
	Command string  `json:"command"`
	Log     string  `json:"log"`
}

func checkRunFile(t *fleet.Task) string { return t.Git.Private("checks", t.ID+".running") }

// announceRun makes a check's empty log, and has RunningCheck tell of it until end is called.
func announceRun(t *fleet.Task, check *state.Check) (end func(), err error) {
	if err := fsutil.Replace(check.Log, nil); err != nil {
		return nil, fmt.Errorf("make the check's log: %w", err)
	}
	ours := checkRun{Process: proc.Identify(os.Getpid()), Command: check.Command, Log: check.Log}
	if err := fsutil.WriteJSON(checkRunFile(t), ours); err != nil {
		return nil, fmt.Errorf("record the start of the check: %w", err)
	}
	return func() {
		var latest checkRun
		if fsutil.ReadJSON(checkRunFile(t), &latest) && latest == ours {
			_ = os.Remove(checkRunFile(t)) // it stops counting when this process ends
		}
	}, nil
}

// RunningCheck returns the check that is being run for a task, with "running" as its result, or nil.
func RunningCheck(t *fleet.Task) *state.Check {
	if t.Git == nil {
		return nil
	}
	var run checkRun
	if !fsutil.ReadJSON(checkRunFile(t), &run) || !run.Process.Alive() {
		return nil
	}
	return &state.Check{Result: "running", Command: run.Command, Log: run.Log}
}

// LogPart is the end of a log, as plain text.
type LogPart struct {
	Start   int64  `json:"start"`   // the offset at which Lines begin
	Next    int64  `json:"next"`    // the offset at which they end
	Lines   string `json:"lines"`   // whole lines
	Partial string `json:"partial"` // the last line, if it has not ended
}

// ReadLog returns a log from an offset on. If that is more than 2 MiB, it returns only so much of the end.
func ReadLog(path string, offset int64) (LogPart, error) {
	const most = 2 << 20
	return readLogEnd(path, offset, most)
}

func readLogEnd(path string, offset, most int64) (LogPart, error) {
	log, err := os.Open(path)
	if err != nil {
		return LogPart{}, fmt.Errorf("read the check's log: %w", err)
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil {
		return LogPart{}, fmt.Errorf("read the check's log: %w", err)
	}
	start := max(min(offset, info.Size()), info.Size()-most)
	data := make([]byte, info.Size()-start)
	read, err := log.ReadAt(data, start)
	if err != nil && !errors.Is(err, io.EOF) {
		return LogPart{}, fmt.Errorf("read the check's log: %w", err)
	}
	whole := bytes.LastIndexByte(data[:read], '\n') + 1
	return LogPart{Start: start, Next: start + int64(whole), Lines: plainText(data[:whole]), Partial: plainText(data[whole:read])}, nil
}

func plainText(output []byte) string {
	return text.Plain(strings.ToValidUTF8(string(output), ""))
}

// logFailures returns about n of the lines that matter in a log of any size.
func logFailures(path string, n int) string {
	const most = 16 << 20
	end, err := readLogEnd(path, 0, most)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(excerpt.Failures(end.Lines+end.Partial, n))
}

// shareLog copies the log of a task's last check to where its agent may read it, even from a sandbox, and returns the path.
func shareLog(store state.Store, t *fleet.Task) (string, error) {
	shared := store.TaskFile(t.ID, agent.CheckLogFile)
	log, err := os.Open(t.Check.Log)
	if err != nil {
		return "", fmt.Errorf("read the check's log: %w", err)
	}
	defer log.Close()
	copied, err := os.Create(shared)
	if err != nil {
		return "", fmt.Errorf("copy the check's log: %w", err)
	}
	defer copied.Close()
	if _, err := io.Copy(copied, log); err != nil {
		return "", fmt.Errorf("copy the check's log: %w", err)
	}
	return shared, nil
}
