package web

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/state"
	"fl/lib/web/api"
)

// checkOf returns the task's check that is running, or else the one whose result stands, or else nil.
func (s *server) checkOf(ctx context.Context, t *fleet.Task) *state.Check {
	if running := land.RunningCheck(t); running != nil {
		return running
	}
	if t.Check == nil {
		return nil
	}
	s.fleet.Count(ctx, []*fleet.Task{t})
	if t.Checked() == "" {
		return nil
	}
	return t.Check
}

// followCheck gives what a check has logged since the client last asked.
func (s *server) followCheck(w http.ResponseWriter, r *http.Request) error {
	t, err := s.queriedTask(r)
	if err != nil {
		return err
	}
	check := s.checkOf(r.Context(), t)
	if check == nil {
		return api.OK(w, nil)
	}
	run := filepath.Base(check.Log)
	var offset uint64
	if r.URL.Query().Get("run") == run {
		offset, err = strconv.ParseUint(r.URL.Query().Get("offset"), 10, 63)
		if err != nil {
			return api.Refuse(http.StatusBadRequest, "offset must be a number of bytes")
		}
	}
	part, err := land.ReadLog(check.Log, int64(offset))
	if err != nil {
		return api.Refuse(http.StatusNotFound, "%v", err)
	}
	return api.OK(w, api.Object{"run": run, "result": check.Result, "command": check.Command, "log": part})
}

// downloadCheckLog gives the log as it was written, whatever its size.
func (s *server) downloadCheckLog(w http.ResponseWriter, r *http.Request) error {
	t, err := s.queriedTask(r)
	if err != nil {
		return err
	}
	check := s.checkOf(r.Context(), t)
	if check == nil {
		return api.Refuse(http.StatusNotFound, "%s has not been checked as it is now", t.Ref)
	}
	log, err := os.Open(check.Log)
	if err != nil {
		return api.Refuse(http.StatusNotFound, "read the check's log: %v", err)
	}
	defer log.Close()
	w.Header().Set("Content-Type", plainText)
	w.Header().Set("Content-Disposition", `attachment; filename="check.log"`)
	body := &streamedBody{to: w}
	_, err = io.Copy(body, log)
	return body.end(err)
}
