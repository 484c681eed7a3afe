package deps

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// A link or a script that names the source checkout differs in each copy. So it gets no receipt,
// and it is not written until the checkout that it is for is known.

func (c *copying) copyLink(pair *folderPair, file File) error {
	link := filepath.Join(c.From, pair.Path, file.Name)
	target, err := os.Readlink(link)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	leavesCheckout := !filepath.IsAbs(target) && !filepath.IsLocal(filepath.Join(pair.Path, target))
	if leavesCheckout {
		target = filepath.Join(c.From, pair.Path, target)
	}
	if leavesCheckout || strings.Contains(target, c.From) {
		if c.To == "" {
			return nil
		}
		return unix.Symlinkat(fsutil.Repoint(target, c.From, c.To), pair.to, file.Name)
	}
	if err := unix.Symlinkat(target, pair.to, file.Name); err != nil {
		return err
	}
	return c.issuer.forFile(pair, file, func() (Stamp, error) { return stampAt(unix.AT_FDCWD, link) })
}

func (c *copying) copyFile(pair *folderPair, file File) error {
	source, err := c.openSource(pair, file.Name)
	if isGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unix.Close(int(source))

	script, err := c.readIfNamesSource(source, pair.Path, file)
	if err != nil {
		return err
	}
	if script != nil {
		return c.writeRepointed(pair, file, script)
	}
	if err := c.clone(source, pair.to, file, pair.buffer); err != nil {
		return err
	}
	if err := copyTime(pair, file); err != nil {
		return err
	}
	return c.issuer.forFile(pair, file, func() (Stamp, error) { return stampOfOpen(int(source)) })
}

// readIfNamesSource returns the content of a file into which an installer has written the source checkout's path.
// For any other file it returns nil, and leaves the descriptor at the start.
func (c *copying) readIfNamesSource(source descriptor, dir string, file File) ([]byte, error) {
	const largestScript = 1 << 20
	if file.Size >= largestScript || !mayNameCheckout(filepath.Base(dir), file.Name) {
		return nil, nil
	}
	content, err := io.ReadAll(source)
	if err != nil {
		return nil, err
	}
	isProgram := bytes.Contains(content, []byte{0}) && !isCompiledFinder(file.Name)
	if !isProgram && bytes.Contains(content, []byte(c.From)) {
		return content, nil
	}
	_, err = unix.Seek(int(source), 0, io.SeekStart)
	return nil, err
}

func (c *copying) writeRepointed(pair *folderPair, file File, script []byte) error {
	if c.To == "" || isCompiledFinder(file.Name) {
		return nil
	}
	err := create(pair.to, file.Name, file.Mode, func(target descriptor) error {
		_, err := io.WriteString(target, fsutil.Repoint(string(script), c.From, c.To))
		return err
	})
	if err != nil {
		return err
	}
	return copyTime(pair, file)
}

func copyTime(pair *folderPair, file File) error {
	modified := unix.NsecToTimespec(file.Modified)
	return retry(func() error { return unix.UtimesNanoAt(pair.to, file.Name, []unix.Timespec{modified, modified}, 0) })
}

const editablePrefix = "__editable__"

// mayNameCheckout reports whether a file is of a kind into which installers write absolute paths:
// launchers, and what makes an editable Python package importable.
func mayNameCheckout(folder, name string) bool {
	return folder == "bin" || folder == ".bin" || name == "pyvenv.cfg" ||
		strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, ".egg-link") || strings.HasPrefix(name, editablePrefix)
}

// isCompiledFinder reports whether a file is the bytecode of the module that finds an editable package. It is left out:
// Python goes by size and time, so between paths of one length it would run the bytecode, and import the user's code.
func isCompiledFinder(name string) bool {
	return strings.HasPrefix(name, editablePrefix) && strings.HasSuffix(name, ".pyc")
}
