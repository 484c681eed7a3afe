package state

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"fl/lib/fsutil"
	"fl/lib/proc"
)

// State is what an agent is doing.
type State string

// The states.
const (
	Waiting  State = "waiting"
	Failed   State = "failed"
	Done     State = "done"
	Paused   State = "paused"
	Working  State = "working"
	Starting State = "starting"
	Idle     State = "idle"
	Dormant  State = "dormant"
)

// Merged is shown in place of a state for a task that has been merged and removed. No agent is ever in it.
const Merged State = "merged"

// States lists the states, most urgent first.
var States = []State{Waiting, Failed, Done, Paused, Working, Starting, Idle, Dormant}

// Busy reports whether a turn is under way, or about to be.
func (s State) Busy() bool { return s == Starting || s == Working || s == Waiting }

// Status is an agent's state, and what is known of its conversation.
type Status struct {
	State        State        `json:"state"`
	Message      string       `json:"message,omitempty"`
	QuestionID   string       `json:"question,omitempty"` // see Store.Question
	Since        time.Time    `json:"since"`
	ResumesAt    time.Time    `json:"resumes_at,omitzero"` // when the usage limit that has paused it resets, if that is known
	Process      proc.ID      `json:"process,omitzero"`
	ExitCode     *int         `json:"exit_code,omitempty"`
	Background   int          `json:"background,omitempty"` // shells and subagents that outlast the turn
	Subagents    int          `json:"subagents,omitempty"`
	Actions      int          `json:"actions,omitempty"`  // grows when the agent may have changed files
	Finishes     int          `json:"finishes,omitempty"` // counts the turns that this launch has finished
	TurnEnded    time.Time    `json:"turn_ended,omitzero"`
	WasRunning   bool         `json:"was_running,omitempty"` // it was ended by a shutdown or a crash, not by the user
	Was          State        `json:"was,omitempty"`         // its state until then
	Automated    bool         `json:"automated,omitempty"`   // the automation API started it
	ByHand       bool         `json:"by_hand,omitempty"`     // the user started it, and its hooks write this
	Tab          string       `json:"tab,omitempty"`         // the terminal tab that they started it in, if any
	Client       proc.ID      `json:"client,omitzero"`       // the program that they were using, if the agent ran in a shared server
	LastTurn     Turn         `json:"last_turn"`
	Prompted     bool         `json:"prompted,omitempty"` // the first prompt has reached the agent
	Conversation Conversation `json:"conversation,omitzero"`
	Usage        Usage        `json:"usage,omitzero"` // over all of the task's conversations
	Windows      Windows      `json:"windows,omitzero"`
	Asleep       bool         `json:"asleep,omitempty"`      // its holder has ended Process, and starts another when that is needed
	StaysAwake   string       `json:"stays_awake,omitempty"` // why, though it has been idle for long enough
	Held         bool         `json:"-"`                     // a holder is running
}

// Conversation is an agent's conversation, and what has been read from its transcript.
type Conversation struct {
	ID         string `json:"id,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	Title      string `json:"title,omitempty"`
	Named      bool   `json:"named,omitempty"` // the user chose the title
	Tokens     int    `json:"tokens,omitempty"`
	Read       int64  `json:"read,omitempty"`       // how much of the transcript these account for
	IndexRead  int64  `json:"index_read,omitempty"` // likewise for a file of titles that conversations share
}

// The live folder has a file for everything that may need attention, and for nothing else, so that it
// alone need be watched and a shell prompt need not read the records:
//
//	ID.json      the status, while a holder runs
//	ID.STATE     an empty mark: the state of a task with no holder, such as done until the user looks
//	ID.now-STATE an empty mark: the state has changed, and the disk was too full to say so in ID.json
//	ID.claim     the process that is starting or merging the task

// LiveDir returns the live folder.
func (s Store) LiveDir() string { return filepath.Join(s.Dir, "live") }

func (s Store) liveFile(id, kind string) string { return s.LiveDir() + "/" + id + "." + kind }

// Live is one reading of the live folder.
type Live struct {
	store Store
	files map[string][]string
}

// Live reads the live folder.
func (s Store) Live() Live {
	names, _ := fsutil.List(s.LiveDir()) // a status read says more than this error could
	live := Live{s, make(map[string][]string, len(names))}
	for _, name := range names {
		if id, kind, _ := strings.Cut(name, "."); id != "" {
			live.files[id] = append(live.files[id], kind)
		}
	}
	return live
}

// IDs returns the tasks that have anything in the live folder.
func (l Live) IDs() []string { return slices.Collect(maps.Keys(l.files)) }

// Post replaces a file in a folder that is watched. It is written elsewhere, so that each watcher is woken only once.
func (s Store) Post(path string, v any) error {
	content, _ := json.Marshal(v) // it has only plain fields
	return fsutil.ReplaceFrom(filepath.Join(s.Dir, "drafts"), path, content)
}

// Status returns a task's status now.
func (s Store) Status(id string) Status { return s.Live().Status(id) }

// Status returns a task's status. A task that never ran is dormant, with no time.
func (l Live) Status(id string) Status {
	var running bool
	var mark, unsaved State
	for _, kind := range l.files[id] {
		switch {
		case kind == "json":
			running = true
		case strings.HasPrefix(kind, unsavedMark):
			unsaved = State(strings.TrimPrefix(kind, unsavedMark))
		case kind != "claim":
			mark = State(kind)
		}
	}
	if running {
		return l.store.afterLooking(id, l.store.liveStatus(id, unsaved))
	}
	return l.store.afterLooking(id, l.store.finalStatus(id, mark))
}

// liveStatus reads the status that a holder has published.
func (s Store) liveStatus(id string, unsaved State) Status {
	held := s.Holder(id) != 0 // first, since a holder that exits in good order drops its file before its lock
	var status Status
	if !fsutil.ReadJSON(s.liveFile(id, "json"), &status) {
		if !fsutil.Exists(s.liveFile(id, "json")) {
			return s.Status(id) // it has just ended
		}
		status = s.finalStatus(id, Working) // a power cut has emptied the file, perhaps in mid-turn
	}
	if unsaved != "" {
		status.LastTurn = status.LastTurn.After(status.State, unsaved)
		status.State, status.Message = unsaved, ""
	}
	return status.orphanedUnless(held || s.Holder(id) != 0)
}

// finalStatus reads the status that a task's last launch ended in.
func (s Store) finalStatus(id string, mark State) Status {
	status := Status{State: Dormant}
	fsutil.ReadJSON(s.TaskFile(id, "status.json"), &status)
	status.Process = proc.ID{}
	if mark != "" {
		status.State = mark
	} else if status.State != Failed {
		status.State, status.Message = Dormant, ""
	}
	return status
}

// orphanedUnless corrects a status whose holder was killed, or lost to a reboot.
func (s Status) orphanedUnless(held bool) Status {
	switch s.Held = held; {
	case held, s.ByHand && s.Process.Alive():
	case s.Process.Alive():
		s.State, s.Message = Working, "running without its terminal"
		s.Asleep = false // its holder was waking it
	default:
		return s.WithoutAgent()
	}
	return s
}

// WithoutAgent returns what is left of a status once its agent has gone without a word.
func (s Status) WithoutAgent() Status {
	left := Status{
		State:        Dormant,
		Since:        s.Since,
		LastTurn:     s.CutShort(false),
		WasRunning:   !s.ByHand,
		Prompted:     s.Prompted,
		Conversation: s.Conversation,
		Usage:        s.Usage,
		Windows:      s.Windows,
	}
	if left.WasRunning {
		left.Was = s.State
	}
	return left
}

// Counts returns how many agents are waiting, done, working and so on, leaving out dormant ones.
func (l Live) Counts() map[State]int {
	counts := map[State]int{}
	for id, kinds := range l.files {
		if len(kinds) == 1 && slices.Contains(States, State(kinds[0])) {
			counts[State(kinds[0])]++
		} else if state := l.Status(id).State; state != Dormant {
			counts[state]++
		}
	}
	return counts
}

// Publish saves the status of a running agent. Only its holder may.
func (s Store) Publish(id string, status Status) error {
	return s.Post(s.liveFile(id, "json"), status)
}

const unsavedMark = "now-"

// MarkUnsaved tells readers a state that could not be published, or with none that all has been.
// The mark is an empty file, for which even a full disk has room.
func (s Store) MarkUnsaved(id string, now State) {
	if now != "" {
		_ = os.WriteFile(s.liveFile(id, unsavedMark+string(now)), nil, 0o600) // the holder tries again
	}
	for _, other := range States {
		if other != now {
			_ = os.Remove(s.liveFile(id, unsavedMark+string(other))) // at most one exists
		}
	}
}

// SaveFinalStatus saves the status of a task whose agent has ended.
func (s Store) SaveFinalStatus(id string, status Status) error {
	err := fsutil.WriteJSON(s.TaskFile(id, "status.json"), status)
	if err != nil {
		return err // the live file stays, and with it the conversation's id
	}
	if status.State != Dormant && status.State != Idle {
		err = fsutil.Replace(s.liveFile(id, string(status.State)), nil)
	}
	s.Unmark(id, status.State)
	return errors.Join(err, removeIfThere(s.liveFile(id, "json")))
}

// Unmark drops a task's marks, other than keep.
func (s Store) Unmark(id string, keep State) {
	s.MarkUnsaved(id, "")
	for _, state := range States {
		if state != keep {
			_ = os.Remove(s.liveFile(id, string(state))) // at most one exists
		}
	}
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Hold makes this process the task's holder for as long as the file stays open, or reports that it has one.
// The lock is a POSIX one because a reader can test that without taking it.
func (s Store) Hold(id string) (lock *os.File, taken bool, err error) {
	if err := os.MkdirAll(s.TaskFile(id, ""), 0o700); err != nil {
		return nil, false, err
	}
	if lock, err = os.OpenFile(s.TaskFile(id, "holder.lock"), os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, false, err
	}
	err = syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return nil, true, lock.Close()
	}
	return lock, false, err
}

// Holder returns the pid of the task's holder: 0 if it has none, and -1 if that cannot be told.
// The holder itself must not ask, since closing the file would drop its lock.
func (s Store) Holder(id string) int {
	fd, err := syscall.Open(s.TaskFile(id, "holder.lock"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return 0
	} else if err != nil {
		return -1
	}
	defer syscall.Close(fd)
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	switch err := syscall.FcntlFlock(uintptr(fd), syscall.F_GETLK, &lock); {
	case err == nil && lock.Type == syscall.F_UNLCK:
		return 0
	case err != nil || lock.Pid <= 0:
		return -1
	}
	return int(lock.Pid)
}

// EverHeld reports whether the task has ever had a holder.
func (s Store) EverHeld(id string) bool { return fsutil.Exists(s.TaskFile(id, "holder.lock")) }

// Purpose is why a task is claimed.
type Purpose string

// The purposes.
const (
	ToStart Purpose = "start"
	ToMerge Purpose = "merge"
	ToSync  Purpose = "sync"
)

type claim struct {
	Purpose Purpose `json:"purpose"`
	Process proc.ID `json:"process"`
}

// Claim tells other commands that this process is busy with a task, until it calls release or dies.
func (s Store) Claim(id string, purpose Purpose) (release func(), err error) {
	return func() { s.Unclaim(id) }, s.Post(s.liveFile(id, "claim"), claim{purpose, proc.Identify(os.Getpid())})
}

// Unclaim drops a task's claim.
func (s Store) Unclaim(id string) { _ = os.Remove(s.liveFile(id, "claim")) }

// Claimed returns why a running process has claimed the task, or "".
func (l Live) Claimed(id string) Purpose {
	for _, kind := range l.files[id] {
		if c := (claim{}); kind == "claim" && fsutil.ReadJSON(l.store.liveFile(id, kind), &c) && c.Process.Alive() {
			return c.Purpose
		}
	}
	return ""
}

// Abandoned reports whether a holder died without settling its task's status.
func (s Store) Abandoned(id string) bool {
	return fsutil.Exists(s.liveFile(id, "json")) && s.Holder(id) == 0
}
