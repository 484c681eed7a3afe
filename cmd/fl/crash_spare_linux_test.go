package main

import (
	"fmt"
	"testing"

	"fl/lib/dev/testkit"
)

// Enough installed files for a spare of them to be kept.
const spareFixture = fixture + `
echo node_modules >.worktreeinclude; git add .; git commit -qm include
mkdir -p node_modules/kept node_modules/changed
for i in $(seq 510); do echo $i >node_modules/kept/$i; done
fl spawn --branch first --cmd true; fl wait first
`

// The spare is then out of date in each way: it has an old file, lacks a new one, and holds one that has gone.
const reinstall = `cd r; test -e .git/fl/spare-included/ready
rm -f node_modules/changed/*; echo $step >node_modules/changed/$step; echo $step >node_modules/kept/1
`

// A task that has outlived the fault has true copies, and so has the next.
const afterSpareFault = `cd r; fl ls --json >/dev/null
if fl path b$step; then fl wait b$step; diff -r node_modules ../r.worktrees/b$step/node_modules; else test ! -e ../r.worktrees/b$step; fi
fl spawn --branch next$step --cmd true; fl wait next$step
diff -r node_modules ../r.worktrees/next$step/node_modules
`

// TestCrashesWhileTakingTheSpare goes on in one repository, since the spare of a restored copy would not be trusted.
func TestCrashesWhileTakingTheSpare(t *testing.T) {
	t.Parallel()
	forEachFault(t, func(t *testing.T, fault testkit.Fault) {
		site := newCrashSite(t)
		defer site.endAll()
		site.run("the fixture", spareFixture)
		forEachStep(t, func(step int) (reached bool) {
			site.awaitEnd()
			site.log.Reset()
			variables := fmt.Sprintf("step=%d\n", step)
			site.run("the change", variables+reinstall)
			reached = strikeAt(t, site.fl(fmt.Sprintf("spawn --branch b%d --cmd true", step)), fault, step)
			site.awaitEnd()
			site.run(fmt.Sprint(fault, " at step ", step), variables+afterSpareFault)
			return reached
		})
	})
}
