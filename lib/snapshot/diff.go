package snapshot

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// Diff is the difference between two trees of a task's repository.
type Diff struct {
	Work
	From, To  string
	Conflicts []string // if there are any, the diff is of the task's own changes, since no merge can be shown
}

// Diff returns exactly what a merge would bring.
func (s *Snapshot) Diff(ctx context.Context) (Diff, error) {
	base, err := s.Base(ctx)
	if err != nil {
		return Diff{}, err
	}
	return s.diffFrom(ctx, base)
}

// diffFrom is Diff for a snapshot whose Base is known.
func (s *Snapshot) diffFrom(ctx context.Context, base string) (Diff, error) {
	if s.IsStacked() { // its merge comes after its parent's
		return Diff{Work: s.Work, From: base, To: s.Tree}, nil
	}
	tree, conflicts, err := s.mergeFrom(ctx, base)
	if err != nil {
		return Diff{}, err
	}
	if len(conflicts) > 0 {
		return Diff{Work: s.Work, From: base, To: s.Tree, Conflicts: conflicts}, nil
	}
	return Diff{Work: s.Work, From: s.Tip, To: tree}, nil
}

// Compare returns the diff to another snapshot. Where both merge into one target it is between the results,
// so that what the target gained between their starts is not taken for a difference.
func (s *Snapshot) Compare(ctx context.Context, other *Snapshot) Diff {
	unmerged := Diff{Work: s.Work, From: s.Tree, To: other.Tree}
	if s.Tip != other.Tip {
		return unmerged
	}
	ours, err := s.Merge(ctx)
	if err != nil || len(ours.Conflicts) > 0 {
		return unmerged
	}
	theirs, err := other.Merge(ctx)
	if err != nil || len(theirs.Conflicts) > 0 {
		return unmerged
	}
	return Diff{Work: s.Work, From: ours.Tree, To: theirs.Tree}
}

// Changes lists the files that differ.
func (d Diff) Changes(ctx context.Context) ([]Change, error) {
	return d.ChangesBetween(ctx, d.From, d.To)
}

// patchSettings keep the user's settings from changing the form of a patch.
var patchSettings = []string{"core.quotePath=false", "diff.suppressBlankEmpty=false"}

// Write streams the diff in a format of git's, such as --patch or --stat. An uncoloured patch is one that git can apply.
func (d Diff) Write(ctx context.Context, w io.Writer, colour bool, format ...string) error {
	appliable := !colour && slices.Contains(format, "--patch")
	style := "--color=never"
	if appliable {
		style = "--binary"
	} else if colour {
		style = "--color=always"
	}
	args := slices.Concat([]string{"diff-tree", "-r", style}, format, diffFlags)
	if !appliable && d.Repo.HasKeys() { // or an encrypted file would land unread
		args = append(args, "--textconv")
	}
	args = append(args, d.From, d.To)
	return d.Repo.TreeGit(ctx).Config(patchSettings...).Stream(ctx, w, args...)
}

// conflictMarker matches the first and the last line of a conflict.
const conflictMarker = "^(<{7,}|>{7,})( |$)"

// Markers returns the files to which a diff adds conflict markers.
func (d Diff) Markers(ctx context.Context) ([]string, error) {
	files, err := d.Repo.Git().Records(ctx,
		"diff-tree", "-r", "-z", "--name-only", "--find-renames", "--no-textconv", "--diff-filter=d", "-G"+conflictMarker, d.From, d.To)
	if err != nil {
		return nil, fmt.Errorf("look for conflict markers: %w", err)
	}
	return slices.DeleteFunc(files, func(file string) bool {
		return d.countMarkers(ctx, d.To, file) <= d.countMarkers(ctx, d.From, file)
	}), nil
}

func (d Diff) countMarkers(ctx context.Context, tree, file string) int {
	out, err := d.Repo.Git().Output(ctx,
		"grep", "--no-color", "-h", "--count", "--extended-regexp", conflictMarker, tree, "--", ":(top,literal)"+file)
	if err != nil { // git grep fails if it finds none
		return 0
	}
	count, _ := strconv.Atoi(out)
	return count
}
