package snapshot

import (
	"context"
	"io"
	"slices"
)

// WriteFile streams the patch of one of the diff's changes, for reading. It tells of a binary file only that it differs,
// unless asText is set. Where a folder took the place of the file, the folder's files are in the patch too.
func (d Diff) WriteFile(ctx context.Context, w io.Writer, change Change, asText bool) error {
	args := slices.Concat([]string{"diff-tree", "-r", "--patch", "--color=never"}, diffFlags)
	if asText {
		args = append(args, "--text")
	}
	if d.Repo.HasKeys() { // or an encrypted file would land unread
		args = append(args, "--textconv")
	}
	args = append(args, d.From, d.To, "--")
	for _, path := range Paths([]Change{change}) {
		args = append(args, ":(top,literal)"+path)
	}
	return d.Repo.Git().Config(patchSettings...).Stream(ctx, w, args...)
}

// Side is one end of a diff.
type Side string

// The sides of a diff.
const (
	Before Side = "before"
	After  Side = "after"
)

// PathOn returns the file's path on one side of its diff, or "" if it is not there.
func (c Change) PathOn(side Side) string {
	switch {
	case side == Before && c.Status == "R":
		return c.From
	case side == Before && c.Status != "A":
		return c.Path
	case side == After && c.Status != "D":
		return c.Path
	}
	return ""
}

// WriteContent streams a changed file as git has it on one side of the diff. It reads no worktree.
func (d Diff) WriteContent(ctx context.Context, w io.Writer, change Change, side Side) error {
	tree := d.To
	if side == Before {
		tree = d.From
	}
	return d.Repo.Git().Stream(ctx, w, "cat-file", "blob", tree+":"+change.PathOn(side))
}
