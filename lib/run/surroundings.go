package run

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fl/lib/diag"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// startDir returns the folder that a task's agent starts in: the one that the user spawned it from, if its worktree has that.
func startDir(t *state.Task) string {
	if t.Subdir == "" {
		return t.Path
	}
	dir := filepath.Join(t.Path, t.Subdir)
	real, _ := filepath.EvalSymlinks(dir + "/.") // it is empty unless that is a folder
	top, _ := filepath.EvalSymlinks(t.Path)
	if real == "" || !fsutil.Within(real, top) {
		return t.Path
	}
	return dir
}

// An agent outlives the login that started it, and that login's ssh-agent with it. So the agent's SSH_AUTH_SOCK
// names a link among the task's files, which a later login points at its own socket.

const (
	sshSocketVariable = "SSH_AUTH_SOCK"
	sshLinkName       = "ssh"
	maxSocketPath     = 103 // bytes, on macOS
)

// sshEnvironment makes a task's link, and returns the entry that has its agent use that.
func sshEnvironment(store state.Store, t *state.Task) []string {
	link := store.TaskFile(t.ID, sshLinkName)
	socket := callersSSHSocket(store)
	if socket == "" || t.Sandbox || len(link) > maxSocketPath {
		_ = os.Remove(link) // an earlier launch may have made one
		return nil
	}
	if err := fsutil.ReplaceLink(link, socket); err != nil {
		diag.Errorf("link the ssh-agent of %s: %v", t.Name, err)
		return nil
	}
	return []string{sshSocketVariable + "=" + link}
}

// callersSSHSocket returns the socket of this login. In an agent, that is where its own link leads.
func callersSSHSocket(store state.Store) string {
	socket := os.Getenv(sshSocketVariable)
	if fsutil.Within(socket, store.Dir) {
		socket, _ = os.Readlink(socket) // that task may have been removed
	}
	if !filepath.IsAbs(socket) {
		return ""
	}
	return socket
}

// LendSSHAgent gives this login's ssh-agent to each task whose own has gone, and to those that are named in any case.
func LendSSHAgent(store state.Store, ids ...string) {
	socket := callersSSHSocket(store)
	if socket == "" || !isListening(socket) {
		return
	}
	for _, id := range store.Live().IDs() {
		link := store.TaskFile(id, sshLinkName)
		old, err := os.Readlink(link)
		if err != nil || old == socket {
			continue
		}
		if isListening(old) && !slices.Contains(ids, id) {
			continue
		}
		if err := fsutil.ReplaceLink(link, socket); err != nil {
			diag.Errorf("link the ssh-agent of %s: %v", id, err)
		}
	}
}

func isListening(socket string) bool {
	conn, err := net.DialTimeout("unix", socket, time.Second)
	if err == nil {
		_ = conn.Close() // nothing was written
	}
	return err == nil
}
