package hold

import (
	"fmt"
	"net"
	"os"
	"syscall"
)

// isOutsideSandbox reports whether a peer is known to share the holder's PID namespace, which nothing in a sandbox does.
func isOutsideSandbox(conn net.Conn) bool {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return false
	}
	var peer *syscall.Ucred
	_ = raw.Control(func(fd uintptr) { // after any failure the peer is unknown
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if peer == nil || err != nil {
		return false
	}
	theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", peer.Pid))
	if err != nil {
		return false
	}
	ours, _ := os.Readlink("/proc/self/ns/pid") // unread, it matches none
	return theirs == ours
}
