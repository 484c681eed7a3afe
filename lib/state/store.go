// Package state keeps all that fl records: the tasks, each agent's status, and the event log.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"fl/lib/config"
	"fl/lib/diag"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/proc"
)

// Store is the state folder.
type Store struct{ Dir string }

// Open finds the state folder. It is made when something is first written.
func Open() (Store, error) {
	dir, err := config.Dir("XDG_STATE_HOME", ".local/state")
	return Store{dir}, err
}

// File returns the path of state.json.
func (s Store) File() string { return filepath.Join(s.Dir, "state.json") }

// TaskFile returns the path of one of a task's files, or with no name their folder.
func (s Store) TaskFile(id, name string) string { return filepath.Join(s.Dir, "tasks", id, name) }

// ErrorLog returns the path of the log to which holders and background jobs write their errors.
func (s Store) ErrorLog() string { return filepath.Join(s.Dir, "errors.log") }

// CacheFile returns the path of something that can be worked out again.
func (s Store) CacheFile(name string) string { return filepath.Join(s.Dir, "cache", name) }

// Load reads the records. It takes no lock, since the file is only ever replaced whole.
// A verifier saves its verdict and then exits, so the records are read again once one is found to have ended.
func (s Store) Load() (*Records, error) {
	ended := map[proc.ID]bool{}
	for {
		records, err := s.read()
		if err != nil {
			return nil, err
		}
		if isCurrent := records.markEndedVerifiers(ended); isCurrent {
			return records, nil
		}
	}
}

func (s Store) read() (*Records, error) {
	content, err := os.ReadFile(s.File())
	if errors.Is(err, fs.ErrNotExist) {
		return &Records{Version: Format}, nil
	} else if err != nil {
		return nil, err
	}
	var records Records
	err = json.Unmarshal(content, &records)
	switch {
	case records.Version > Format:
		return nil, fault.New(fault.Failed, "%s has format %d, and this fl reads format %d", s.File(), records.Version, Format).
			Hint("upgrade fl")
	case err == nil && !records.sound():
		err = errors.New("it is not a state file")
		fallthrough
	case err != nil:
		return nil, fault.New(fault.Failed, "%s is %w: %w", s.File(), errDamaged, err).Hint("no work is lost; keep it and make a new one: fl doctor --repair")
	}
	return &records, nil
}

var errDamaged = errors.New("damaged")

func (r *Records) sound() bool {
	for _, t := range r.Tasks {
		if t == nil || t.ID == "" {
			return false
		}
	}
	for _, step := range r.Steps {
		if step == nil || step.ID == "" {
			return false
		}
	}
	return r.Version > 0
}

// Update changes the records under the lock, and saves them durably unless change fails.
func (s Store) Update(ctx context.Context, change func(*Records) error) error {
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	records, err := s.Load()
	if err != nil {
		return err
	}
	if err := change(records); err != nil {
		return err
	}
	return s.save(records)
}

func (s Store) save(records *Records) error {
	content, err := json.Marshal(records)
	if err != nil {
		return err
	}
	return WriteDurably(s.File(), append(content, '\n'))
}

func (s Store) lock(ctx context.Context) (unlock func(), err error) {
	return Lock(ctx, filepath.Join(s.Dir, "state.lock"), time.Minute)
}

// Replace saves rebuilt records if the file is damaged or gone, and otherwise returns none. It keeps a damaged file, and says where.
func (s Store) Replace(ctx context.Context, rebuild func() (*Records, error)) (records *Records, kept string, err error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, "", err
	}
	defer unlock()
	_, err = s.Load()
	damaged := errors.Is(err, errDamaged)
	if !damaged && (err != nil || fsutil.Exists(s.File())) {
		return nil, "", err
	}
	if records, err = rebuild(); err == nil && damaged {
		kept = s.File() + ".damaged-" + time.Now().UTC().Format("20060102-150405.000")
		err = os.Link(s.File(), kept)
	}
	if err != nil {
		return nil, "", err
	}
	return records, kept, s.save(records)
}

// UpdateTask changes one task's record, if it still exists.
func (s Store) UpdateTask(ctx context.Context, id string, change func(*Task)) error {
	return s.Update(ctx, func(r *Records) error {
		if t := r.Task(id); t != nil {
			change(t)
		}
		return nil
	})
}

// SaveStep records a step, or its end if nothing is left of it to undo.
func (s Store) SaveStep(ctx context.Context, step *Step) error {
	return s.Update(ctx, func(r *Records) error {
		r.PutStep(step)
		return nil
	})
}

// WriteDurably replaces a private file whole, and returns once it would survive a power cut.
func WriteDurably(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(dir)); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return folder.Sync()
}

// ErrBusy is in the refusal of a lock that another process holds.
var ErrBusy = errors.New("another fl holds")

// Lock takes an exclusive lock, which the kernel drops if this process dies. It refuses after waiting for limit.
func Lock(ctx context.Context, path string, limit time.Duration) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock, held := flock.New(path), false
	began := time.Now()
	var waiting bool
	proc.Await(ctx, limit, func() bool {
		held, err = lock.TryLock()
		if !held && !waiting {
			diag.Tracef("wait for the lock %s", path)
			waiting = true
		}
		return held || err != nil
	})
	diag.Tracef("lock %s (taken: %t, after %v)", path, held, time.Since(began).Round(time.Millisecond))
	switch {
	case held:
		return func() {
			_ = lock.Close() // the kernel drops it in any case
			diag.Tracef("unlock %s", path)
		}, nil
	case err != nil:
		return nil, fmt.Errorf("lock %s: %w", path, err)
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, fault.New(fault.Refused, "%w %s", ErrBusy, path).Hint("try again when it has finished")
}
