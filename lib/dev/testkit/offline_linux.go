package testkit

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const offlineMark = "FL_TEST_OFFLINE"

// Offline runs tests in a copy of this process whose only network is loopback, where the system allows that.
func Offline(tests func() int) int {
	if os.Getenv(offlineMark) != "" {
		if err := raiseLoopback(); err != nil {
			panic(err)
		}
		return tests()
	}
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), offlineMark+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	flags := "-n"
	if os.Geteuid() != 0 {
		flags = "-rn"
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	// Some systems let the namespace be made and then allow nothing in it, so one is tried out first.
	if exec.Command("unshare", flags, "true").Run() != nil || cmd.Start() != nil {
		return tests()
	}
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
