package task

import (
	"errors"
	"fmt"
	"net"
	"syscall"

	"fl/lib/state"
)

// The ports that tasks are given. They end below those that the system hands out by itself.
const (
	firstPort = 4310
	lastPort  = 32767
)

// AssignPort gives a task that is not among the records a port that no task has, keeping its own if it can.
// A new port is the lowest that nothing listens on.
func AssignPort(records *state.Records, t *state.Task) {
	taken := map[int]bool{}
	for _, other := range records.Tasks {
		taken[other.Port] = true
	}
	if t.Port == 0 || taken[t.Port] {
		t.Port = freePort(taken, portInUse)
	}
}

func freePort(taken map[int]bool, inUse func(port int) bool) int {
	for port := firstPort; port < lastPort; port++ {
		if !taken[port] && !inUse(port) {
			return port
		}
	}
	return lastPort
}

// portInUse reports whether a program is known to listen on a port of the loopback address.
func portInUse(port int) bool {
	listener, err := net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return errors.Is(err, syscall.EADDRINUSE)
	}
	_ = listener.Close()
	return false
}
