package agentrix

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/plan"
	"fl/lib/recovery"
	"fl/lib/run"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/web/api"
)

// The steps of making a worktree.
var (
	nameStep     = stepName{id: "generate-branch", label: "Name the branch"}
	fetchStep    = stepName{id: "sync-default-branch", label: "Fetch the default branch"}
	createStep   = stepName{id: "create-worktree", label: "Create the worktree"}
	setupStep    = stepName{id: "run-init-script", label: "Run the init command"}
	savePlanStep = stepName{id: "save-plan", label: "Make the plan"}
)

// creation is a request for a worktree, checked.
type creation struct {
	*site
	branch, prompt string
	planned        bool
}

func (s *Service) readCreation(w http.ResponseWriter, r *http.Request) (*creation, error) {
	var body struct {
		Address
		Prompt string
		Plan   *bool
	}
	if err := api.Decode(w, r, &body); err != nil {
		return nil, err
	}
	repo, v, err := s.findRepo(s.ctx, body.Address)
	if err != nil {
		return nil, err
	}
	prompt, err := cleanPrompt(body.Prompt)
	if err != nil {
		return nil, err
	}
	branch := strings.TrimSpace(body.Branch)
	if err := api.Require("branch or prompt", branch+prompt); err != nil {
		return nil, err
	}
	if branch != "" {
		if err := v.checkNewBranch(s.ctx, repo, branch); err != nil {
			return nil, err
		}
	}
	site, err := s.siteOf(s.ctx, repo)
	if err != nil {
		return nil, err
	}
	return &creation{site: site, branch: branch, prompt: prompt, planned: wantsPlan(body.Plan)}, nil
}

func (v *view) checkNewBranch(ctx context.Context, r repository, branch string) error {
	if r.Primary(ctx).Branch == branch {
		return errMainCheckout
	}
	if err := task.CheckName(ctx, branch); err != nil {
		return err
	}
	if v.onBranch(r, branch) != nil {
		return api.Refuse(http.StatusConflict, "Worktree %s already exists", branch)
	}
	return nil
}

// addWorktree answers at once, with the id of the job that makes the worktree.
func (s *Service) addWorktree(w http.ResponseWriter, r *http.Request) error {
	c, err := s.readCreation(w, r)
	if err != nil {
		return err
	}
	steps := []stepName{nameStep, fetchStep, createStep, setupStep}
	if c.prompt != "" {
		steps = append(steps, savePlanStep)
	}
	org, repo, branch := c.repo.org, c.repo.name, fleet.NullString(c.branch)
	title := fmt.Sprintf("Create %s in %s/%s", cmp.Or(c.branch, task.Slug(c.prompt)), org, repo)
	metadata := api.Object{"org": org, "repo": repo, "requestedBranch": branch, "promptProvided": c.prompt != "", "branch": branch}
	j := s.jobs.add("worktree:create", title, metadata, append(steps, refreshStep))
	go func() {
		_, _ = s.runJob(j, func() (result api.Object, err error) { // the job shows how it ended
			err = recovery.Around(s.ctx, s.Fleet, func() error { // the work outlasts its request
				result, err = c.carryOut(s.ctx, j)
				return err
			})
			return result, err
		})
	}()
	return api.Reply(w, http.StatusAccepted, api.Object{"taskId": j.ID, "org": org, "repo": repo, "branch": branch})
}

func (c *creation) carryOut(ctx context.Context, j *job) (api.Object, error) {
	if c.branch == "" {
		_ = j.step(nameStep, func() (string, error) { return "Named for the prompt: " + task.Slug(c.prompt), nil })
	}
	if err := j.step(fetchStep, func() (string, error) { return c.freshen(ctx) }); err != nil {
		return nil, err
	}
	var t *fleet.Task
	err := j.step(createStep, func() (_ string, err error) {
		t, err = c.create(ctx, c.branch, c.prompt)
		return "", err
	})
	if err != nil {
		return nil, err
	}
	release, err := c.Store.Claim(t.ID, state.ToStart) // or a resume would start on half of it
	if err != nil {
		return nil, err
	}
	defer release()
	if run.NeedsPreparing(t.Path, c.settings.Get(config.Setup)) {
		if err := j.step(setupStep, func() (string, error) { return c.prepare(ctx, t) }); err != nil {
			return nil, err
		}
	}
	if c.prompt != "" {
		if err := j.step(savePlanStep, func() (string, error) { return c.savePlan(ctx, t) }); err != nil {
			return nil, err
		}
	}
	return api.Object{"org": c.repo.org, "repo": c.repo.name, "branch": t.Branch, "promptProvided": c.prompt != "", "task": t.ID}, nil
}

// savePlan gives a task its plan or, if none is wanted or no agent can make one, the prompt as it is.
func (c *creation) savePlan(ctx context.Context, t *fleet.Task) (log string, err error) {
	content := c.prompt
	_, noPlanner := agent.Planner(c.settings, "")
	switch {
	case c.planned && noPlanner != nil:
		log = "Saved the prompt as it is: " + noPlanner.Error()
	case c.planned:
		content, err = run.MakePlan(ctx, c.Fleet, c.settings, "", t.Task, c.prompt)
		if err != nil {
			return "", err
		}
	}
	if err := plan.Save(t.Worktree, content); err != nil {
		return log, fmt.Errorf("save the plan: %w", err)
	}
	return log, task.SetPrompt(c.Store, t.ID, content)
}

// removeWorktree asks nothing about unmerged work, as agentrix's clients expect. That work stays until the user drops it.
func (s *Service) removeWorktree(w http.ResponseWriter, r *http.Request) error {
	t, err := s.PostedTask(w, r)
	if err != nil {
		return err
	}
	outcome, err := api.Run(context.Background(), s.Fleet, t.Repo, "", "rm", "--force", ":"+t.ID)
	if err != nil {
		return err
	}
	defer outcome.Close()
	if outcome.Err != nil {
		return outcome.Err
	}
	return s.replyRepos(w, r, api.Object{})
}
