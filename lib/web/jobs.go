package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
)

// job is a piece of the server's own work, which agentrix calls a task.
type job struct {
	ID       string    `json:"id"`
	Type     string    `json:"type"`
	Title    string    `json:"title"`
	Status   string    `json:"status"`
	Created  time.Time `json:"createdAt"`
	Updated  time.Time `json:"updatedAt"`
	Ended    time.Time `json:"completedAt,omitzero"`
	Metadata object    `json:"metadata"`
	Steps    []*step   `json:"steps"`
	Result   object    `json:"result"`
	Error    *jobError `json:"error"`

	of *jobs
}

type step struct {
	ID      string    `json:"id"`
	Label   string    `json:"label"`
	Status  string    `json:"status"`
	Started time.Time `json:"startedAt,omitzero"`
	Ended   time.Time `json:"completedAt,omitzero"`
	Logs    []logLine `json:"logs"`
}

type logLine struct {
	ID      string    `json:"id"`
	Message string    `json:"message"`
	Time    time.Time `json:"timestamp"`
}

type jobError struct {
	Message string `json:"message"`
	Reason  string `json:"reason,omitempty"`
}

// The statuses of jobs and their steps.
const pending, running, succeeded, failed, skipped = "pending", "running", "succeeded", "failed", "skipped"

// savedJob is a job's file. The process tells an interrupted job from one that another server is at.
type savedJob struct {
	Version int     `json:"version"`
	Process proc.ID `json:"process"`
	Job     *job    `json:"job"`
}

const (
	jobFormat = 1
	jobTime   = 15 * time.Minute // for which a finished one is kept
)

// jobs keeps each job in a file of its own.
type jobs struct {
	dir      string
	announce func(any)
	working  sync.WaitGroup

	mu  sync.Mutex
	all []*job
}

func loadJobs(store state.Store, announce func(any)) *jobs {
	js := &jobs{dir: filepath.Join(store.Dir, "serve", "jobs"), announce: announce, all: []*job{}}
	names, _ := fsutil.List(js.dir)
	for _, name := range names {
		var saved savedJob
		if fsutil.ReadJSON(filepath.Join(js.dir, name), &saved) && saved.Version == jobFormat && saved.Job != nil && !saved.Process.Alive() {
			saved.Job.of, js.all = js, append(js.all, saved.Job)
		}
	}
	slices.SortFunc(js.all, func(a, b *job) int { return a.Created.Compare(b.Created) })
	for _, j := range slices.Clone(js.all) {
		if j.Ended.IsZero() {
			j.end(nil, context.Canceled)
		} else {
			j.expire()
		}
	}
	return js
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// add makes a job, whose steps are given as each id followed by its label.
func (js *jobs) add(kind, title string, metadata object, steps ...string) *job {
	j := &job{ID: uuid.NewString(), Type: kind, Title: title, Status: pending, Created: now(), Metadata: metadata, of: js}
	for pair := range slices.Chunk(steps, 2) {
		j.Steps = append(j.Steps, &step{ID: pair[0], Label: pair[1], Status: pending, Logs: []logLine{}})
	}
	js.working.Add(1)
	j.change(func() { js.all = append(js.all, j) })
	return j
}

// wait returns once every job has ended, as each soon does at shutdown.
func (js *jobs) wait() { js.working.Wait() }

func (js *jobs) withAll(read func([]*job)) {
	js.mu.Lock()
	defer js.mu.Unlock()
	read(js.all)
}

func (j *job) file() string { return filepath.Join(j.of.dir, j.ID+".json") }

func (j *job) change(edit func()) {
	j.of.mu.Lock()
	defer j.of.mu.Unlock()
	j.Updated = now()
	edit()
	_ = fsutil.WriteJSON(j.file(), savedJob{jobFormat, proc.Identify(os.Getpid()), j}) // the work matters more than its report
	j.of.announce(object{"task": j})
}

// run does the job's work, and records how that ended.
func (j *job) run(work func() (object, error)) (object, error) {
	defer j.of.working.Done()
	j.change(func() { j.Status = running })
	result, err := work()
	j.end(result, err)
	return result, err
}

// step runs one. What it returns is logged. One that is passed over ends as skipped.
func (j *job) step(id string, work func() (string, error)) error {
	i := slices.IndexFunc(j.Steps, func(s *step) bool { return s.ID == id })
	s := j.Steps[i]
	j.change(func() {
		for _, earlier := range j.Steps[:i] {
			if earlier.Status == pending {
				earlier.Status = skipped
			}
		}
		s.Status, s.Started = running, now()
	})
	said, err := work()
	j.change(func() {
		if s.Status, s.Ended = succeeded, now(); err != nil {
			s.Status = failed
		}
		if said != "" {
			s.Logs = append(s.Logs, logLine{uuid.NewString(), said, now()})
		}
	})
	return err
}

func (j *job) end(result object, err error) {
	j.change(func() {
		j.Status, j.Ended, j.Result = succeeded, now(), result
		if errors.Is(err, context.Canceled) {
			j.Status, j.Error = failed, &jobError{"The server stopped before this finished", "process_restart"}
		} else if err != nil {
			j.Status, j.Error = failed, &jobError{Message: err.Error()}
		}
		if j.Metadata == nil {
			j.Metadata = object{}
		}
		for name, value := range result {
			j.Metadata[name] = value
		}
		if j.Metadata["status"] = j.Status; j.Error != nil {
			j.Metadata["error"] = j.Error.Message
		}
		for _, s := range j.Steps {
			switch s.Status {
			case running:
				s.Status = failed
			case pending:
				s.Status = skipped
			}
		}
	})
	j.expire()
}

func (j *job) expire() {
	drop := func() {
		j.of.mu.Lock()
		defer j.of.mu.Unlock()
		j.of.all = slices.DeleteFunc(j.of.all, func(other *job) bool { return other == j })
		_ = os.Remove(j.file())
		j.of.announce(object{"task": object{"id": j.ID, "removed": true}})
	}
	if left := jobTime - time.Since(j.Ended); left > 0 {
		time.AfterFunc(left, drop)
	} else {
		drop()
	}
}

func (s *server) listJobs(w http.ResponseWriter, _ *http.Request) error {
	var list json.RawMessage
	s.jobs.withAll(func(all []*job) { list, _ = json.Marshal(all) })
	return ok(w, object{"tasks": list})
}

func (s *server) showJob(w http.ResponseWriter, r *http.Request) error {
	var found json.RawMessage
	s.jobs.withAll(func(all []*job) {
		if i := slices.IndexFunc(all, func(j *job) bool { return j.ID == r.PathValue("id") }); i >= 0 {
			found, _ = json.Marshal(all[i])
		}
	})
	if found == nil {
		return refuse(http.StatusNotFound, "Task not found")
	}
	return ok(w, object{"task": found})
}
