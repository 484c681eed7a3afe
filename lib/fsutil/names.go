package fsutil

import (
	"errors"

	"golang.org/x/sys/unix"
)

// ReadNames lists an open folder, in no order. It is for walks of many folders, which reuse the buffer.
func ReadNames(folder int, buffer []byte) (names []string, err error) {
	for {
		n, err := unix.ReadDirent(folder, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buffer[:n], -1, names)
	}
}
