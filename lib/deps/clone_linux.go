package deps

import (
	"io"

	"golang.org/x/sys/unix"
)

// clone copies an open file to a new name in an open folder, by reflink where the filesystem can.
func (c *copying) clone(source descriptor, folder int, file File, buffer []byte) error {
	return create(folder, file.Name, file.Mode, func(target descriptor) error {
		if !c.noReflink.Load() {
			if unix.IoctlFileClone(int(target), int(source)) == nil {
				return nil
			}
			c.noReflink.Store(true)
		}
		if file.Size > bufferSize {
			copyInKernel(source, target)
		}
		_, err := io.CopyBuffer(target, source, buffer)
		return err
	})
}

// copyInKernel copies as much as the kernel will, and leaves both files at the place where it stopped.
func copyInKernel(source, target descriptor) {
	for {
		if n, err := unix.CopyFileRange(int(source), nil, int(target), nil, 1<<30, 0); err != nil || n == 0 {
			return
		}
	}
}
