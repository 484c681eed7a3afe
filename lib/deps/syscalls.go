package deps

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

// Package os spends several system calls on each file that it opens, and looks up each path from its top.
// With tens of thousands of small files that is much of the work, so these use bare descriptors.

// retry repeats a system call that a signal has cut short, as happens on FUSE and network filesystems.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func openAt(folder int, name string, flags int, mode uint32) (fd int, err error) {
	err = retry(func() error {
		fd, err = unix.Openat(folder, name, flags|unix.O_CLOEXEC, mode)
		return err
	})
	return fd, err
}

// descriptor is an open file, as an io.Reader and an io.Writer.
type descriptor int

func (d descriptor) Read(buffer []byte) (n int, err error) {
	err = retry(func() error {
		n, err = unix.Read(int(d), buffer)
		return err
	})
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, io.EOF
	}
	return n, nil
}

func (d descriptor) Write(content []byte) (written int, err error) {
	for written < len(content) {
		n, err := unix.Write(int(d), content[written:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

// create makes a file in an open folder, and has fill write it.
func create(folder int, name string, mode uint32, fill func(target descriptor) error) error {
	target, err := openAt(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode&0o777)
	if err != nil {
		return err
	}
	fillErr := fill(descriptor(target))
	closeErr := unix.Close(target)
	return errors.Join(fillErr, closeErr)
}
