//go:build !linux

package hold

import "net"

// isOutsideSandbox is true of every peer, since only Linux has the sandbox.
func isOutsideSandbox(net.Conn) bool { return true }
