package proc

import "golang.org/x/sys/unix"

// BootID returns a text that is different each time the machine starts.
func BootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid") // every macOS that Go runs on has it
	return id
}
