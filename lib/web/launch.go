package web

import (
	"cmp"
	"context"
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
)

// launching is a request of the automation API, checked.
type launching struct {
	id, org, repo, branch, prompt string
	kind                          agent.Kind
	planned                       bool
}

func (s *server) readLaunch(w http.ResponseWriter, r *http.Request) (l launching, err error) {
	var body struct {
		Repo, Command, Worktree, Prompt string
		Plan                            *bool
	}
	if err := decode(w, r, &body); err != nil {
		return l, err
	} else if err := require("repo", body.Repo, "command", body.Command); err != nil {
		return l, err
	}
	l.id, l.planned = uuid.NewString(), body.Plan == nil || *body.Plan
	if l.org, l.repo, _ = strings.Cut(strings.TrimSuffix(strings.TrimSpace(body.Repo), ".git"), "/"); checkFolderNames(l.org, l.repo) != nil {
		return l, refuse(http.StatusBadRequest, "repo must be in the form org/repository")
	}
	settings, err := s.fleet.Config(r.Context(), nil)
	if err != nil {
		return l, err
	}
	l.kind, err = agent.Choose(settings, strings.TrimSpace(body.Command))
	if fault.CodeOf(err) == fault.Usage || l.kind.Name == agent.Shell { // the key is not a login, and hands out no shell
		return l, refuse(http.StatusBadRequest, "command must be claude, codex, cursor or another agent, not %q", body.Command)
	}
	unavailable := err
	if l.prompt, err = cleanPrompt(body.Prompt); err != nil {
		return l, err
	} else if l.planned && l.prompt == "" {
		return l, refuse(http.StatusBadRequest, "prompt is required when plan is true")
	}
	if body.Worktree != "" {
		if l.branch = branchOf(body.Worktree); !strings.Contains(l.branch, "/") || task.CheckName(r.Context(), l.branch) != nil {
			return l, refuse(http.StatusBadRequest, "worktree must be a branch name in the form type/title")
		}
	} else if l.prompt == "" {
		return l, refuse(http.StatusBadRequest, "worktree is required when there is no prompt to name it for")
	}
	if unavailable == nil && l.planned {
		_, _, unavailable = agent.Planner(settings, l.kind.Name)
	}
	if unavailable != nil {
		return l, &failure{status: http.StatusServiceUnavailable, Message: unavailable.Error(), Hint: fault.HintOf(unavailable)}
	}
	return l, nil
}

// branchOf lower-cases each part of a name, and puts a dash for each run of other characters than a-z0-9._-.
func branchOf(worktree string) string {
	var parts []string
	for part := range strings.SplitSeq(strings.ToLower(worktree), "/") {
		words := strings.FieldsFunc(part, func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
		})
		parts = append(parts, strings.Trim(strings.Join(words, "-"), "-"))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "/")
}

// launch answers once the agent's terminal is ready. If the client leaves before that, the job goes on.
func (s *server) launch(w http.ResponseWriter, r *http.Request) error {
	l, err := s.readLaunch(w, r)
	if err != nil {
		return err
	}
	j := s.jobs.add("automation:launch", "Launch "+l.kind.Name+" in "+l.org+"/"+l.repo, object{
		"automationRequestId": l.id, "planEnabled": l.planned, "promptProvided": l.prompt != "", "org": l.org, "repo": l.repo,
		"branch": orNull(l.branch), "command": l.kind.Name, "status": pending,
	}, append([]string{
		"ensure-repository", "Find or clone the repository", "ensure-worktree", "Find or create the worktree", "generate-plan", "Make the plan",
		"launch-agent", "Start the agent",
	}, refreshStep...)...)
	result, err := j.run(func() (object, error) { return s.carryOut(s.ctx, j, l) })
	if err != nil {
		failure := *describe(err)
		failure.Job = j.ID
		return &failure
	}
	return reply(w, http.StatusAccepted, object{"taskId": j.ID, "data": result})
}

func (s *server) carryOut(ctx context.Context, j *job, l launching) (object, error) {
	unlock, err := s.lock(ctx, l.org+"/"+l.repo+":"+cmp.Or(l.branch, l.id))
	if err != nil {
		return nil, err
	}
	defer unlock()
	var m *making
	var t *fleet.Task
	var added addition
	var created, started bool
	prompt, route := l.prompt, "passthrough"
	step := func(id string, work func() (string, error)) {
		if err == nil {
			err = j.step(id, work)
		}
	}
	step("ensure-repository", func() (string, error) {
		repo, how, err := s.obtain(ctx, "git@github.com:"+l.org+"/"+l.repo+".git", l.org, l.repo)
		if added = how; err == nil {
			m, err = s.in(ctx, repo)
		}
		if err != nil {
			return "", err
		}
		v, err := s.view(ctx)
		if t = v.onBranch(repo, l.branch); err != nil || t != nil {
			return "", err
		}
		return m.freshen(ctx)
	})
	step("ensure-worktree", func() (_ string, err error) {
		if created = t == nil; created {
			t, err = m.create(ctx, l.branch, l.prompt)
		} else {
			err = t.CheckPresent()
		}
		if err != nil || t.Status.Held {
			return "", err
		}
		return m.prepare(ctx, t)
	})
	if l.planned {
		step("generate-plan", func() (_ string, err error) {
			route = "create-plan"
			prompt, err = run.MakePlan(ctx, m.Fleet, m.settings, l.kind.Name, t.Task, l.prompt)
			return "", err
		})
	}
	step("launch-agent", func() (_ string, err error) {
		if t, err = m.Reload(ctx, t); err == nil && prompt != "" && t.Worktree != nil { // a plan takes time
			err = plan.Save(t.Worktree, prompt)
		}
		if err == nil && !t.Status.Prompted {
			err = task.SetPrompt(m.Store, t.ID, prompt)
		}
		if err == nil {
			started, err = start(ctx, m.Fleet, t, l.kind.Name, prompt, run.Terminal{Automated: true})
		}
		return "", err
	})
	if err != nil {
		return nil, err
	}
	command := l.kind.Command
	if t.Yolo {
		command = slices.Concat(command, l.kind.Yolo)
	}
	return object{
		"org": l.org, "repo": l.repo, "branch": t.Branch, "agent": l.kind.Name, "agentCommand": strings.Join(command, " "), "plan": l.planned,
		"promptRoute": route, "automationRequestId": l.id, "repositoryPath": m.repo.Root, "worktreePath": t.Path,
		"clonedRepository": added == cloned, "createdWorktree": created, "pid": t.Row().PID, "terminalSessionId": t.ID,
		"terminalSessionCreated": started, "terminalUsingTmux": false, "tmuxSessionName": nil,
	}, s.refreshIn(j)
}

// start has an agent of that kind running in a task, and gives it the prompt, if any. It reports whether it had to start it.
func start(ctx context.Context, f *fleet.Fleet, t *fleet.Task, kind, prompt string, terminal run.Terminal) (started bool, err error) {
	if t.Status.Held && t.Agent != cmp.Or(kind, t.Agent) {
		return false, fault.New(fault.Refused, "%s is running %s, not %s", t.Name, t.Agent, kind).Hint("fl stop %s", t.Name)
	}
	if kind != "" {
		f = f.With(config.Agent, kind)
	}
	if prompt == "" {
		return run.Resume(ctx, f, t, terminal)
	}
	started = !t.Status.Held
	return started, run.Tell(ctx, f, t, prompt, terminal)
}
