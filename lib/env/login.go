package env

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fl/lib/diag"
	"fl/lib/proc"
)

// LoginPath returns the PATH that the user has after logging in, followed by what else this process has in its own.
// A command that ssh runs gets none of what their start-up files add, such as the folder of nvm.
func LoginPath(ctx context.Context) string {
	// nvm's lines are usually in a file that only an interactive shell reads, but such a file may never return.
	login := askShellForPath(ctx, "-l", "-i")
	if login == "" {
		login = askShellForPath(ctx, "-l")
	}
	folders := filepath.SplitList(login)
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(filepath.ListSeparator))
}

// askShellForPath returns "" if the shell does not answer in time.
func askShellForPath(ctx context.Context, options ...string) string {
	const marker = "fl-path-follows" // start-up files may print anything
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	argv := slices.Concat([]string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}, options, []string{"-c", "echo " + marker + "; printenv PATH"})
	printed, err := proc.Group(ctx, os.Getenv("HOME"), Neutral(), argv...).Output()
	_, rest, _ := strings.Cut(string(printed), marker+"\n")
	path, _, _ := strings.Cut(rest, "\n")
	diag.Tracef("%s %s gives the PATH %q (error: %v)", argv[0], strings.Join(options, " "), path, err)
	return path
}
