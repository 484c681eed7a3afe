package rebase

import (
	"context"
	"slices"
	"strings"
)

// history is how a branch stands to its new base.
type history struct {
	own       []commit          // oldest first
	trees     map[string]string // of the commits that only the branch has, and of their parents
	ontoTree  string
	hasOnto   bool // the new base is in the branch's history
	hasOld    bool // so are commits that are neither the new base's nor the task's own
	published bool // a remote has some of the task's own commits
}

// isCurrent reports whether there is nothing to do. Commits that have been published keep whatever is below them.
func (h history) isCurrent() bool {
	if h.published {
		return h.hasOnto
	}
	return h.hasOnto && !h.hasOld
}

func (j *Job) readHistory(ctx context.Context) (history, error) {
	if j.Head == j.Onto || j.Fork == j.Onto {
		return history{hasOnto: true}, nil
	}
	if j.Fork != "" {
		h, isPlain, err := j.readPlainHistory(ctx)
		if err != nil || isPlain {
			return h, err
		}
	}
	h, ahead, err := j.walk(ctx)
	if err != nil || len(ahead) == 0 {
		return h, err
	}
	g := j.Repo.Git()
	notOwn := slices.Concat([]string{"--not", j.Onto}, j.Bases, j.Replaced)
	own := ahead
	if len(j.Bases)+len(j.Replaced) > 0 {
		own, err = g.Lines(ctx, slices.Concat([]string{"rev-list", "--topo-order", "--reverse", j.Head}, notOwn)...)
		if err != nil {
			return history{}, err
		}
	}
	h.hasOld = len(own) < len(ahead)
	unpublished, err := g.Lines(ctx, slices.Concat([]string{"rev-list", j.Head}, notOwn, []string{"--remotes"})...)
	if err != nil {
		return history{}, err
	}
	h.published = len(unpublished) < len(own)
	h.own, err = readCommits(ctx, g, own)
	return h, err
}

// readPlainHistory reads the usual history without a walk: a line of commits from the fork, none of which a remote has.
func (j *Job) readPlainHistory(ctx context.Context) (h history, isPlain bool, err error) {
	g := j.Repo.Git()
	unpublished, err := g.Lines(ctx, "rev-list", "--topo-order", "--reverse", j.Head, "--not", j.Onto, "--remotes")
	if err != nil {
		return history{}, false, err
	}
	commits, err := readCommits(ctx, g, append([]string{j.Onto, j.Fork}, unpublished...))
	if err != nil {
		return history{}, false, err
	}
	onto, fork, own := commits[0], commits[1], commits[2:]
	h = history{own: own, trees: map[string]string{fork.id: fork.tree}, ontoTree: onto.tree}
	last := fork.id
	for _, c := range own {
		if !slices.Equal(c.parents, []string{last}) {
			return history{}, false, nil
		}
		h.trees[c.id] = c.tree
		last = c.id
	}
	return h, last == j.Head, nil
}

// walk reads the commits between the branch and the new base, and returns those that only the branch has, oldest first.
func (j *Job) walk(ctx context.Context) (h history, ahead []string, err error) {
	lines, err := j.Repo.Git().Lines(ctx, "rev-list", "--left-right", "--boundary", "--topo-order", "--reverse",
		"--no-commit-header", "--format=%m %H %T", j.Head+"..."+j.Onto, "--")
	if err != nil {
		return history{}, nil, err
	}
	h = history{trees: map[string]string{}, hasOnto: true}
	for _, line := range lines {
		fields := strings.Fields(line)
		side, id, tree := fields[0], fields[1], fields[2]
		h.trees[id] = tree
		switch side {
		case "<":
			ahead = append(ahead, id)
		case ">":
			h.hasOnto = false
		}
	}
	h.ontoTree = h.trees[j.Onto]
	return h, ahead, nil
}
