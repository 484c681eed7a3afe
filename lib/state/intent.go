package state

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fl/lib/fsutil"
)

// Intent is an operation that is under way. Its file is locked for as long as its process is at it,
// so one that can be locked was cut short.
type Intent struct {
	Op    string            `json:"op"`
	PID   int               `json:"pid"`
	Time  time.Time         `json:"time"`
	Steps []*Step           `json:"steps,omitempty"`
	Tasks map[string]string `json:"tasks,omitempty"` // for a spawn, the commit that each starts at, by id

	Failure Failure `json:"-"`

	file *os.File
	path string
}

func (s Store) intentDir() string { return filepath.Join(s.Dir, "intents") }

// Failure is what has come of the tries at putting an operation right. It is kept in a file of its own, so that a
// failed write cannot spoil the intent.
type Failure struct {
	Tries int       `json:"tries"`
	Last  time.Time `json:"last"`
	Error string    `json:"error"`
}

func (i *Intent) failureFile() string {
	return filepath.Join(filepath.Dir(i.path), "../repairs", filepath.Base(i.path))
}

// Path returns the intent's file.
func (i *Intent) Path() string { return i.path }

// Fail leaves the intent for another try.
func (i *Intent) Fail(err error) {
	_ = fsutil.WriteJSON(i.failureFile(), Failure{i.Failure.Tries + 1, time.Now(), err.Error()}) // without it the next try only comes sooner
	i.End(false)
}

// Intend notes that an operation is about to change things.
func (s Store) Intend(intent Intent) (*Intent, error) {
	intent.PID, intent.Time, intent.path = os.Getpid(), time.Now(), filepath.Join(s.intentDir(), NewID())
	err := os.MkdirAll(s.intentDir(), 0o700)
	if err == nil {
		intent.file, err = os.CreateTemp(s.Dir, ".new")
	}
	if err != nil {
		return nil, err
	}
	if err = errors.Join(syscall.Flock(int(intent.file.Fd()), syscall.LOCK_EX), json.NewEncoder(intent.file).Encode(intent)); err == nil {
		err = os.Rename(intent.file.Name(), intent.path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(intent.file.Name()), intent.file.Close())
	}
	return &intent, nil
}

// End drops the intent or, if it is unfinished, leaves it to the next command.
func (i *Intent) End(finished bool) {
	if finished {
		_ = os.Remove(i.path) // seeing to it again does no harm
		if i.Failure.Tries > 0 {
			_ = os.Remove(i.failureFile())
		}
	}
	_ = i.file.Close()
}

// Interrupted returns the operations that were cut short. Each is the caller's until it ends it.
func (s Store) Interrupted() (intents []*Intent) {
	names, _ := fsutil.List(s.intentDir())
	for _, name := range names {
		i := &Intent{path: filepath.Join(s.intentDir(), name)}
		var err error
		if i.file, err = os.Open(i.path); err != nil {
			continue
		}
		if syscall.Flock(int(i.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil || !fsutil.Exists(i.path) {
			i.End(false)
		} else if content, _ := io.ReadAll(i.file); json.Unmarshal(content, i) != nil { // as after a power cut
			i.End(true)
		} else {
			fsutil.ReadJSON(i.failureFile(), &i.Failure)
			intents = append(intents, i)
		}
	}
	return intents
}
