package snapshot

import "slices"

// Bases returns the commits, besides the target's tip, whose history is not the task's own work:
// the snapshots that have landed, and the old commits of a rewritten target.
func (s *Snapshot) Bases() []string { return slices.Clone(s.landed) }
