//go:build !linux || !(amd64 || arm64)

package statcache

import "golang.org/x/sys/unix"

// lstatAt is unix.Fstatat for a path that ends in a NUL. It follows no final link.
func lstatAt(dirFD int, path []byte, st *unix.Stat_t) bool {
	return unix.Fstatat(dirFD, string(path[:len(path)-1]), st, unix.AT_SYMLINK_NOFOLLOW) == nil
}
