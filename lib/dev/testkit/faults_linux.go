package testkit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Fault is what happens to a command at one of its steps.
type Fault string

// The faults.
const (
	Kill     Fault = "kill"      // the command gets SIGKILL, and its children go on
	DiskFull Fault = "disk-full" // from then on, every write to a file fails, its children's too
)

// The structures of seccomp_unotify(2).
type (
	notification struct {
		ID         uint64
		PID, Flags uint32
		Call       int32
		Arch       uint32
		At         uint64
		Args       [6]uint64
	}
	verdict struct {
		ID    uint64
		Value int64
		Errno int32
		Flags uint32
	}
)

// RunFaulty runs an unchanged program, and brings about a fault at its nth step. It reports whether there were that many.
// For a kill, a step is a rename, a deletion or the start of a program; for a full disk, a write.
// The kernel asks here about each system call that may be a step, until the last process that the command started has ended.
func RunFaulty(cmd *exec.Cmd, fault Fault, n int) (reached bool, err error) {
	listener, err := startWatched(cmd)
	if err != nil {
		return false, err
	}
	var mu sync.Mutex
	var steps int
	main, begun, ended := cmd.Process.Pid, false, false
	go answer(listener, func(call notification) unix.Errno {
		mu.Lock()
		defer mu.Unlock()
		process := processOf(call.PID)
		if !begun {
			begun = call.Call == unix.SYS_EXECVE
			return 0
		}
		switch environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", process)); {
		case ended || bytes.Contains(environ, []byte("FL_DETACHED=")) || bytes.Contains(environ, []byte("FL_TASK_ID=")):
		case fault == Kill && call.Call != unix.SYS_WRITE && (process == main || call.Call == unix.SYS_EXECVE):
			if steps++; steps == n {
				_ = syscall.Kill(main, syscall.SIGKILL)
			}
		case fault == DiskFull && call.Call == unix.SYS_WRITE && isFile(call.PID, call.Args[0]):
			if steps++; steps >= n {
				return unix.ENOSPC
			}
		}
		return 0
	})
	_ = cmd.Wait()
	mu.Lock()
	defer mu.Unlock()
	ended = true
	return steps >= n, nil
}

// watcherName is the name under which a test program hands over its filter's descriptor, and becomes its arguments.
// The process that answers cannot start a filtered one itself: Go stops the world for a fork that is waiting for the answer.
const watcherName = "fl-watched"

func init() {
	if os.Args[0] != watcherName {
		return
	}
	runtime.LockOSThread()
	const socket = 3
	listener, err := askAbout(unix.SYS_EXECVE, unix.SYS_RENAMEAT, unix.SYS_UNLINKAT, unix.SYS_WRITE)
	if err == nil && unix.Sendmsg(socket, []byte{0}, unix.UnixRights(listener), nil, 0) == nil && unix.Close(socket) == nil {
		_ = syscall.Exec(os.Args[1], os.Args[1:], os.Environ())
	}
	os.Exit(1)
}

func startWatched(cmd *exec.Cmd) (listener int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "")
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/proc/self/exe", append([]string{watcherName}, cmd.Args...), []*os.File{theirs}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return -1, err
	}
	rights := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, _ := unix.Recvmsg(pair[0], make([]byte, 1), rights, unix.MSG_CMSG_CLOEXEC)
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		fds, err := unix.ParseUnixRights(&messages[0])
		return append(fds, -1)[0], err
	}
	return -1, errors.Join(errors.New("no filter could be installed"), cmd.Wait())
}

// askAbout has the kernel hold those calls of this thread and its children, and returns the descriptor on which it asks.
func askAbout(calls ...uint32) (int, error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for i, call := range calls {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jt: uint8(len(calls) - i)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}

func answer(listener int, decide func(notification) unix.Errno) {
	defer unix.Close(listener)
	for polled := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}; polled[0].Revents&unix.POLLHUP == 0; {
		var call notification
		if _, err := unix.Poll(polled, -1); err != nil || polled[0].Revents&unix.POLLIN == 0 {
			continue
		} else if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 {
			continue // its caller has been killed
		}
		reply := verdict{ID: call.ID, Errno: -int32(decide(call))}
		if reply.Errno == 0 {
			reply.Flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		}
		_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&reply)))
	}
}

func processOf(thread uint32) (pid int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", thread))
	_, rest, _ := strings.Cut(string(status), "Tgid:")
	_, _ = fmt.Sscan(rest, &pid)
	return pid
}

func isFile(thread uint32, fd uint64) bool {
	link := fmt.Sprintf("/proc/%d/fd/%d", thread, fd)
	target, _ := os.Readlink(link) // an eventfd passes for regular, and has no path
	info, err := os.Stat(link)
	return err == nil && info.Mode().IsRegular() && strings.HasPrefix(target, "/")
}
