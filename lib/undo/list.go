package undo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"fl/lib/fleet"
	"fl/lib/git"
	"fl/lib/land"
	"fl/lib/state"
	"fl/lib/task"
)

// Entry is a step on record, and what its undo would do now. fl-json(5) describes the fields.
type Entry struct {
	ID       string           `json:"id"`
	What     string           `json:"what"`
	Time     time.Time        `json:"time"`
	Task     string           `json:"task"`
	Name     string           `json:"name"`
	Repo     string           `json:"repo"`
	Target   fleet.NullString `json:"target"`
	Commit   fleet.NullString `json:"commit"`
	Removed  bool             `json:"removed"`
	Unmerged bool             `json:"unmerged"`
	Stays    fleet.NullString `json:"stays"`
	Refusal  fleet.NullString `json:"refusal"`
}

// List returns the steps of every repository, last first.
func List(ctx context.Context, f *fleet.Fleet) ([]Entry, error) {
	records, err := f.Store.Load()
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	tips := targetTips{}
	for _, step := range slices.Backward(records.Steps) {
		entry := entryOf(step)
		stays, refusal := tips.whyStays(ctx, step)
		if stays != nil {
			entry.Stays = fleet.NullString(stays.Error())
		}
		if stays != nil && step.Removal == nil { // there is no task to bring back either
			refusal = stays
		}
		if refusal == nil {
			refusal = checkIsLast(records.Steps, step)
		}
		if refusal != nil {
			entry.Refusal = fleet.NullString(refusal.Error())
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func entryOf(step *state.Step) Entry {
	entry := Entry{
		ID:     step.ID,
		What:   step.Kind(),
		Time:   step.Time.UTC(),
		Task:   step.Task.ID,
		Name:   step.Task.Name,
		Repo:   step.Task.Repo,
		Target: fleet.NullString(step.Task.Target),
	}
	if step.Landing != nil {
		entry.Commit = fleet.NullString(step.Landing.After)
	}
	if step.Removal != nil {
		entry.Removed = true
		entry.Unmerged = step.Removal.Unmerged
	}
	return entry
}

// targetTips remembers where each target is, since most steps share a few.
type targetTips map[repoBranch]string

type repoBranch struct{ repo, branch string }

// whyStays says why a step's landing, if it has one, would stay in its target.
func (tips targetTips) whyStays(ctx context.Context, step *state.Step) (stays, err error) {
	if step.Landing == nil {
		return nil, nil
	}
	repo := task.RepoOf(&step.Task)
	target := repoBranch{repo: step.Task.Repo, branch: step.Task.Target}
	tip, known := tips[target]
	if !known {
		tip, err = repo.Git().Resolve(ctx, git.Heads+target.branch)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", target.branch, err)
		}
		tips[target] = tip
	}
	return land.WhyStays(ctx, repo, target.branch, tip, *step.Landing)
}
