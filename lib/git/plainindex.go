package git

// HasPlainIndex reports whether the worktree's index is known to have no flags and no conflicts. It runs no git.
func (w *Worktree) HasPlainIndex(hashSize int) bool {
	index, err := ReadIndex(w.IndexFile(), hashSize)
	return err == nil && index.Plain
}
