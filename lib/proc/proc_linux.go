package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Start times count from boot, so they need the boot's id to be unique.
var bootID = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	first, _, _ := strings.Cut(string(id), "-")
	return first
})

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func inspect(pid int) (info, bool) {
	stat, err := os.ReadFile(procPath(pid, "stat"))
	if err != nil {
		return info{}, false
	}
	// The command name, in brackets, may hold anything; proc(5) numbers the fields after it from 3.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 20 || fields[0] == "Z" || fields[0] == "X" {
		return info{}, false
	}
	parent, _ := strconv.Atoi(fields[1])
	session, _ := strconv.Atoi(fields[3])
	id := ID{PID: pid, Start: bootID() + "+" + fields[19]}
	return info{ID: id, parent: parent, session: session, hasTerminal: fields[4] != "0"}, true
}

func table() ([]info, error) {
	entries, err := os.ReadDir("/proc")
	var all []info
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := inspect(pid); ok {
				all = append(all, p)
			}
		}
	}
	return all, err
}

func environ(pid int) []string {
	env, _ := os.ReadFile(procPath(pid, "environ")) // other users' are unreadable, and not ours
	return strings.Split(string(env), "\x00")
}

// AdoptOrphans makes this process the parent of any descendant whose own parent exits.
func AdoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func program(pid int) string {
	path, _ := os.Readlink(procPath(pid, "exe"))
	return path
}

func workingDir(pid int) string {
	path, _ := os.Readlink(procPath(pid, "cwd")) // other users' are unreadable, and not ours
	return path
}

const withholdsEnvironments = false

// GetTermios is the ioctl that reads a terminal's settings.
const GetTermios = unix.TCGETS

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 4095

// TiedToParent has a child sent SIGTERM if this process is killed.
func TiedToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }

// RunningProgram returns a path that runs this program for as long as this process lives, even once its file is deleted.
func RunningProgram() string { return procPath(os.Getpid(), "exe") }

// ReadsTerminal reports whether a process is blocked in a read of the terminal whose master that is.
// Such a reader holds the terminal's read lock, which a read of no bytes then fails to get.
func ReadsTerminal(master *os.File) bool {
	number, err := unix.IoctlGetUint32(int(master.Fd()), unix.TIOCGPTN)
	if err != nil {
		return false
	}
	fd, err := unix.Open(fmt.Sprint("/dev/pts/", number), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	_, err = unix.Read(fd, nil)
	return errors.Is(err, unix.EAGAIN)
}

// Name returns the name of the process's program, or "" once it has ended.
func (id ID) Name() string {
	name, _ := os.ReadFile(procPath(id.PID, "comm"))
	return strings.TrimSpace(string(name))
}

// SeesReaders says that ReadsTerminal works here.
const SeesReaders = true
