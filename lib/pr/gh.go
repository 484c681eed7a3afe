// Package pr opens pull requests and follows them, through GitHub's gh.
package pr

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/proc"
	"fl/lib/state"
	"fl/lib/task"
)

func needGH() error {
	if _, err := exec.LookPath("gh"); err != nil {
		return fault.New(fault.Failed, "pull requests need gh, which is not on PATH").Hint("install GitHub's CLI, and run: gh auth login")
	}
	return nil
}

// gh runs gh in a repository, and returns its output.
func gh(ctx context.Context, repo *git.Repo, input string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "gh", args...)
	cmd.Dir = repo.Root
	cmd.Stdin = strings.NewReader(input)
	cmd.WaitDelay = time.Second
	cmd.Env = proc.Without(task.Environment(), "GH_FORCE_TTY", "CLICOLOR_FORCE")
	cmd.Env = append(cmd.Env, "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1")
	out, err := cmd.Output()
	if err == nil {
		return strings.TrimSpace(string(out)), nil
	}
	command := "gh " + strings.Join(args[:2], " ")
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s: %w", command, ctx.Err())
	}
	exit, hasExited := errors.AsType[*exec.ExitError](err)
	if !hasExited {
		return "", fmt.Errorf("run %s: %w", command, err)
	}
	said := cmp.Or(strings.TrimSpace(string(exit.Stderr)), exit.Error())
	return "", fault.New(fault.Failed, "%s: %s", command, said).Hint("check the remotes and the login: git remote -v; gh auth status")
}

func ghJSON(ctx context.Context, repo *git.Repo, into any, args ...string) error {
	out, err := gh(ctx, repo, "", args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out), into); err != nil {
		return fmt.Errorf("read the answer of gh %s %s: %w", args[0], args[1], err)
	}
	return nil
}

// pull is a pull request as gh gives it.
type pull struct {
	Number              int
	URL                 string
	State               string
	IsDraft             bool
	BaseRefName         string
	HeadRefName         string
	HeadRepositoryOwner struct{ Login string }
	IsCrossRepository   bool
	MergeCommit         struct{ OID string }
	StatusCheckRollup   []check
}

const pullFields = "--json=number,url,state,isDraft,baseRefName,headRefName,headRepositoryOwner,isCrossRepository,mergeCommit,statusCheckRollup"

// view looks up a pull request by its URL or its number.
func view(ctx context.Context, repo *git.Repo, selector string, flags ...string) (pull, error) {
	var p pull
	err := ghJSON(ctx, repo, &p, append([]string{"pr", "view", selector, pullFields}, flags...)...)
	return p, err
}

// describe sets the fields of a record that GitHub decides.
func (p pull) describe(record *state.PullRequest) {
	record.Number = p.Number
	record.URL = p.URL
	record.CI = outcomeOf(p.StatusCheckRollup)
	record.State = strings.ToLower(p.State)
	if p.IsDraft && record.State == state.PROpen {
		record.State = state.PRDraft
	}
}

// api calls GitHub's REST API, at a path below the pull request's repository.
func (p pull) api(ctx context.Context, repo *git.Repo, path string, flags ...string) (string, error) {
	at := p.repository()
	return gh(ctx, repo, "", append([]string{"api", "repos/" + at.owner + "/" + at.name + "/" + path, "--hostname=" + at.host}, flags...)...)
}

func (p pull) repository() repository {
	return parseRepository(strings.TrimSuffix(p.URL, fmt.Sprint("/pull/", p.Number)))
}

// edit sets one field. gh pr edit would need more of a token's scopes.
func (p pull) edit(ctx context.Context, repo *git.Repo, field, value string) error {
	_, err := p.api(ctx, repo, fmt.Sprint("pulls/", p.Number), "--method=PATCH", "--raw-field="+field+"="+value)
	if err != nil {
		return fmt.Errorf("change the %s of pull request %d: %w", field, p.Number, err)
	}
	return nil
}

// repository is a repository on GitHub.
type repository struct{ host, owner, name string }

// parseRepository reads a remote's URL. For one that names no host, owner and repository, it returns the zero value.
func parseRepository(address string) repository {
	if !strings.Contains(address, "://") { // as in git@github.com:owner/name
		address = "ssh://" + strings.Replace(address, ":", "/", 1)
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return repository{}
	}
	path := strings.Split(strings.Trim(parsed.Path, "/"), "/")
	if len(path) != 2 {
		return repository{}
	}
	return repository{host: parsed.Hostname(), owner: path[0], name: strings.TrimSuffix(path[1], ".git")}
}
