package spawn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"fl/lib/config"
	"fl/lib/fault"
	"fl/lib/git"
	"fl/lib/snapshot"
)

// origin is where a task starts, and where its work goes back to.
type origin struct {
	base, commit, target string
	untrusted            bool
	sandboxed            bool     // the commit holds code that was written in a sandbox
	inherited            []string // as in the start of the task whose work the commit holds
	parent               string   // the id of the task whose uncommitted work the commit holds, if any
}

func (s *spawning) origin(ctx context.Context) (o origin, err error) {
	if len(s.refs.Tips) == 0 {
		return o, fault.New(fault.Failed, "%s has no commits to start from", s.Repo.Root).
			Hint("make one with: git commit --allow-empty -m 'Start'; or work in place with --here")
	}
	if o.target, err = s.UsualTarget(ctx, s.Place, s.refs, s.tasks); err != nil {
		return o, err
	}
	if s.Base != "" {
		usual := o.target
		if o, err = s.resolve(ctx, s.Base); err != nil {
			return o, err
		}
		o.target = cmp.Or(s.config.Flags[config.Target.Name], o.target, usual)
	}
	if s.refs.Tips[o.target] == "" {
		return o, fault.New(fault.Failed, "there is no local branch %q to land on", o.target).
			Hint("name one with --target BRANCH").Suggest(o.target, slices.Sorted(maps.Keys(s.refs.Tips)))
	}
	if s.Base == "" {
		o.base, o.commit = o.target, s.refs.Tips[o.target]
	}
	return o, nil
}

// resolve returns the commit that --base names, and the target that it implies, if any.
func (s *spawning) resolve(ctx context.Context, base string) (o origin, err error) {
	if earlier, planned := s.planned[base]; planned {
		return earlier, nil
	}
	o.base = base
	for _, t := range s.tasks {
		if t.Recorded && t.Worktree != nil && (t.Name == base || t.Branch == base) {
			work, err := t.Snapshot(ctx)
			if err != nil {
				return o, err
			}
			o.commit, o.target, o.untrusted, o.sandboxed = work.Commit, t.Target, t.Untrusted, t.Sandbox
			o.inherited = slices.Concat(snapshot.StartOf(t.Worktree).Inherited, work.Inherited())
			if work.Commit != work.Head {
				o.parent = t.ID
			}
			return o, nil
		}
	}
	if local := strings.TrimPrefix(base, git.Heads); s.refs.Tips[local] != "" { // even if a tag has the same name
		o.commit, o.target = s.refs.Tips[local], local
		return o, nil
	}
	if o.commit, err = git.In(cmp.Or(s.Top, s.Repo.Root)).Resolve(ctx, base); err == nil && o.commit == "" {
		err = fault.New(fault.Failed, "--base %s is no branch, commit or task", base).
			Hint("see: git branch --all").Suggest(base, slices.Sorted(maps.Keys(s.refs.Tips)))
	}
	if remote, branch, _ := strings.Cut(base, "/"); s.config.Git["remote."+remote+".url"] != "" && s.refs.Tips[branch] != "" {
		o.target = branch
	}
	return o, err
}

// begin works out where the task's own work begins, once it has the commit that its branch is at.
func (s *spawning) begin(ctx context.Context, o origin) {
	tip := s.refs.Tips[o.target]
	s.begins = snapshot.Start{Inherited: slices.Clone(o.inherited)}
	shared := tip
	if s.start != tip {
		shared, _ = s.Repo.Git().Output(ctx, "merge-base", s.start, tip) // they may share nothing
	}
	s.begins.Inherited = append(s.begins.Inherited, shared)
	if s.start != shared && !slices.Contains(o.inherited, s.start) {
		s.begins.Own = []string{s.start}
	}
}
