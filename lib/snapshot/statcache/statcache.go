// Package statcache shows, with one lstat a file and no git, that a worktree is as it was when git last read it.
// What was worked out from that reading can then be used again.
//
// Load a result and its Stamp, and Check the worktree against that. If it has changed, Begin a Pass, have git read the
// Pass's ChangedPaths, and Finish it for a new Stamp. Save the result under that.
//
// Where the user's git runs a file monitor, its report stands in for the lstats (watch.go).
//
// The rules:
//
//   - A stamp covers every file and folder that is not ignored, HEAD, git's settings, and the files outside the
//     worktree that decide what git sees in it.
//   - Any write moves a file's ctime, and any new, deleted or renamed entry moves its folder's. So a check lists no folder.
//   - A write in the same clock tick as the last one may move nothing. So there is no stamp unless all that it covers
//     had last changed a tick before the pass began.
//   - The monitor's token is taken before any file is looked at, so a write that the reading misses is in the next report.
//   - Doubt is a miss. Whatever cannot be read leaves the worktree to git, which is only slower.
//   - The loops here run for each file of each worktree in fl ls. They can afford no other system call, and no allocation.
package statcache

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/git"
)

// Checkout is a worktree at one commit.
type Checkout struct {
	Repo     *git.Repo
	Worktree *git.Worktree
	Head     string
	Inputs   []string // more files on which the cached result depends, by absolute path. They need not exist
}

// Stamp stands for the state of a Checkout. The zero Stamp matches nothing.
type Stamp struct {
	Digest      string `json:"digest"`
	Head        string `json:"head"`
	NewestCtime int64  `json:"newest_ctime"`
	Watch       *watch `json:"watch,omitempty"` // nil with no monitor

	paths pathList // empty if only the monitor can check the stamp
}

// header is the first line of a cache file. The stamp's paths follow it.
type header struct {
	Stamp  Stamp `json:"stamp"`
	Result any   `json:"result"`
}

// Load reads a cache file into result, and returns its stamp. That is zero if the file is missing or in another format.
func Load(file string, result any) Stamp {
	content, err := os.ReadFile(file)
	if err != nil {
		return Stamp{}
	}
	line, paths, _ := bytes.Cut(content, []byte("\n"))
	h := header{Result: result}
	if json.Unmarshal(line, &h) != nil {
		return Stamp{}
	}
	h.Stamp.paths = paths
	return h.Stamp
}

// Save writes the stamp to a cache file, with the result that holds while it matches. A zero Stamp is not written.
func (s Stamp) Save(file string, result any) error {
	if s.Digest == "" {
		return nil
	}
	line, err := json.Marshal(header{Stamp: s, Result: result})
	if err != nil {
		return fmt.Errorf("encode %s: %w", file, err)
	}
	return fsutil.Replace(file, append(append(line, '\n'), s.paths...))
}

// UntouchedSince reports whether a worktree's index, and some of its files, have certainly not been written since then.
func UntouchedSince(w *git.Worktree, files []string, then time.Time) bool {
	d := openDigest(w.Path)
	defer d.close()
	for _, file := range files {
		d.addStat(d.root, file, unix.AT_SYMLINK_NOFOLLOW)
	}
	d.addStat(unix.AT_FDCWD, w.IndexFile(), 0)
	return d.isReliableSince(then)
}
