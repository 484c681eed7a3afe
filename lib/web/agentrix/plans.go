package agentrix

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/web/api"
)

// plansDir returns the directory of the worktree that a request is about, which here may be the main checkout.
func (s *Service) plansDir(r *http.Request) (string, error) {
	a := addressOf(r)
	incomplete := a.Org == "" || a.Repo == "" || a.Branch == ""
	if a.Task == "" && incomplete {
		return "", api.Refuse(http.StatusBadRequest, "org, repo, and branch are required")
	}
	t, err := s.TaskAt(r.Context(), a)
	if errors.Is(err, errMainCheckout) {
		repo, _, err := s.findRepo(r.Context(), a)
		if err != nil {
			return "", err
		}
		return repo.Root, nil
	}
	if err != nil {
		return "", err
	}
	if err := t.CheckPresent(); err != nil {
		return "", api.Refuse(http.StatusNotFound, "%v", err)
	}
	return t.Path, nil
}

func (s *Service) listPlans(w http.ResponseWriter, r *http.Request) error {
	limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
	positive := err == nil && limit > 0
	if r.URL.Query().Has("limit") && !positive {
		return api.Refuse(http.StatusBadRequest, "limit must be a positive integer")
	}
	dir, err := s.plansDir(r)
	if err != nil {
		return err
	}
	plans, err := plan.List(dir)
	if err != nil {
		return fmt.Errorf("list the plans: %w", err)
	}
	if limit > 0 {
		plans = plans[:min(limit, len(plans))]
	}
	return api.OK(w, api.Object{"data": plans})
}

func (s *Service) showPlan(w http.ResponseWriter, r *http.Request) error {
	dir, err := s.plansDir(r)
	if err != nil {
		return err
	}
	id := r.URL.Query().Get("planId")
	if id == "" {
		return api.Refuse(http.StatusBadRequest, "planId is required")
	}
	content, err := plan.Read(dir, id)
	if errors.Is(err, plan.ErrNone) {
		return api.Refuse(http.StatusNotFound, "Plan not found")
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
	_, _ = io.WriteString(w, content)
	return nil
}

// createPlan makes a plan for a repository, and saves it nowhere.
func (s *Service) createPlan(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Address
		Prompt string
	}
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	prompt, err := cleanPrompt(body.Prompt)
	if err != nil {
		return err
	}
	if err := api.Require("prompt", prompt); err != nil {
		return err
	}
	repo, _, err := s.findRepo(r.Context(), body.Address)
	if err != nil {
		return err
	}
	site, err := s.siteOf(r.Context(), repo)
	if err != nil {
		return err
	}
	made, err := run.MakePlan(r.Context(), site.Fleet, site.settings, "", state.Task{Path: repo.Root}, prompt)
	if err != nil {
		return api.Refuse(http.StatusBadGateway, "%v", err)
	}
	return api.OK(w, api.Object{"plan": made})
}
