package proc

import (
	"os"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func readRow(p *unix.KinfoProc) (info, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	if p.Proc.P_stat == zombie || p.Proc.P_pid == 0 {
		return info{}, false
	}
	const noDevice = -1
	id := ID{PID: int(p.Proc.P_pid), Start: strconv.FormatInt(p.Proc.P_starttime.Nano(), 10)}
	session, _ := unix.Getsid(id.PID) // it may have ended
	return info{ID: id, parent: int(p.Eproc.Ppid), session: session, hasTerminal: p.Eproc.Tdev != noDevice}, true
}

func inspect(pid int) (info, bool) {
	p, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return info{}, false
	}
	return readRow(p)
}

func table() ([]info, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []info
	for i := range rows {
		if p, ok := readRow(&rows[i]); ok {
			all = append(all, p)
		}
	}
	return all, err
}

const withholdsEnvironments = true

func environ(pid int) []string {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid) // other users' are unreadable, and not ours
	return environmentInProcArgs(raw)
}

// pidInfo asks for one flavour of libproc's proc_pidinfo, as sys/proc_info.h describes it. A failure leaves zeros.
func pidInfo(pid, flavour, size int) []byte {
	const callPIDInfo = 2
	reply := make([]byte, size)
	//nolint:staticcheck // libproc itself would need cgo
	_, _, _ = unix.Syscall6(unix.SYS_PROC_INFO, callPIDInfo, uintptr(pid), uintptr(flavour), 0, uintptr(unsafe.Pointer(&reply[0])), uintptr(size))
	return reply
}

func workingDir(pid int) string {
	// The reply is the working and the root directory, each as 152 bytes about its vnode and then a path.
	const vnodePathInfo, pathOffset, pathSize = 9, 152, 1024
	reply := pidInfo(pid, vnodePathInfo, 2*(pathOffset+pathSize))
	return unix.ByteSliceToString(reply[pathOffset : pathOffset+pathSize])
}

func program(pid int) string {
	const pathInfo, size = 11, 4096
	return unix.ByteSliceToString(pidInfo(pid, pathInfo, size))
}

// AdoptOrphans does nothing: macOS has no subreapers, so a Tree has to search for its orphans.
func AdoptOrphans() {}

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

// SeesReaders says that ReadsTerminal does not work here.
const SeesReaders = false
