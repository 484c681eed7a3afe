package state

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"fl/lib/diag"

	"github.com/fsnotify/fsnotify"
)

// Event is one line of the history.
type Event struct {
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Repo    string    `json:"repo"`
	State   State     `json:"state"`
	Message string    `json:"message"`

	Reply     string `json:"reply,omitempty"` // for the end of a turn
	ReplyLine string `json:"reply_line,omitempty"`

	Landing *Landing `json:"-"` // in the log, the move of the target that a merge made or an undo took back
	Record  *Task    `json:"-"` // in the log, for all but changes of state: a lost state file is rebuilt from it
}

// logged is an event as the log has it.
type logged struct {
	Event
	Record  *Task    `json:"record,omitempty"`
	Landing *Landing `json:"landing,omitempty"`
}

// EventTypes lists the types of event.
var EventTypes = []string{
	"spawn", "resume", "state", "stop", "notify", "notify-failed", "checkpoint-failed",
	"check", "verify", "approve", "sync", "pr", "merge", "merge-failed", "rewind", "rm", "undo",
}

// maxLog is the size at which the log becomes the one older log that is kept.
const maxLog = 2 << 20

func (s Store) logFile() string    { return filepath.Join(s.Dir, "events.jsonl") }
func (s Store) oldLogFile() string { return filepath.Join(s.Dir, "events.1.jsonl") }

// NewEvent describes something that has just happened to a task.
func NewEvent(t *Task, kind string, state State, message string) Event {
	const maxMessage = 2000
	if runes := []rune(message); len(runes) > maxMessage {
		message = string(runes[:maxMessage]) + "…"
	}
	event := Event{
		Time: time.Now().UTC().Truncate(time.Second), Type: kind,
		ID: t.ID, Name: t.Name, Repo: t.Repo, State: state, Message: message,
	}
	if kind != "state" && t.Path != "" {
		record := *t
		record.Error, record.Approved, record.Check, event.Record = "", nil, nil, &record
	}
	return event
}

// Log appends to the history. What happened has happened, so a failure to note it is only logged.
func (s Store) Log(event Event) {
	if err := s.appendEvent(event); err != nil {
		diag.Errorf("add a %s event to the history: %v", event.Type, err)
	}
}

func (s Store) appendEvent(event Event) error {
	line, _ := json.Marshal(logged{Event: event, Record: event.Record, Landing: event.Landing}) // it has only plain fields
	unlock, err := Lock(context.Background(), filepath.Join(s.Dir, "events.lock"), time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	if info, err := os.Stat(s.logFile()); err == nil && info.Size() > maxLog {
		_ = os.Rename(s.logFile(), s.oldLogFile()) // the next event tries again
	}
	f, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	n, err := f.Write(append(line, '\n'))
	if err != nil && n > 0 { // half a line would spoil the next one
		end, _ := f.Seek(0, io.SeekEnd)
		_ = f.Truncate(end - int64(n))
	}
	return err
}

// Events calls visit with each event of the task with that id, or with no id of all, oldest first.
// With follow it goes on with new ones until ctx ends.
func (s Store) Events(ctx context.Context, id string, follow bool, visit func(Event) error) error {
	var changes *fsnotify.Watcher
	if follow {
		var err error
		if changes, err = s.Watch(); err != nil {
			return err
		}
		defer changes.Close()
	}
	log := logReader{id: id}
	defer log.close()
	if err := log.catchUp(s.oldLogFile(), visit); err != nil {
		return err
	}
	for {
		if err := log.catchUp(s.logFile(), visit); err != nil || !follow {
			return err
		}
		select {
		case <-changes.Events:
		case <-changes.Errors: //nolint:errcheck // changes were missed, which reading on makes good
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// logReader keeps its file open, and so loses nothing when the log is rotated under it.
type logReader struct {
	file    *os.File
	lines   *bufio.Reader
	partial []byte
	id      string
}

func (r *logReader) close() { _ = r.file.Close() }

// catchUp reads the rest of the open file, and then the one at path if that is another.
func (r *logReader) catchUp(path string, visit func(Event) error) error {
	next, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if r.file != nil {
		was, _ := r.file.Stat()
		now, _ := next.Stat()
		if err := r.drain(visit); err != nil || os.SameFile(was, now) {
			return errors.Join(err, next.Close())
		}
		r.close()
	}
	*r = logReader{file: next, lines: bufio.NewReader(next), id: r.id}
	return r.drain(visit)
}

func (r *logReader) drain(visit func(Event) error) error {
	for {
		line, err := r.lines.ReadBytes('\n')
		r.partial = append(r.partial, line...)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var event logged
		// A line may have been torn by a full disk or a crash.
		wanted := bytes.Contains(r.partial, []byte(r.id)) && json.Unmarshal(r.partial, &event) == nil && (r.id == "" || event.ID == r.id)
		if r.partial = r.partial[:0]; !wanted {
			continue
		}
		event.Event.Record, event.Event.Landing = event.Record, event.Landing
		if err := visit(event.Event); err != nil {
			return err
		}
	}
}
