package dashboard

import (
	"fmt"

	"fl/lib/fleet"
	"fl/lib/ui"
)

// followUp is a suggested next task.
type followUp struct{ title, prompt string }

// followUps returns at most two suggestions, by fixed rules.
func followUps(t *fleet.Row) []followUp {
	switch t.Stage {
	case fleet.Merged:
		return []followUp{
			{"Verify applied work", fmt.Sprintf("Verify %s, which has just landed on %s: run the project's checks, and fix anything that it broke.", t.Name, t.Target)},
			{"Polish follow-through", fmt.Sprintf("Polish %s, which has just landed on %s: bring the docs and wording up to date, and cover edge cases.", t.Name, t.Target)},
		}
	case fleet.Ready:
		count := func(n int, noun string) string {
			if n == 0 {
				return ""
			}
			return ui.Plural(n, noun)
		}
		c := t.Review
		scope := joined(", ", count(c.Files, "changed file"), count(c.Ahead, "commit"), count(c.Untracked, "untracked file"))
		second := followUp{"Add regression coverage", fmt.Sprintf("Cover %s with tests that would fail without its changes from %s.", t.Name, t.Target)}
		if c.Untracked > 0 {
			second = followUp{"Clean untracked files", fmt.Sprintf("Clean %s of stray files: commit, ignore or remove each one that it adds to %s.", t.Name, t.Target)}
		}
		return []followUp{
			{"Harden before apply", fmt.Sprintf("Harden %s (%s): inspect its diff from %s, run the project's checks, and fix any regression.", t.Name, scope, t.Target)},
			second,
		}
	}
	return nil
}
