// Package sandbox runs a program under bubblewrap, able to write only where it is allowed to.
//
// A read-only mount does not keep a program from connecting to a socket, and many sockets run commands: a holder's,
// tmux's, the session bus. So the folders that they are kept in are hidden, as are other processes.
package sandbox

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"fl/lib/env"
	"fl/lib/fault"
	"fl/lib/fsutil"
	"fl/lib/git"
	"fl/lib/text"
)

// Access is what may be done with a path, and with all below it that has no access of its own.
type Access int

// The kinds of access.
const (
	Hidden Access = iota // it is an empty folder, whose content ends with the sandbox
	Readable
	Writable
)

func isolation() []string {
	args := []string{"--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if os.Geteuid() == 0 { // without this root cannot make a user namespace, which an agent's own sandbox may need
		args = append(args, "--unshare-user", "--cap-add", "CAP_SETFCAP")
	}
	return args
}

var program = sync.OnceValues(func() (string, error) {
	path, err := exec.LookPath("bwrap")
	if err != nil {
		return "", fault.New(fault.Failed, "the sandbox needs bwrap, which is not on PATH").
			Hint("on Linux, install bubblewrap; elsewhere, see the wrap setting")
	}
	if said, err := exec.Command(path, append(isolation(), "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return "", fault.New(fault.Failed, "this system allows no sandbox: %s", cmp.Or(text.Headline(string(said), text.MaxMessage), err.Error())).
			Hint("allow bubblewrap its user namespaces, or see the wrap setting")
	}
	return path, nil
})

// Available returns an error unless a sandbox can be had.
func Available() error {
	_, err := program()
	return err
}

// Box is what one program may reach. All else is readable, but for sockets, credentials and fl's own state.
type Box struct {
	Paths map[string]Access
	Dir   string   // where it starts; by default where its caller is
	Extra []string // bubblewrap's arguments for more mounts, which go over the rest
}

// ForCheckout returns the box for a repository's code in one of its checkouts, with that access to the checkout.
func ForCheckout(repo *git.Repo, dir string, access Access) Box {
	paths := map[string]Access{repo.Root: Readable, repo.Common: Readable}
	paths[dir] = access
	if info, err := os.Lstat(git.DotGitIn(dir)); err == nil && (!info.IsDir() || dir == repo.Root) {
		paths[git.DotGitIn(dir)] = Readable // a side checkout's own is a folder, and is thrown away
	}
	return Box{Paths: paths, Dir: dir}
}

// Wrap returns the command line that runs argv in the box.
func (b Box) Wrap(argv []string) ([]string, error) {
	bwrap, err := program()
	if err != nil {
		return nil, err
	}
	args := slices.Concat([]string{bwrap}, isolation(), mounts(b.rules(argv[0])), b.Extra)
	// The home folder cannot be written, and npm will not run without a cache.
	args = append(args, "--setenv", env.Sandboxed, "1", "--setenv", "npm_config_cache", "/tmp/npm", "--unsetenv", "SSH_AUTH_SOCK")
	if b.Dir != "" {
		args = append(args, "--chdir", b.Dir)
	}
	return slices.Concat(args, []string{"--"}, argv), nil
}

// rules returns the access to each path that exists and has a rule, by its real name. A later rule for a path wins.
func (b Box) rules(executable string) map[string]Access {
	rules := map[string]Access{}
	add := func(access Access, paths ...string) {
		for _, path := range paths {
			if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(real) && real != "/" {
				rules[real] = access
			}
		}
	}
	// What a program needs may be inside a hidden folder, as DNS is in /run.
	add(Readable, filepath.SplitList(os.Getenv("PATH"))...)
	add(Readable, os.Getenv("HOME"), executable, "/etc/resolv.conf", os.Getenv("GIT_CONFIG_GLOBAL"))
	add(Hidden, sockets()...)
	add(Hidden, credentials()...)
	for _, access := range []Access{Hidden, Readable, Writable} {
		for path, given := range b.Paths {
			if given == access {
				add(access, path)
			}
		}
	}
	return rules
}

// mounts returns bubblewrap's arguments for some rules.
func mounts(rules map[string]Access) (args []string) {
	sorted := slices.Sorted(maps.Keys(rules)) // a folder comes before all that is in it
	for i, path := range sorted {
		inherited := Readable
		for _, above := range sorted[:i] {
			if fsutil.Within(path, above) {
				inherited = rules[above]
			}
		}
		switch info, _ := os.Stat(path); {
		case rules[path] == Writable:
			args = append(args, "--bind", path, path)
		case rules[path] == Readable && inherited != Readable:
			args = append(args, "--ro-bind", path, path)
		case rules[path] == Hidden && info != nil && info.IsDir():
			args = append(args, "--tmpfs", path)
		case rules[path] == Hidden && inherited != Hidden:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return args
}
