package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

const (
	monitorSocket = "fsmonitor--daemon.ipc"

	// monitorPatience is how long an answer may take. A monitor that keeps up takes under a millisecond.
	monitorPatience = 250 * time.Millisecond
)

// Monitor is the git fsmonitor--daemon that the user's git has started for a worktree. fl only asks it, and never starts one.
type Monitor struct {
	Started time.Time // it tells one run of the daemon from the next
	gitDir  string
}

// MonitorOf returns the monitor of a linked worktree, or nil if it has none that can be believed. The daemon may have died since.
//
// Git puts the socket elsewhere, by fsmonitor.socketDir, only on a network filesystem. There it misses other machines' writes.
func (r *Repo) MonitorOf(ctx context.Context, w *Worktree) *Monitor {
	started, exists := w.monitorStart()
	if !exists || !r.mayUseMonitor(ctx, w) {
		return nil
	}
	var link unix.Stat_t
	if unix.Lstat(DotGitIn(w.Path), &link) != nil {
		return nil
	}
	if time.Unix(link.Ctim.Unix()).After(started) { // the folder may have been made anew, while the daemon watches the old one
		return nil
	}
	return &Monitor{Started: started, gitDir: w.GitDir}
}

func (r *Repo) mayUseMonitor(ctx context.Context, w *Worktree) bool {
	if w.Confine != nil { // a sandboxed agent could hide a write from the monitor, as through a memory map
		return false
	}
	enabled, _ := r.Enabled(ctx, "core.fsmonitor") // settings that cannot be read enable nothing
	return enabled
}

func (w *Worktree) monitorStart() (started time.Time, exists bool) {
	info, err := os.Lstat(filepath.Join(w.GitDir, monitorSocket))
	if err != nil {
		return time.Time{}, false
	}
	return info.ModTime(), true
}

// MonitoredGit returns g with the worktree's monitor switched on, if one is running. It is for what is only displayed.
func (r *Repo) MonitoredGit(ctx context.Context, w *Worktree, g Git) Git {
	if !r.mayUseMonitor(ctx, w) {
		return g
	}
	if fsutil.Exists(filepath.Join(w.Path, ".gitmodules")) { // git would start a monitor in each submodule
		return g
	}
	conn, err := dialMonitor(ctx, w.GitDir)
	if err != nil { // git would start one
		return g
	}
	conn.Close()
	return g.Config("core.fsmonitor=true")
}

// MonitorReport is a monitor's answer.
type MonitorReport struct {
	Token    string   // stands for the moment of this answer
	Complete bool     // false if the monitor does not know what has changed
	Paths    []string // the files and folders that may have changed, from the top of the worktree, with no final slash
}

// ChangesSince asks what has changed since an earlier report's token, which may be "". The daemon first waits for the event
// of a cookie file of its own, so the answer covers every write that was made before the call.
func (m *Monitor) ChangesSince(ctx context.Context, token string) (MonitorReport, error) {
	if token == "" {
		token = "builtin:none" // it is no daemon's, and so gets a trivial answer
	}
	conn, err := dialMonitor(ctx, m.gitDir)
	if err != nil {
		return MonitorReport{}, fmt.Errorf("reach the file monitor: %w", err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(monitorPatience)); err != nil {
		return MonitorReport{}, fmt.Errorf("ask the file monitor: %w", err)
	}
	if _, err := fmt.Fprintf(conn, "%04x%s%s", len(flushPacket)+len(token), token, flushPacket); err != nil {
		return MonitorReport{}, fmt.Errorf("ask the file monitor: %w", err)
	}
	answer, err := readPackets(bufio.NewReader(conn))
	if err != nil {
		return MonitorReport{}, fmt.Errorf("read the file monitor's answer: %w", err)
	}
	return parseMonitorReport(answer)
}

func dialMonitor(ctx context.Context, gitDir string) (net.Conn, error) {
	const longestSocketPath = 103
	dialer := net.Dialer{Timeout: monitorPatience}
	socket := filepath.Join(gitDir, monitorSocket)
	if len(socket) <= longestSocketPath {
		return dialer.DialContext(ctx, "unix", socket)
	}
	dir, err := os.Open(gitDir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dialer.DialContext(ctx, "unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), monitorSocket))
}

// flushPacket ends a message of pkt-lines, each of which starts with its length in as many hexadecimal digits.
const flushPacket = "0000"

// readPackets returns the content of one message, by gitprotocol-common(5).
func readPackets(r io.Reader) (string, error) {
	var content []byte
	var digits [len(flushPacket)]byte
	for {
		if _, err := io.ReadFull(r, digits[:]); err != nil {
			return "", err
		}
		if string(digits[:]) == flushPacket {
			return string(content), nil
		}
		length, err := strconv.ParseUint(string(digits[:]), 16, 16)
		if err != nil || int(length) < len(digits) {
			return "", fmt.Errorf("%q is not the length of a packet", digits)
		}
		start := len(content)
		content = append(content, make([]byte, int(length)-len(digits))...)
		if _, err := io.ReadFull(r, content[start:]); err != nil {
			return "", err
		}
	}
}

// parseMonitorReport reads a token and then paths, each ended by a NUL. A trivial answer has the path "/".
func parseMonitorReport(answer string) (MonitorReport, error) {
	records := split(answer, "\x00")
	if len(records) == 0 || !strings.HasPrefix(records[0], "builtin:") {
		return MonitorReport{}, errors.New("the file monitor's answer has no token")
	}
	paths := records[1:]
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	isOdd := func(path string) bool { return path == "." || !filepath.IsLocal(path) || filepath.Clean(path) != path }
	if slices.ContainsFunc(paths, isOdd) {
		return MonitorReport{Token: records[0]}, nil
	}
	return MonitorReport{Token: records[0], Complete: true, Paths: paths}, nil
}
