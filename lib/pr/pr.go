// Package pr opens pull requests and follows them, through GitHub's gh.
package pr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"fl/lib/background"
	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/proc"
	"fl/lib/snapshot"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
)

func gh(ctx context.Context, repo *git.Repo, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = repo.Root, strings.NewReader(input), time.Second
	cmd.Env = append(proc.Without(task.Environment(), "GH_FORCE_TTY", "CLICOLOR_FORCE"), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fault.New(fault.Failed, "gh %s: %s", strings.Join(args[:2], " "), cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error())).Hint("see: gh auth status")
	}
	return strings.TrimSpace(string(out)), err
}

func needGH() error {
	if _, err := exec.LookPath("gh"); err != nil {
		return fault.New(fault.Failed, "pull requests need gh, which is not on PATH").Hint("install GitHub's CLI, and run: gh auth login")
	}
	return nil
}

// remote is a pull request as gh gives it.
type remote struct {
	Number                               int
	URL, State, HeadRefName, BaseRefName string
	IsDraft, IsCrossRepository           bool
	StatusCheckRollup                    []struct{ State, Conclusion string }
}

func view(ctx context.Context, repo *git.Repo, selector string) (r remote, err error) {
	out, err := gh(ctx, repo, "", "pr", "view", selector, "--json", "number,url,state,isDraft,headRefName,baseRefName,isCrossRepository,statusCheckRollup")
	if err != nil {
		return r, err
	}
	return r, json.Unmarshal([]byte(out), &r)
}

func (r remote) record(pushed string) *state.PullRequest {
	pr := &state.PullRequest{Number: r.Number, URL: r.URL, State: strings.ToLower(r.State), Pushed: pushed}
	if !r.IsCrossRepository { // a fork's branch is not ours to push to
		pr.Branch = r.HeadRefName
	}
	if r.IsDraft && pr.State == "open" {
		pr.State = "draft"
	}
	for _, check := range r.StatusCheckRollup {
		switch result := cmp.Or(check.Conclusion, check.State); {
		case slices.Contains([]string{"SUCCESS", "NEUTRAL", "SKIPPED"}, result):
			pr.CI = cmp.Or(pr.CI, state.Passed)
		case !slices.Contains([]string{"", "PENDING", "EXPECTED"}, result):
			pr.CI = state.NotPassed
		case pr.CI != state.NotPassed:
			pr.CI = "pending"
		}
	}
	return pr
}

func isOpen(pr *state.PullRequest) bool {
	return pr != nil && (pr.State == "open" || pr.State == "draft")
}

func create(ctx context.Context, t *fleet.Task, s *snapshot.Snapshot, pr *state.PullRequest, draft bool) error {
	selector := pr.Branch
	if isOpen(pr) {
		selector = strconv.Itoa(pr.Number)
	}
	r, err := view(ctx, t.Git, selector)
	if err != nil || r.State != "OPEN" || r.HeadRefName != pr.Branch { // gh takes a branch that is all digits for a number
		message, err := land.Describe(ctx, t, s)
		if err != nil {
			return err
		}
		title, body, _ := strings.Cut(message, "\n")
		url, err := gh(ctx, t.Git, strings.TrimSpace(body), "pr", "create", "--head="+pr.Branch, "--base="+t.Target, "--title="+title, "--body-file=-", fmt.Sprint("--draft=", draft))
		if err != nil {
			return err
		}
		if r, err = view(ctx, t.Git, url); err != nil {
			return err
		}
	}
	*pr = *r.record(pr.Pushed)
	return nil
}

func remoteOf(ctx context.Context, repo *git.Repo, target string) string {
	settings, _ := repo.Config(ctx)
	return cmp.Or(settings["remote.pushdefault"], strings.TrimSuffix(settings["branch."+target+".remote"], "."), "origin")
}

// Start fetches a pull request, and sets a request to start from it and land where it would.
func Start(ctx context.Context, f *fleet.Fleet, number int, req *spawn.Request) error {
	place, err := f.Place()
	if err != nil || place.Repo == nil { // spawn explains the last
		return err
	}
	if err := needGH(); err != nil {
		return err
	}
	r, err := view(ctx, place.Repo, strconv.Itoa(number))
	if err != nil {
		return err
	}
	g := git.In(place.Repo.Root)
	req.Base, req.PR = fmt.Sprint("refs/fl/pull/", number), r.record("")
	if err := g.Run(ctx, "fetch", "--quiet", "--no-tags", remoteOf(ctx, place.Repo, r.BaseRefName), fmt.Sprintf("+refs/pull/%d/head:%s", number, req.Base)); err != nil {
		return err
	}
	req.Branch = cmp.Or(req.Branch, req.PR.Branch, fmt.Sprint("pr-", number))
	if req.Untrusted = r.IsCrossRepository; req.Untrusted {
		f.Note("pull request %d is from a fork, so it gets none of your ignored files, and runs the setup only for a check", number)
	}
	f.Overrides[config.Target.Name] = cmp.Or(f.Overrides[config.Target.Name], r.BaseRefName)
	return nil
}

// RefreshCommand is the subcommand of fl that calls Refresh.
const RefreshCommand = "_pr"

// RefreshSoon has open pull requests looked up in the background, each at most once a minute.
func RefreshSoon(f *fleet.Fleet, tasks []*fleet.Task) {
	var due []string
	for _, t := range tasks {
		if !isOpen(t.PR) || t.Removed {
			continue
		}
		stamp := f.Store.TaskFile(t.ID, "pr-asked")
		if info, err := os.Stat(stamp); (err != nil || time.Since(info.ModTime()) > time.Minute) && fsutil.Replace(stamp, nil) == nil {
			due = append(due, t.ID)
		}
	}
	if len(due) > 0 {
		background.Start(task.Environment(), "", append([]string{RefreshCommand}, due...)...) // the last answer stands
	}
}

// Refresh looks up the pull requests of the tasks with those ids.
func Refresh(ctx context.Context, f *fleet.Fleet, ids []string) (failures error) {
	for _, id := range ids {
		t, err := f.ByID(ctx, id)
		if err != nil || t.PR == nil {
			continue
		}
		r, err := view(ctx, t.Git, t.PR.URL)
		if err == nil && *r.record(t.PR.Pushed) != *t.PR {
			err = f.Store.UpdateTask(ctx, id, func(record *state.Task) { record.PR = r.record(record.PR.Pushed) })
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
