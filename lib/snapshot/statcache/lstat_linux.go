//go:build amd64 || arm64

package statcache

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// lstatAt is unix.Fstatat for a path that ends in a NUL, and so need not be copied. It follows no final link.
func lstatAt(dirFD int, path []byte, st *unix.Stat_t) bool {
	_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT,
		uintptr(dirFD), uintptr(unsafe.Pointer(&path[0])), uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	return errno == 0
}
