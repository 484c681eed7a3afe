package pr

import (
	"context"
	"fmt"
	"strings"
)

// GitHub refuses a longer title or body.
const (
	maxTitle = 256
	maxBody  = 65536
)

// publish opens the pull request of a branch that has been pushed, or finds the open one and sees to its base.
func (o *opening) publish(ctx context.Context) error {
	p, found, err := o.find(ctx)
	if err != nil {
		return err
	}
	if found {
		err = o.reword(ctx, p)
	} else {
		p, err = o.create(ctx)
	}
	if err != nil {
		return err
	}
	// A base that is neither the target nor a branch of the task's stack is someone's choice, and stays.
	baseIsOurs := p.BaseRefName == o.route.branch || p.BaseRefName == o.pr.StackedOn
	if p.BaseRefName != o.base && baseIsOurs {
		if err := p.edit(ctx, o.t.Git, "base", o.base); err != nil {
			return err
		}
		p.BaseRefName = o.base
	}
	p.describe(&o.pr)
	o.pr.MergeCommit = ""
	o.pr.OtherBase = otherBase(p, o.route)
	o.pr.StackedOn = ""
	if o.base != o.route.branch {
		o.pr.StackedOn = o.base
	}
	return nil
}

// find returns the branch's open pull request. Any number of forks may have one from a branch of the same name.
func (o *opening) find(ctx context.Context) (p pull, found bool, err error) {
	var open []pull
	args := append([]string{"pr", "list", "--state=open", "--limit=100", "--head=" + o.pr.Branch, pullFields}, o.route.repoFlags()...)
	if err := ghJSON(ctx, o.t.Git, &open, args...); err != nil {
		return pull{}, false, err
	}
	for _, p := range open {
		if p.IsCrossRepository == o.fromFork() && o.route.remoteOf(p) != "" {
			return p, true, nil
		}
	}
	return pull{}, false, nil
}

func (o *opening) fromFork() bool {
	return o.pr.Remote != o.route.base.name && o.route.isFork(o.route.head)
}

func (o *opening) create(ctx context.Context) (pull, error) {
	text, err := o.newText(ctx)
	if err != nil {
		return pull{}, err
	}
	head := o.pr.Branch
	if o.fromFork() {
		head = o.route.head.at.owner + ":" + head
	}
	args := []string{
		"pr", "create", "--head=" + head, "--base=" + o.base,
		"--title=" + clip(text.Title, maxTitle), "--body-file=-", fmt.Sprint("--draft=", o.Draft),
	}
	url, err := gh(ctx, o.t.Git, clip(text.Body, maxBody), append(args, o.route.repoFlags()...)...)
	if err != nil {
		return pull{}, err
	}
	return view(ctx, o.t.Git, url)
}

// clip trims text, and shortens it to at most limit characters.
func clip(text string, limit int) string {
	characters := []rune(strings.TrimSpace(text))
	if len(characters) <= limit {
		return string(characters)
	}
	return string(characters[:limit-1]) + "…"
}
