// Package plan turns a prompt into a Markdown plan, and keeps plans in a worktree without making them part of its work.
package plan

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/snapshot"
)

const instructions = `Write a plan, in Markdown, for the request below. Read whatever code you need, and change nothing.
Another agent will carry it out and will see only your plan, so keep every requirement and detail of the request.
Give the goal, the steps with the files that they touch, and how to verify the result. Answer with the plan alone.

The request:

`

// Make has a planner, as agent.Planner gives it, read the code and answer a prompt with a plan.
func Make(ctx context.Context, planner Agent, prompt string) (string, error) {
	const limit = 15 * time.Minute
	return planner.Ask(ctx, "plan", instructions+prompt, limit)
}

// Plan is a saved one.
type Plan struct {
	ID      string    `json:"id"` // its file's name
	Branch  string    `json:"branch"`
	Created time.Time `json:"createdAt"`
}

const (
	folder = ".plans"
	stamp  = "20060102_150405"
	kept   = 20
)

var (
	unsafe = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^A-Za-z0-9._-]`) })
	named  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{8}_\d{6})-([A-Za-z0-9._-]+)\.md$`) })
)

// List returns the plans in a directory's folder, newest first. No link leads it out of the directory.
func List(dir string) ([]Plan, error) {
	plans := []Plan{}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	entries, _ := fs.ReadDir(root.FS(), folder) // whatever else has that name holds no plans
	for _, entry := range slices.Backward(entries) {
		if parts := named().FindStringSubmatch(entry.Name()); parts != nil && entry.Type().IsRegular() {
			if created, err := time.Parse(stamp, parts[1]); err == nil {
				plans = append(plans, Plan{entry.Name(), parts[2], created})
			}
		}
	}
	return plans, nil
}

// ErrNone means that there is no such plan.
var ErrNone = errors.New("no such plan")

// Read returns the plan with that id, or with none the newest.
func Read(dir, id string) (string, error) {
	if strings.Contains(id, "/") || strings.HasPrefix(id, "..") {
		return "", fault.New(fault.Usage, "%q is not the id of a plan", id).Hint("an id is a file's name, as fl plans list gives it")
	}
	plans, err := List(dir)
	i := slices.IndexFunc(plans, func(p Plan) bool { return id == "" || p.ID == id })
	if err != nil || i < 0 {
		return "", cmp.Or(err, error(fault.New(fault.Failed, "%w in %s", ErrNone, dir).Hint("see: fl plans list; or make one: fl spawn --plan")))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	content, err := root.ReadFile(path.Join(folder, plans[i].ID))
	return string(content), err
}

// Save adds a plan, unless it is the newest already, and deletes the oldest of those that it saved before.
func Save(w *git.Worktree, content string) error {
	plans, err := List(w.Path)
	if newest, _ := Read(w.Path, ""); err != nil || newest == content+"\n" {
		return err
	}
	root, err := os.OpenRoot(w.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	created := time.Now().UTC().Truncate(time.Second)
	if len(plans) > 0 && !created.After(plans[0].Created) { // names must sort as the plans were made
		created = plans[0].Created.Add(time.Second)
	}
	file, rules := path.Join(folder, created.Format(stamp)+"-"+unsafe().ReplaceAllString(cmp.Or(w.Branch, "HEAD"), "_")+".md"), folder+"/.gitignore"
	own := snapshot.KeptOut(w)
	for _, old := range plans[min(len(plans), kept-1):] {
		if i := slices.Index(own, path.Join(folder, old.ID)); i >= 0 && root.Remove(own[i]) == nil {
			own = slices.Delete(own, i, i+1)
		}
	}
	// The rules keep plans from the agent's git add, and KeepOut from snapshots if the repository has rules of its own there.
	if err := errors.Join(snapshot.KeepOut(w, append(own, file)), root.MkdirAll(folder, 0o777)); err != nil {
		return err
	}
	if _, missing := root.Lstat(rules); missing != nil {
		err = root.WriteFile(rules, []byte("/.gitignore\n/[0-9]*_[0-9]*-*.md\n"), 0o666)
	}
	return errors.Join(err, root.WriteFile(file, []byte(content+"\n"), 0o666))
}
