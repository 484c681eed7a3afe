package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fl/lib/fsutil"
)

// included times a spawn until its agent runs, in a small repository whose .worktreeinclude names a large node_modules.
// Nothing is deleted between rounds, since some filesystems are slow to make files just after that.
func included(w *world) {
	w = w.elsewhere("included")
	w.sh("echo node_modules/ >.gitignore; printf 'node_modules\\n.env\\n' >.worktreeinclude; echo .env >>.gitignore")
	w.sh("echo KEY=1 >.env; git add .; git commit -qm include")
	install(filepath.Join(w.repo, "node_modules"))

	var n int
	ours := func() time.Duration {
		n++
		name := fmt.Sprint("task", n)
		worktree := filepath.Join(w.repo+".worktrees", name)
		w.settle()
		took := timed(func() {
			w.do("fl", "spawn", "--branch", name, "--cmd", ": >running")
			for deadline := time.Now().Add(time.Minute); !fsutil.Exists(worktree + "/running"); time.Sleep(time.Millisecond) {
				if time.Now().After(deadline) {
					panic("the agent of " + name + " did not run")
				}
			}
		})
		w.do("diff", "-r", "--no-dereference", "node_modules", worktree+"/node_modules")
		return took
	}
	plain := func() time.Duration {
		n++
		worktree := fmt.Sprint("../included-plain", n)
		w.settle()
		return timed(func() {
			w.do("git", "worktree", "add", "-q", worktree)
			w.do("cp", "-a", "node_modules", ".env", worktree)
		})
	}
	compare("spawn with node_modules, the first / add, cp -a", 3, 1, func() time.Duration {
		w.idle()
		w.sh(fmt.Sprintf("[ ! -e .git/fl/spare-included ] || mv .git/fl/spare-included ../included-spare%d", n))
		return ours()
	}, plain)
	compare("the same, a later one", 5, 0.25, ours, plain)
	w.idle()
	w.sh("rm -rf ../included*") // 3 GB
}

// install writes 20,000 files as npm lays them out: packages within packages, sizes from bytes to megabytes, and links in .bin.
func install(dir string) {
	const packages, filesEach = 800, 25
	random := rand.New(rand.NewPCG(1, 1))
	folders := []string{"", "", "lib", "lib", "lib/util", "dist"}
	check(os.MkdirAll(filepath.Join(dir, ".bin"), 0o777))
	for p := range packages {
		name := fmt.Sprint("package-", p)
		switch p % 5 {
		case 1:
			name = fmt.Sprintf("package-%d/node_modules/%s", p-1, name)
		case 2:
			name = fmt.Sprintf("@scope-%d/%s", p%40, name)
		}
		for f := range filesEach {
			file := filepath.Join(dir, name, folders[f%len(folders)], fmt.Sprintf("file-%d.js", f))
			lines := int(math.Exp(4 + 1.6*random.NormFloat64()))
			check(os.MkdirAll(filepath.Dir(file), 0o777))
			check(os.WriteFile(file, []byte(strings.Repeat("module.exports = 1\n", lines)), 0o666))
		}
		if p%10 == 0 {
			check(os.Chmod(filepath.Join(dir, name, "file-0.js"), 0o755))
			check(os.Symlink("../"+name+"/file-0.js", filepath.Join(dir, ".bin", name)))
		}
	}
}
