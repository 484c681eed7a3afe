package agentrix

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/plan"
	"fl/lib/run"
	"fl/lib/task"
	"fl/lib/web/api"
)

// The steps of a launch.
var (
	repositoryStep = stepName{id: "ensure-repository", label: "Find or clone the repository"}
	worktreeStep   = stepName{id: "ensure-worktree", label: "Find or create the worktree"}
	planStep       = stepName{id: "generate-plan", label: "Make the plan"}
	agentStep      = stepName{id: "launch-agent", label: "Start the agent"}
)

// launching is a request of the automation API, checked, and what its steps have found so far.
type launching struct {
	id, org, repo, branch string
	prompt                string // replaced by the plan, once there is one
	kind                  agent.Kind
	planned               bool

	site                     *site
	task                     *fleet.Task
	cloned, created, started bool
}

// readLaunch reports what is wrong with a request before what the server lacks for it.
func (s *Service) readLaunch(w http.ResponseWriter, r *http.Request) (*launching, error) {
	var body struct {
		Repo, Command, Worktree, Prompt string
		Plan                            *bool
	}
	if err := api.Decode(w, r, &body); err != nil {
		return nil, err
	}
	if err := api.Require("repo", body.Repo, "command", body.Command); err != nil {
		return nil, err
	}
	l := &launching{id: uuid.NewString(), planned: wantsPlan(body.Plan)}
	l.org, l.repo, _ = strings.Cut(strings.TrimSuffix(strings.TrimSpace(body.Repo), ".git"), "/")
	if checkFolderNames(l.org, l.repo) != nil {
		return nil, api.Refuse(http.StatusBadRequest, "repo must be in the form org/repository")
	}
	settings, err := s.Fleet.Config(r.Context(), nil)
	if err != nil {
		return nil, err
	}
	var unavailable error
	l.kind, unavailable = agent.Choose(settings, strings.TrimSpace(body.Command))
	if fault.CodeOf(unavailable) == fault.Usage || l.kind.Name == agent.Shell { // the key is not a login, and hands out no shell
		return nil, api.Refuse(http.StatusBadRequest, "command must be claude, codex, cursor or another agent, not %q", body.Command)
	}
	if err := l.setWork(r.Context(), body.Prompt, body.Worktree); err != nil {
		return nil, err
	}
	if unavailable == nil && l.planned {
		_, unavailable = agent.Planner(settings, l.kind.Name)
	}
	if unavailable != nil {
		return nil, &api.Failure{Status: http.StatusServiceUnavailable, Message: unavailable.Error(), Hint: fault.HintOf(unavailable)}
	}
	return l, nil
}

// setWork checks and sets the prompt and the branch.
func (l *launching) setWork(ctx context.Context, prompt, worktree string) (err error) {
	l.prompt, err = cleanPrompt(prompt)
	switch {
	case err != nil:
		return err
	case l.prompt == "" && l.planned:
		return api.Refuse(http.StatusBadRequest, "prompt is required when plan is true")
	case l.prompt == "" && worktree == "":
		return api.Refuse(http.StatusBadRequest, "worktree is required when there is no prompt to name it for")
	case worktree == "":
		return nil
	}
	l.branch = branchOf(worktree)
	if !strings.Contains(l.branch, "/") || task.CheckName(ctx, l.branch) != nil {
		return api.Refuse(http.StatusBadRequest, "worktree must be a branch name in the form type/title")
	}
	return nil
}

// branchOf lower-cases each part of a name, and puts a dash for each run of other characters than a-z0-9._-.
func branchOf(worktree string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789._-"
	var parts []string
	for part := range strings.SplitSeq(strings.ToLower(worktree), "/") {
		words := strings.FieldsFunc(part, func(r rune) bool { return !strings.ContainsRune(allowed, r) })
		if clean := strings.Trim(strings.Join(words, "-"), "-"); clean != "" {
			parts = append(parts, clean)
		}
	}
	return strings.Join(parts, "/")
}

// launch answers once the agent's terminal is ready. If the client leaves before that, the job goes on.
func (s *Service) launch(w http.ResponseWriter, r *http.Request) error {
	l, err := s.readLaunch(w, r)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("Launch %s in %s/%s", l.kind.Name, l.org, l.repo)
	metadata := api.Object{
		"automationRequestId": l.id,
		"planEnabled":         l.planned,
		"promptProvided":      l.prompt != "",
		"org":                 l.org,
		"repo":                l.repo,
		"branch":              fleet.NullString(l.branch),
		"command":             l.kind.Name,
		"status":              pending,
	}
	j := s.jobs.add("automation:launch", title, metadata, []stepName{repositoryStep, worktreeStep, planStep, agentStep, refreshStep})
	result, err := s.runJob(j, func() (api.Object, error) { return s.carryOut(s.ctx, j, l) })
	if err != nil {
		failure := api.Describe(err)
		failure.Job = j.ID
		return failure
	}
	return api.Reply(w, http.StatusAccepted, api.Object{"taskId": j.ID, "data": result})
}

func (s *Service) carryOut(ctx context.Context, j *job, l *launching) (api.Object, error) {
	unlock, err := s.lock(ctx, l.org+"/"+l.repo+":"+cmp.Or(l.branch, l.id))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := j.step(repositoryStep, func() (string, error) { return s.ensureRepository(ctx, l) }); err != nil {
		return nil, err
	}
	if err := j.step(worktreeStep, func() (string, error) { return l.ensureWorktree(ctx) }); err != nil {
		return nil, err
	}
	if l.planned {
		if err := j.step(planStep, func() (string, error) { return "", l.makePlan(ctx) }); err != nil {
			return nil, err
		}
	}
	if err := j.step(agentStep, func() (string, error) { return "", l.startAgent(ctx) }); err != nil {
		return nil, err
	}
	return l.result(), nil
}

// ensureRepository finds or clones the repository, and looks there for the task. For a new task it fetches the target.
func (s *Service) ensureRepository(ctx context.Context, l *launching) (string, error) {
	repo, added, err := s.obtain(ctx, "git@github.com:"+l.org+"/"+l.repo+".git", l.org, l.repo)
	if err != nil {
		return "", err
	}
	l.cloned = added == cloned
	l.site, err = s.siteOf(ctx, repo)
	if err != nil {
		return "", err
	}
	v, err := s.view(ctx)
	if err != nil {
		return "", err
	}
	l.task = v.onBranch(repo, l.branch)
	if l.task != nil {
		return "", nil
	}
	return l.site.freshen(ctx)
}

func (l *launching) ensureWorktree(ctx context.Context) (log string, err error) {
	l.created = l.task == nil
	if l.created {
		l.task, err = l.site.create(ctx, l.branch, l.prompt)
	} else {
		err = l.task.CheckPresent()
	}
	if err != nil {
		return "", err
	}
	if l.task.Status.Held {
		return "", nil
	}
	return l.site.prepare(ctx, l.task)
}

func (l *launching) makePlan(ctx context.Context) (err error) {
	l.prompt, err = run.MakePlan(ctx, l.site.Fleet, l.site.settings, l.kind.Name, l.task.Task, l.prompt)
	return err
}

func (l *launching) startAgent(ctx context.Context) error {
	t, err := l.site.Reload(ctx, l.task) // a plan takes time
	if err != nil {
		return err
	}
	l.task = t
	if l.prompt != "" && t.Worktree != nil {
		if err := plan.Save(t.Worktree, l.prompt); err != nil {
			return fmt.Errorf("save the plan: %w", err)
		}
	}
	if !t.Status.Prompted {
		if err := task.SetPrompt(l.site.Store, t.ID, l.prompt); err != nil {
			return fmt.Errorf("save the prompt: %w", err)
		}
	}
	l.started, err = ensureAgent(ctx, l.site.Fleet, t, l.kind.Name, l.prompt, run.Terminal{Automated: true})
	return err
}

func (l *launching) result() api.Object {
	command := l.kind.Command
	if l.task.Yolo {
		command = slices.Concat(command, l.kind.Yolo)
	}
	route := "passthrough"
	if l.planned {
		route = "create-plan"
	}
	return api.Object{
		"org":                    l.org,
		"repo":                   l.repo,
		"branch":                 l.task.Branch,
		"agent":                  l.kind.Name,
		"agentCommand":           strings.Join(command, " "),
		"plan":                   l.planned,
		"promptRoute":            route,
		"automationRequestId":    l.id,
		"repositoryPath":         l.site.repo.Root,
		"worktreePath":           l.task.Path,
		"clonedRepository":       l.cloned,
		"createdWorktree":        l.created,
		"pid":                    l.task.Row().PID,
		"terminalSessionId":      l.task.ID,
		"terminalSessionCreated": l.started,
		"terminalUsingTmux":      false,
		"tmuxSessionName":        nil,
	}
}

// ensureAgent has an agent of that kind running in a task, and gives it the prompt, if any. It reports whether it had to start it.
func ensureAgent(ctx context.Context, f *fleet.Fleet, t *fleet.Task, kind, prompt string, terminal run.Terminal) (started bool, err error) {
	if kind != "" {
		if t.Status.Held && t.Agent != kind {
			return false, fault.New(fault.Refused, "%s is running %s, not %s", t.Name, t.Agent, kind).Hint("fl stop %s", t.Name)
		}
		f = f.With(config.Agent, kind)
	}
	if prompt == "" {
		return run.Resume(ctx, f, t, terminal)
	}
	started = !t.Status.Held
	return started, run.Tell(ctx, f, t, prompt, terminal)
}
