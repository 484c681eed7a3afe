package agent

import (
	"os"
	"path/filepath"

	"fl/lib/config"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// Home is a folder, or a file, of settings that all agents of a kind read. The names are of what is directly in it.
type Home struct {
	Path          string
	Conversations string
	Login         string
	Secrets       []string // other logins, of which its own sandbox gets a copy
	Control       string   // a folder through which one agent could drive another, or an editor
	Shared        []string // patterns for other data, which runs nothing
	Scratch       []string // patterns for what an agent makes anew if it is missing

	// Whole is for a folder of data that cannot be shared file by file, as a database and its journal cannot.
	// A sandbox gets all of it, but for the folders that Scratch names. With a Login of ".", no other sandbox gets any.
	Whole bool
}

// Homes returns where the kind keeps its settings.
func (k Kind) Homes() []Home {
	if k.profile.homes == nil {
		return nil
	}
	return k.profile.homes(k)
}

// homeDir returns the kind's main folder of settings.
func (k Kind) homeDir() string {
	if dir := k.movedHome(); dir != "" {
		return dir
	}
	return fsutil.FromHome(k.profile.defaultHome)
}

// movedHome returns the folder of settings that the kind's table or the environment names, or "".
func (k Kind) movedHome() string {
	if k.Home != "" {
		return k.Home
	}
	return k.homeValue()
}

// xdgFolder returns a program's folder in the XDG base directory that a variable names, or else in the usual one.
func xdgFolder(variable, usual, name string) string {
	base := os.Getenv(variable)
	if base == "" {
		base = fsutil.FromHome(usual)
	}
	return filepath.Join(base, name)
}

// Environment returns the variables that every run of the kind's program gets, as NAME=VALUE.
func (k Kind) Environment() []string {
	if k.Home == "" {
		return nil
	}
	return []string{k.profile.homeVariable + "=" + k.Home}
}

// Trusts reports whether the agent would start in a repository without asking about it.
func (k Kind) Trusts(repo string) bool {
	return k.profile.trusts == nil || k.profile.trusts(k, repo)
}

// AsksAboutTrust reports whether Trusts can ever be false.
func (k Kind) AsksAboutTrust() bool { return k.profile.trusts != nil }

// TrustsByPath reports whether an answer in one worktree says nothing of the repository, or of its other worktrees.
func (k Kind) TrustsByPath() bool { return k.profile.trustsByPath }

// TrustsTask is Trusts for a task, whose worktree the user may also have trusted through the folder that holds it.
func (k Kind) TrustsTask(t *state.Task) bool { return k.Trusts(t.Repo) || k.Trusts(t.Path) }

// HomeVariables returns the variables that say where agents keep their settings.
func HomeVariables() (names []string) {
	for _, p := range builtIn {
		if p.homeVariable != "" {
			names = append(names, p.homeVariable)
		}
	}
	return names
}

// accounts returns the kinds that have a folder of settings to themselves. A wrapper shares the built-in kind's.
func accounts(c config.Config) (kinds []Kind) {
	for _, k := range Kinds(c) {
		isBuiltIn := k.Name == k.profile.name
		if isBuiltIn || k.Home != "" {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

// PrivatePaths returns what no sandbox may reach among the settings of any account: logins and control folders.
func PrivatePaths(c config.Config) (paths []string) {
	kinds := accounts(c)
	for _, p := range builtIn { // a table may have moved a built-in kind away from a folder that is still in use
		kinds = append(kinds, Named(p.name))
	}
	for _, k := range kinds {
		for _, home := range k.Homes() {
			if home.Login != "" {
				paths = append(paths, filepath.Join(home.Path, home.Login))
			}
			for _, name := range home.Secrets {
				paths = append(paths, filepath.Join(home.Path, name))
			}
			if home.Control != "" {
				paths = append(paths, filepath.Join(home.Path, home.Control))
			}
		}
	}
	return paths
}
