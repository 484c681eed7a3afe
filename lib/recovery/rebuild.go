package recovery

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/agent"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/spawn"
	"fl/lib/state"
	"fl/lib/task"
	"fl/lib/trash"
)

// Rebuild replaces a state file that is damaged or gone with what git and the event log know, and returns where the damaged one is kept.
// Git says which tasks and removals there are. The log has each one's record as of its last command.
func Rebuild(ctx context.Context, f *fleet.Fleet) (records *state.Records, kept string, err error) {
	return f.Store.Replace(ctx, func() (*state.Records, error) {
		logged, gone := map[string]*state.Task{}, map[string]bool{}
		roots := map[string]bool{f.Dir: true}
		err := f.Store.Events(ctx, "", false, func(event state.Event) error {
			known := cmp.Or(logged[event.ID], &state.Task{ID: event.ID, Name: event.Name, Created: event.Time})
			if event.Type == "spawn" {
				known.Summary = event.Message
			}
			if event.Type == "rm" || event.Type == "undo" {
				gone[event.ID] = event.Type == "rm"
			}
			logged[event.ID], roots[event.Repo] = cmp.Or(event.Record, known), true
			return nil
		})
		records, seen := &state.Records{Version: state.Format}, map[string]bool{}
		for _, root := range slices.Sorted(maps.Keys(roots)) {
			if repo, _, _ := git.Discover(ctx, root); root != "" && repo != nil && !seen[repo.Common] {
				seen[repo.Common] = true
				err = errors.Join(err, rebuildRepo(ctx, f.Store, repo, logged, records))
			}
		}
		for id, t := range logged {
			if t.Here && !gone[id] {
				records.Tasks = append(records.Tasks, t)
			}
		}
		slices.SortFunc(records.Tasks, func(a, b *state.Task) int { return a.Created.Compare(b.Created) })
		slices.SortFunc(records.Steps, func(a, b *state.Step) int { return a.Time.Compare(b.Time) })
		for _, t := range records.Tasks {
			if t.Port == 0 {
				record := *t
				task.AssignPort(records, &record)
				t.Port = record.Port
			}
		}
		return records, err
	})
}

func rebuildRepo(ctx context.Context, store state.Store, repo *git.Repo, logged map[string]*state.Task, records *state.Records) error {
	refs, err := repo.Refs(ctx)
	linked, linkedErr := repo.Linked(ctx)
	if err = cmp.Or(err, linkedErr); err != nil {
		return err
	}
	recordOf := func(w *git.Worktree) *state.Task {
		t := cmp.Or(logged[w.Owner], &state.Task{ID: cmp.Or(w.Owner, state.NewID()), Name: cmp.Or(w.Branch, filepath.Base(w.Path))})
		if t.Repo, t.GitDir, t.Path = repo.Root, repo.Common, w.Path; t.Target == "" { // the log has lost its record
			_, t.Base, t.OwnsBranch = strings.Cut(strings.Join(repo.Git().Reflog(ctx, git.Heads+w.Branch, "%gs"), "\n"), spawn.CreatedFrom)
			if t.Target = t.Base; refs.Tips[t.Target] == "" || slices.ContainsFunc(linked, func(other *git.Worktree) bool { return other.Owner != "" && other.Branch == t.Base }) {
				t.Target = repo.DefaultBranch(ctx, refs)
			}
			t.Branch, t.OwnsDir, t.Agent = w.Branch, t.OwnsBranch, agent.Whose(store.Status(t.ID).Conversation)
		}
		return t
	}
	for _, w := range linked {
		if w.Owner != "" && (logged[w.Owner] != nil || fsutil.Exists(store.TaskFile(w.Owner, ""))) { // not another state folder's
			records.Tasks = append(records.Tasks, recordOf(w))
		}
	}
	ids, err := fsutil.List(repo.Private("trash"))
	for _, id := range ids {
		step := &state.Step{ID: id, Command: id}
		kept := trash.Dir(repo, step)
		w := git.ReadWorktree(ctx, filepath.Join(kept, "git"))
		info, statErr := os.Stat(kept)
		if w == nil || statErr != nil || records.Task(w.Owner) != nil {
			continue
		}
		// Nothing says any longer that its work has landed, so it is kept until the user drops it.
		r := &state.Removal{Unmerged: true, Irreplaceable: true, GitDir: filepath.Join(repo.Common, "worktrees", filepath.Base(w.Path))}
		for _, files := range []string{filepath.Join(kept, "files"), trash.DirBeside(w.Path, step)} {
			if fsutil.Exists(files) {
				r.Trash = files
			}
		}
		r.Tip, _ = repo.Git().Resolve(ctx, trash.Pins(step)+"branch")
		r.Snapshot, _ = repo.Git().Resolve(ctx, trash.Pins(step)+"snapshot")
		step.Time, step.Task, step.Removal = info.ModTime(), *recordOf(w), r
		records.Steps = append(records.Steps, step)
	}
	return err
}
