package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/land"
	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/text"
)

// making is a worktree that a job is making, or has found.
type making struct {
	*fleet.Fleet // as seen from the repository
	repo         repository
	settings     config.Config
	base, target string
	online       bool
}

func (s *server) in(ctx context.Context, r repository) (m *making, err error) {
	m = &making{Fleet: s.fleet.In(r.fresh()), repo: r}
	m.settings, err = m.Config(ctx, r.fresh())
	return m, err
}

// freshen finds the default branch, and brings it up to date if origin can be reached.
func (m *making) freshen(ctx context.Context) (string, error) {
	repo := m.repo.fresh()
	refs, err := repo.Refs(ctx)
	if err != nil {
		return "", err
	}
	m.target = cmp.Or(m.settings.Get(config.Target), repo.DefaultBranch(ctx, refs))
	var stale error
	if m.base, stale = land.Freshen(ctx, m.Fleet, repo, m.target); stale != nil {
		return fmt.Sprintf("Using the local %s: %v", m.target, stale), ctx.Err()
	}
	m.online = true
	return "Fetched " + m.target + " from origin", nil
}

// create makes a task with no agent yet. With no branch, it is named for the prompt.
func (m *making) create(ctx context.Context, branch, prompt string) (*fleet.Task, error) {
	req := spawn.Request{Branch: branch, Prompt: prompt, Dormant: true}
	if theirs := branch != "" && m.online && m.repo.Fetch(ctx, branch) == nil; !theirs && m.base != m.target { // a spawn prefers origin's branch of that name
		req.Base = m.base
	}
	if m.repo.managed {
		req.Beside = filepath.Dir(m.repo.Root)
	}
	made, err := spawn.One(ctx, m.With(config.Target, m.target), req)
	if err != nil {
		return nil, err
	}
	return m.ByID(ctx, made.ID)
}

// prepare runs the setup, and returns the end of its output.
func (m *making) prepare(ctx context.Context, t *fleet.Task) (string, error) {
	var output tail
	err := run.Prepare(ctx, m.Fleet, &t.Task, &output)
	return text.Printable(strings.ToValidUTF8(string(output), "")), err
}

// cleanPrompt is task.CleanPrompt for a prompt that a client sent.
func cleanPrompt(prompt string) (string, error) {
	clean, err := task.CleanPrompt(prompt)
	if err != nil {
		return "", refuse(http.StatusBadRequest, "prompt: %v", err)
	}
	return clean, nil
}

func (s *server) addWorktree(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		address
		Prompt string
		Plan   *bool
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	ctx, branch := s.ctx, strings.TrimSpace(body.Branch)
	repo, v, err := s.findRepo(ctx, body.address)
	if err != nil {
		return err
	}
	prompt, err := cleanPrompt(body.Prompt)
	if err = cmp.Or(err, require("branch or prompt", branch+prompt)); err == nil && branch != "" {
		err = checkNewBranch(ctx, repo, branch)
	}
	if err != nil {
		return err
	} else if branch != "" && v.onBranch(repo, branch) != nil {
		return refuse(http.StatusConflict, "Worktree %s already exists", branch)
	}
	m, err := s.in(ctx, repo)
	if err != nil {
		return err
	}
	steps := []string{
		"generate-branch", "Name the branch", "sync-default-branch", "Fetch the default branch", "create-worktree", "Create the worktree",
		"run-init-script", "Run the init command",
	}
	if prompt != "" {
		steps = append(steps, "save-plan", "Make the plan")
	}
	j := s.jobs.add("worktree:create", "Create "+cmp.Or(branch, task.Slug(prompt))+" in "+repo.org+"/"+repo.name,
		object{"org": repo.org, "repo": repo.name, "requestedBranch": orNull(branch), "promptProvided": prompt != "", "branch": orNull(branch)},
		append(steps, refreshStep...)...)
	go func() {
		_, _ = j.run(func() (object, error) { // the job shows how it ended
			t, err := s.makeWorktree(j, m, branch, prompt, body.Plan == nil || *body.Plan)
			if err != nil {
				return nil, err
			}
			return object{"org": repo.org, "repo": repo.name, "branch": t.Branch, "promptProvided": prompt != "", "task": t.ID}, s.refreshIn(j)
		})
	}()
	return reply(w, http.StatusAccepted, object{"taskId": j.ID, "org": repo.org, "repo": repo.name, "branch": orNull(branch)})
}

func checkNewBranch(ctx context.Context, r repository, branch string) error {
	if r.Primary(ctx).Branch == branch {
		return errMainCheckout
	}
	return task.CheckName(ctx, branch)
}

var refreshStep = []string{"refresh-repositories", "Refresh the list"}

func (s *server) refreshIn(j *job) error {
	return j.step(refreshStep[0], func() (string, error) {
		s.events.refresh()
		return "", nil
	})
}

func (s *server) makeWorktree(j *job, m *making, branch, prompt string, planned bool) (t *fleet.Task, err error) {
	ctx := s.ctx
	if branch == "" {
		_ = j.step("generate-branch", func() (string, error) { return "Named for the prompt: " + task.Slug(prompt), nil })
	}
	if err := j.step("sync-default-branch", func() (string, error) { return m.freshen(ctx) }); err != nil {
		return nil, err
	}
	if err := j.step("create-worktree", func() (string, error) {
		t, err = m.create(ctx, branch, prompt)
		return "", err
	}); err != nil {
		return nil, err
	}
	release, err := m.Store.Claim(t.ID, state.ToStart) // or a resume would start on half of it
	if err != nil {
		return nil, err
	}
	defer release()
	if run.NeedsPreparing(t.Path, m.settings.Get(config.Setup)) {
		err = j.step("run-init-script", func() (string, error) { return m.prepare(ctx, t) })
	}
	if err != nil || prompt == "" {
		return t, err
	}
	return t, j.step("save-plan", func() (said string, err error) {
		if _, _, unable := agent.Planner(m.settings, ""); planned && unable != nil {
			said = "Saved the prompt as it is: " + unable.Error()
		} else if planned {
			if prompt, err = run.MakePlan(ctx, m.Fleet, m.settings, "", t.Task, prompt); err != nil {
				return "", err
			}
		}
		if err := plan.Save(t.Worktree, prompt); err != nil {
			return said, err
		}
		return said, task.SetPrompt(m.Store, t.ID, prompt)
	})
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const most = 8 << 10
	*t = append(*t, data...)
	*t = (*t)[max(0, len(*t)-most):]
	return len(data), nil
}

// removeWorktree asks nothing about unmerged work, as agentrix's clients expect. That work stays until the user drops it.
func (s *server) removeWorktree(w http.ResponseWriter, r *http.Request) error {
	t, err := s.postedTask(w, r)
	if err != nil {
		return err
	}
	done, err := s.run(context.Background(), t.Repo, "", "rm", "--force", ":"+t.ID)
	defer done.close()
	if err != nil {
		return err
	}
	return s.replyRepos(w, r, object{})
}
