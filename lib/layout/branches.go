package layout

import (
	"context"
	"fmt"
	"strings"

	"fl/lib/config"
	"fl/lib/git"
)

// Branches names the branches of a repository's tasks. With the zero value, a branch has its task's name.
type Branches struct{ template string }

// BranchesOf reads the branch-template setting.
func BranchesOf(ctx context.Context, repo *git.Repo, c config.Config) (Branches, error) {
	value := c.Get(config.BranchTemplate)
	if value == "" || value == config.BranchTemplate.Default {
		return Branches{}, nil
	}
	template, err := readTemplate(config.BranchTemplate, value, repo.Root)
	if err != nil {
		return Branches{}, err
	}
	b := Branches{template: template}
	sample := b.For("name")
	err = repo.Git().Run(ctx, "check-ref-format", git.Heads+sample)
	if git.Exited(err, 1) || strings.HasPrefix(sample, "-") || strings.HasPrefix(sample, "refs/") {
		return Branches{}, badTemplate(config.BranchTemplate, value, "gives no valid branch name")
	}
	if err != nil {
		return Branches{}, fmt.Errorf("check %s: %w", config.BranchTemplate.Name, err)
	}
	return b, nil
}

// For returns the branch of a task of that name.
func (b Branches) For(name string) string {
	if b.template == "" {
		return name
	}
	return strings.ReplaceAll(b.template, nameMark, name)
}

// WithoutPrefix returns a name less what the template puts before it, so that its branch does not get that twice.
func (b Branches) WithoutPrefix(name string) string {
	prefix, _, _ := strings.Cut(b.template, nameMark)
	return strings.TrimPrefix(name, prefix)
}
