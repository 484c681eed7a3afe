package trash

import (
	"path/filepath"

	"fl/lib/git"
	"fl/lib/state"
)

// These names are stored data: a newer fl must find what an older one removed.

// The folders that hold one folder for each removal.
const (
	trashFolder  = "trash"     // in fl's part of the repository
	besideFolder = ".fl-trash" // next to a worktree that is on another mount than its repository
)

// trashDir returns the folder that holds the parts of a removed task.
func trashDir(repo *git.Repo, step *state.Step) string { return repo.Private(trashFolder, step.ID) }

// trashedFiles returns where a removed worktree goes if it is on its repository's mount.
func trashedFiles(repo *git.Repo, step *state.Step) string {
	return filepath.Join(trashDir(repo, step), "files")
}

// trashedFilesBeside returns where the worktree at path goes if it is on another mount, which a rename cannot leave.
func trashedFilesBeside(path string, step *state.Step) string {
	return filepath.Join(filepath.Dir(path), besideFolder, step.ID)
}

// trashedGitDir returns where a removed worktree's git directory goes.
func trashedGitDir(repo *git.Repo, step *state.Step) string {
	return filepath.Join(trashDir(repo, step), "git")
}

// storedListFile returns the list of the files that compact has deleted. It exists once the trash has been compacted.
func storedListFile(repo *git.Repo, step *state.Step) string {
	return filepath.Join(trashDir(repo, step), "shed")
}

// keptLFSDir returns the folder of a removal's own links to LFS content.
func keptLFSDir(repo *git.Repo, step *state.Step) string {
	return filepath.Join(trashDir(repo, step), "lfs")
}

func trashLockFile(repo *git.Repo, step *state.Step) string { return trashDir(repo, step) + ".lock" }

// pinPrefix returns the prefix of the refs that keep a removed task's work.
func pinPrefix(step *state.Step) string { return "refs/fl/removed/" + step.ID + "/" }

// The refs under pinPrefix.
const (
	branchPin   = "branch"
	headPin     = "head"
	indexPin    = "index"
	snapshotPin = "snapshot"
)
