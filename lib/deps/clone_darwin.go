package deps

import (
	"io"

	"golang.org/x/sys/unix"
)

// clone copies an open file to a new name in an open folder, by reflink where the filesystem can.
func (c *copying) clone(source descriptor, folder int, file File, buffer []byte) error {
	if !c.noReflink.Load() {
		if unix.Fclonefileat(int(source), folder, file.Name, 0) == nil {
			return nil
		}
		c.noReflink.Store(true)
	}
	return create(folder, file.Name, file.Mode, func(target descriptor) error {
		_, err := io.CopyBuffer(target, source, buffer)
		return err
	})
}
