package snapshot

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
)

// proof shows, with one lstat a file and no git, that a worktree is as it was when git last looked at it.
//
// It covers every file and folder that is not ignored, and all else that decides what git sees. Any write
// moves a file's ctime, and any new, deleted or renamed entry moves its folder's. A write in the same clock
// tick as the last would not, so no proof is made of files that changed just before git read them.
type proof struct {
	Summary        // with no Tip, it has not been counted
	Latest  int64  // the newest ctime that it saw
	paths   string // as a survey notes them
}

func readProof(cache string) (p proof) {
	content, _ := os.ReadFile(cache)
	header, paths, _ := bytes.Cut(content, []byte("\n"))
	if json.Unmarshal(header, &p) != nil {
		return proof{}
	}
	p.paths = string(paths)
	return p
}

func (p proof) save(cache string) {
	if p.Digest != "" {
		header, _ := json.Marshal(p)                                           // it has only plain fields
		_ = fsutil.Replace(cache, slices.Concat(header, []byte("\n"+p.paths))) // without it the next look is only slower
	}
}

// folderAfter returns the first place in the paths, from at on, where a folder starts or they end.
func (p proof) folderAfter(at int) int {
	if at == 0 {
		return 0
	} else if i := strings.Index(p.paths[at-1:], "\x00./"); i >= 0 {
		return at + i
	}
	return len(p.paths)
}

func (w Work) holds(ctx context.Context, p proof, head string) bool {
	if p.Digest == "" || p.Head != head {
		return false
	}
	s := w.surveyRules(ctx)
	defer s.close()
	var changed atomic.Bool
	look := func(part *survey, paths string) {
		part.retrace(paths, func() bool { // one newer file settles it
			if part.latest > p.Latest {
				changed.Store(true)
			}
			return changed.Load()
		})
	}
	if !slices.Equal(p.Uncommitted, everything) { // they are the likeliest to have changed again
		if look(&survey{root: s.root}, strings.Join(append([]string{"./"}, p.Uncommitted...), "\x00")); changed.Load() {
			return false
		}
	}
	s.share(len(p.paths), func(part *survey, from, to int) { look(part, p.paths[p.folderAfter(from):p.folderAfter(to)]) })
	return !changed.Load() && w.digest(ctx, head, s) == p.Digest
}

// surveyRules begins a survey of the worktree with the files outside it that decide what git sees in it.
// The reflog shows a HEAD that moved while git looked, and has since moved back.
func (w Work) surveyRules(ctx context.Context) *survey {
	s, own := newSurvey(w.Worktree.Path), w.Worktree.GitDir
	for _, path := range slices.Concat(
		[]string{own + "/index", own + "/logs/HEAD", own + "/" + keptOutFile, own + "/" + startFile, own + "/" + string(ToTarget),
			own + "/config.worktree", own + "/info/sparse-checkout", w.Repo.Common + "/shallow"},
		w.Repo.RuleFiles(ctx, w.Worktree.Path, "ignore"), w.Repo.RuleFiles(ctx, w.Worktree.Path, "attributes")) {
		s.stat(unix.AT_FDCWD, path, 0)
	}
	return s
}

// digest stands for a worktree's commit, its files and git's settings.
func (w Work) digest(ctx context.Context, head string, files *survey) string {
	state := fmt.Append(nil, head, w.Worktree.Path, "\x00", files.sum)
	settings, _ := w.Repo.Config(ctx)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !strings.HasPrefix(name, "branch.") && !strings.HasPrefix(name, "fl.") {
			state = append(state, "\x00"+name+"="+settings[name]...)
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(state))
}
