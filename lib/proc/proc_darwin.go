package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func describe(p *unix.KinfoProc) (info, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	if p.Proc.P_stat == zombie || p.Proc.P_pid == 0 {
		return info{}, false
	}
	return info{ID{int(p.Proc.P_pid), strconv.FormatInt(p.Proc.P_starttime.Nano(), 10)}, int(p.Eproc.Ppid)}, true
}

func inspect(pid int) (info, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return info{}, false
	}
	return describe(p)
}

func table() ([]info, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []info
	for i := range rows {
		if p, ok := describe(&rows[i]); ok {
			all = append(all, p)
		}
	}
	return all, err
}

func environ(pid int) []string {
	// The reply is a 4-byte argument count, then the path, arguments and environment as C strings.
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	return strings.Split(string(raw[4:]), "\x00")
}

// AdoptOrphans does nothing: macOS has no subreapers, so orphans are found by their environment alone.
func AdoptOrphans() {}

// Inside finds nothing: macOS gives other processes' directories only through cgo.
func Inside(string) []int { return nil }

// GetTermios is the ioctl that reads a terminal's settings.
const GetTermios = unix.TIOCGETA

// MaxLine is the longest line that a terminal in line mode passes on whole.
const MaxLine = 1023

// TiedToParent does nothing here: macOS cannot end a child with its parent.
func TiedToParent() *syscall.SysProcAttr { return nil }

// RunningProgram returns the program's name: macOS has no path to a running program whose file is deleted.
func RunningProgram() string { return "fl" }

// ReadsTerminal finds no reader: macOS does not tell of one.
func ReadsTerminal(*os.File) bool { return false }

// Name returns the name of the process's program, or "" once it has ended.
func (id ID) Name() string {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", id.PID)
	if err != nil {
		return ""
	}
	return unix.ByteSliceToString(p.Proc.P_comm[:])
}
