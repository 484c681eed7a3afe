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

	"fl/lib/agent"
	"fl/lib/fault"
	"fl/lib/small"
)

// Env is set inside the sandbox.
const Env = "FL_SANDBOXED"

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
	if os.Geteuid() == 0 { // without this root cannot make a user namespace, which Codex's own sandbox needs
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
		return "", fault.New(fault.Failed, "this system allows no sandbox: %s", cmp.Or(agent.Headline(string(said), agent.MaxMessage), err.Error())).
			Hint("allow bubblewrap its user namespaces, or see the wrap setting")
	}
	return path, nil
})

// Available returns an error unless a sandbox can be had.
func Available() error {
	_, err := program()
	return err
}

// Wrap returns the command line that runs argv in dir, with everything readable but for the sockets' folders and the given paths.
func Wrap(paths map[string]Access, dir string, argv []string) ([]string, error) {
	bwrap, err := program()
	if err != nil {
		return nil, err
	}
	rules := map[string]Access{}
	add := func(access Access, paths ...string) {
		for _, path := range paths {
			if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(real) && real != "/" {
				rules[real] = access
			}
		}
	}
	// What a program needs may be inside a hidden folder, as DNS is in /run.
	home := os.Getenv("HOME")
	add(Readable, append(filepath.SplitList(os.Getenv("PATH")), home, argv[0], "/etc/resolv.conf", os.Getenv("GIT_CONFIG_GLOBAL"))...)
	add(Hidden, "/tmp", "/run", home+"/.cache", home+"/.ssh", home+"/.gnupg")
	for _, name := range []string{"XDG_RUNTIME_DIR", "TMPDIR"} {
		add(Hidden, os.Getenv(name))
	}
	tmux, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"), "tmux-*"))
	add(Hidden, append(tmux, os.Getenv("ZELLIJ_SOCKET_DIR"), os.Getenv("SSH_AUTH_SOCK"))...)
	for _, access := range []Access{Hidden, Readable, Writable} {
		add(access, slices.DeleteFunc(slices.Collect(maps.Keys(paths)), func(path string) bool { return paths[path] != access })...)
	}

	args := append([]string{bwrap}, isolation()...)
	sorted := slices.Sorted(maps.Keys(rules)) // a folder comes before all that is in it
	for i, path := range sorted {
		inherited := Readable
		for _, above := range sorted[:i] {
			if small.Within(path, above) {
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
	return slices.Concat(args, []string{"--setenv", Env, "1", "--unsetenv", "SSH_AUTH_SOCK", "--chdir", dir, "--"}, argv), nil
}
