package web

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/state"
)

// plansDir returns the directory of the worktree that a request is about, which here may be the main checkout.
func (s *server) plansDir(r *http.Request) (string, error) {
	a := addressOf(r)
	if a.Task == "" && (a.Org == "" || a.Repo == "" || a.Branch == "") {
		return "", refuse(http.StatusBadRequest, "org, repo, and branch are required")
	}
	t, err := s.findTask(r.Context(), a)
	if errors.Is(err, errMainCheckout) {
		repo, _, err := s.findRepo(r.Context(), a)
		if err != nil {
			return "", err
		}
		return repo.Root, nil
	} else if err != nil {
		return "", err
	}
	if err := t.CheckPresent(); err != nil {
		return "", refuse(http.StatusNotFound, "%v", err)
	}
	return t.Path, nil
}

func (s *server) listPlans(w http.ResponseWriter, r *http.Request) error {
	limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
	if r.URL.Query().Has("limit") && (err != nil || limit < 1) {
		return refuse(http.StatusBadRequest, "limit must be a positive integer")
	}
	dir, err := s.plansDir(r)
	if err != nil {
		return err
	}
	plans, err := plan.List(dir)
	if err != nil {
		return err
	} else if limit > 0 {
		plans = plans[:min(limit, len(plans))]
	}
	return ok(w, object{"data": plans})
}

func (s *server) showPlan(w http.ResponseWriter, r *http.Request) error {
	dir, err := s.plansDir(r)
	id := r.URL.Query().Get("planId")
	if err != nil {
		return err
	} else if id == "" {
		return refuse(http.StatusBadRequest, "planId is required")
	}
	content, err := plan.Read(dir, id)
	if errors.Is(err, plan.ErrNone) {
		return refuse(http.StatusNotFound, "Plan not found")
	} else if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	_, _ = io.WriteString(w, content)
	return nil
}

// createPlan makes a plan for a repository, and saves it nowhere.
func (s *server) createPlan(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		address
		Prompt string
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	prompt, err := cleanPrompt(body.Prompt)
	if err != nil {
		return err
	} else if err := require("prompt", prompt); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body.address)
	if err != nil {
		return err
	}
	m, err := s.in(r.Context(), repo)
	if err != nil {
		return err
	}
	made, err := run.MakePlan(r.Context(), m.Fleet, m.settings, "", state.Task{Path: repo.Root}, prompt)
	if err != nil {
		return refuse(http.StatusBadGateway, "%v", err)
	}
	return ok(w, object{"plan": made})
}
