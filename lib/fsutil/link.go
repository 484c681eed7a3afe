package fsutil

import (
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// ReplaceLink makes a symbolic link, in the place of any that is there and with no moment between the two.
func ReplaceLink(link, target string) error {
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return err
	}
	return renameio.Symlink(target, link)
}
