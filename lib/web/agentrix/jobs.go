package agentrix

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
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
	"fl/lib/web/api"
)

// job is a piece of the server's own work, which agentrix calls a task.
type job struct {
	ID       string     `json:"id"`
	Type     string     `json:"type"`
	Title    string     `json:"title"`
	Status   string     `json:"status"`
	Created  time.Time  `json:"createdAt"`
	Updated  time.Time  `json:"updatedAt"`
	Ended    time.Time  `json:"completedAt,omitzero"`
	Metadata api.Object `json:"metadata"`
	Steps    []*step    `json:"steps"`
	Result   api.Object `json:"result"`
	Error    *jobError  `json:"error"`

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
const (
	pending   = "pending"
	running   = "running"
	succeeded = "succeeded"
	failed    = "failed"
	skipped   = "skipped"
)

const jobsEvent = "tasks:update"

// stepName identifies a step to programs and to people.
type stepName struct{ id, label string }

// refreshStep ends every job.
var refreshStep = stepName{id: "refresh-repositories", label: "Refresh the list"}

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
		readable := fsutil.ReadJSON(filepath.Join(js.dir, name), &saved) && saved.Version == jobFormat && saved.Job != nil
		if readable && !saved.Process.Alive() {
			saved.Job.of = js
			js.all = append(js.all, saved.Job)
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

// timestamp returns a time as agentrix gives it.
func timestamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

func now() time.Time { return timestamp(time.Now()) }

// add makes a job, which the caller must pass to runJob.
func (js *jobs) add(kind, title string, metadata api.Object, steps []stepName) *job {
	j := &job{ID: uuid.NewString(), Type: kind, Title: title, Status: pending, Created: now(), Metadata: metadata, of: js}
	for _, name := range steps {
		j.Steps = append(j.Steps, &step{ID: name.id, Label: name.label, Status: pending, Logs: []logLine{}})
	}
	js.working.Add(1)
	j.change(func() { js.all = append(js.all, j) })
	return j
}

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
	saved := savedJob{Version: jobFormat, Process: proc.Identify(os.Getpid()), Job: j}
	_ = fsutil.WriteJSON(j.file(), saved) // the work matters more than its report
	j.of.announce(api.Object{"task": j})
}

// runJob does a job's work, and records how that ended.
func (s *Service) runJob(j *job, work func() (api.Object, error)) (api.Object, error) {
	defer j.of.working.Done()
	j.change(func() { j.Status = running })
	result, err := work()
	if err == nil {
		err = j.step(refreshStep, func() (string, error) {
			s.events.Refresh()
			return "", nil
		})
	}
	j.end(result, err)
	return result, err
}

// step does the work of one step, and logs the text that it returns. Steps that were passed over end as skipped.
func (j *job) step(name stepName, work func() (string, error)) error {
	i := slices.IndexFunc(j.Steps, func(s *step) bool { return s.ID == name.id })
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
		s.Status, s.Ended = succeeded, now()
		if err != nil {
			s.Status = failed
		}
		if said != "" {
			s.Logs = append(s.Logs, logLine{ID: uuid.NewString(), Message: said, Time: now()})
		}
	})
	return err
}

func (j *job) end(result api.Object, err error) {
	j.change(func() {
		j.Status, j.Ended, j.Result = succeeded, now(), result
		if j.Metadata == nil {
			j.Metadata = api.Object{}
		}
		maps.Copy(j.Metadata, result)
		if err != nil {
			j.Status, j.Error = failed, jobErrorOf(err)
			j.Metadata["error"] = j.Error.Message
		}
		j.Metadata["status"] = j.Status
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

func jobErrorOf(err error) *jobError {
	if errors.Is(err, context.Canceled) {
		return &jobError{Message: "The server stopped before this finished", Reason: "process_restart"}
	}
	return &jobError{Message: err.Error()}
}

// expire has a finished job dropped when its time is up.
func (j *job) expire() {
	drop := func() {
		j.of.mu.Lock()
		defer j.of.mu.Unlock()
		j.of.all = slices.DeleteFunc(j.of.all, func(other *job) bool { return other == j })
		_ = os.Remove(j.file())
		j.of.announce(api.Object{"task": api.Object{"id": j.ID, "removed": true}})
	}
	if left := jobTime - time.Since(j.Ended); left > 0 {
		time.AfterFunc(left, drop)
	} else {
		drop()
	}
}

func (s *Service) listJobs(w http.ResponseWriter, _ *http.Request) error {
	var list json.RawMessage
	s.jobs.withAll(func(all []*job) { list, _ = json.Marshal(all) })
	return api.OK(w, api.Object{"tasks": list})
}

func (s *Service) showJob(w http.ResponseWriter, r *http.Request) error {
	var found json.RawMessage
	s.jobs.withAll(func(all []*job) {
		if i := slices.IndexFunc(all, func(j *job) bool { return j.ID == r.PathValue("id") }); i >= 0 {
			found, _ = json.Marshal(all[i])
		}
	})
	if found == nil {
		return api.Refuse(http.StatusNotFound, "Task not found")
	}
	return api.OK(w, api.Object{"task": found})
}
