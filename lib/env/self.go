package env

import (
	"os"
	"os/exec"
	"path/filepath"

	"fl/lib/proc"
)

const programName = "fl"

// Self returns the path by which to run fl again. It is the link that the user runs, if there is one, since that outlives
// an upgrade. Once an upgrade has deleted this program's file it is the fl on PATH, and with none this very program.
func Self() string {
	own, _ := os.Executable() // with none, the stat fails
	ownFile, err := os.Stat(own)
	deleted := err != nil
	if link, err := exec.LookPath(programName); err == nil && filepath.IsAbs(link) {
		if linked, _ := os.Stat(link); deleted || os.SameFile(linked, ownFile) {
			return link
		}
	}
	if deleted {
		return proc.RunningProgram()
	}
	return own
}
