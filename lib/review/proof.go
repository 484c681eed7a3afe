package review

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"fl/lib/config"
	"fl/lib/small"
)

// proof shows, with one lstat a file and no git, that a worktree is as it was when it was counted.
//
// It covers every file and folder that is not ignored, and all else that decides what git sees. Any write
// moves a file's ctime, and any new, deleted or renamed entry moves its folder's. A write in the same clock
// tick as the last would not, so no proof is made of files that changed just before git read them.
type proof struct {
	Summary
	paths string // ended by NULs; a folder ends in a slash, and names that follow it are in it
}

// clockTick is longer than the step of the clock that stamps files.
const clockTick = 25 * time.Millisecond

func (w Work) loadProof(ctx context.Context, cache, head string) (p proof, holds bool) {
	content, _ := os.ReadFile(cache)
	header, paths, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(header, &p) != nil {
		return p, false
	}
	p.paths = string(paths)
	digest, _ := w.digest(ctx, head, p.paths)
	return p, digest == p.Digest
}

func (p proof) save(cache string) {
	header, _ := json.Marshal(p)                                          // it has only plain fields
	_ = small.Replace(cache, slices.Concat(header, []byte("\n"+p.paths))) // without it the next count is only slower
}

// prove makes a proof of files that git began to read at started, if one can be made.
func (w Work) prove(ctx context.Context, head string, files Files, started time.Time) (p proof, ok bool) {
	if len(files.Submodules)+len(files.Nested) > 0 {
		return p, false
	}
	ignored := make(map[string]bool, len(files.Ignored))
	for _, path := range files.Ignored {
		ignored[path] = true
	}
	var paths strings.Builder
	for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
		dir := queue[0]
		entries, err := os.ReadDir(filepath.Join(w.Worktree.Path, dir))
		if err != nil {
			return p, false
		}
		paths.WriteString("./" + dir + "\x00")
		for _, entry := range entries {
			switch name := entry.Name(); {
			case entry.IsDir() && !ignored[dir+name+"/"]:
				queue = append(queue, dir+name+"/")
			case !entry.IsDir() && (!ignored[dir+name] || strings.HasPrefix(name, ".git")): // .gitignore counts even if ignored
				paths.WriteString(name + "\x00")
			}
		}
	}
	p.paths = paths.String()
	var newest time.Time
	p.Digest, newest = w.digest(ctx, head, p.paths)
	tick := clockTick
	if newest.Nanosecond() == 0 { // the filesystem keeps whole seconds, or even ones
		tick = 2 * time.Second
	}
	return p, newest.Add(tick).Before(started)
}

// digest sums up the state of paths and of git's settings, and returns the time of the latest change among them.
func (w Work) digest(ctx context.Context, head, paths string) (digest string, newest time.Time) {
	settings, _ := w.Repo.Config(ctx)
	sum := append(make([]byte, 0, 4*len(paths)), head+w.Worktree.Path...)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !strings.HasPrefix(name, "branch.") && !strings.HasPrefix(name, "fl.") {
			sum = append(sum, name+"="+settings[name]+"\n"...)
		}
	}
	var latest int64
	add := func(dir int, name string, flags int) {
		var st unix.Stat_t
		_ = unix.Fstatat(dir, name, &st, flags) // what is missing adds zeros
		latest = max(latest, st.Ctim.Nano())
		for _, n := range [...]uint64{uint64(st.Ctim.Nano()), uint64(st.Mtim.Nano()), uint64(st.Size), st.Ino} {
			sum = binary.LittleEndian.AppendUint64(sum, n)
		}
	}
	for _, path := range w.rules(settings) {
		add(unix.AT_FDCWD, path, 0)
	}
	dir := -1
	for name := range strings.SplitSeq(strings.TrimSuffix(paths, "\x00"), "\x00") {
		if strings.HasSuffix(name, "/") {
			_ = unix.Close(dir)
			dir, _ = unix.Open(w.Worktree.Path+"/"+name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
			name = "."
		}
		add(dir, name, unix.AT_SYMLINK_NOFOLLOW)
	}
	_ = unix.Close(dir)
	hash := sha256.Sum256(sum)
	return hex.EncodeToString(hash[:]), time.Unix(0, latest)
}

// rules lists the files outside the worktree that decide what git sees in it.
func (w Work) rules(settings map[string]string) []string {
	own, common := w.Worktree.GitDir, w.Repo.Common
	flConfig, _ := config.Path()
	gitConfig := filepath.Join(flConfig, "../../git")
	rules := []string{
		own + "/index", own + "/" + keptOutFile, own + "/config.worktree", own + "/info/sparse-checkout", common + "/info/exclude",
		common + "/info/attributes", common + "/shallow", gitConfig + "/ignore", gitConfig + "/attributes",
	}
	for _, name := range []string{"core.excludesfile", "core.attributesfile"} {
		if rest, ok := strings.CutPrefix(settings[name], "~/"); ok {
			rules = append(rules, filepath.Join(os.Getenv("HOME"), rest))
		} else if filepath.IsAbs(settings[name]) {
			rules = append(rules, settings[name])
		} else if settings[name] != "" {
			rules = append(rules, filepath.Join(w.Worktree.Path, settings[name]))
		}
	}
	return rules
}
