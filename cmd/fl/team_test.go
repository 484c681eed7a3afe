package main

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fl/lib/dev/testkit"
)

// TestOriginGetsEachChangeOnce has a teammate push, amend and squash at random while tasks sync, stack and merge.
// Everyone writes unique lines to a file of their own, and to a slot of their own in a shared file. So any conflict is a fault.
// A sync must keep each task's files and what it has staged, and origin must end with each line that was meant, added once.
func TestOriginGetsEachChangeOnce(t *testing.T) {
	testkit.Seed(usualCases)
	t.Parallel()
	steps := 12
	if flag.Lookup("rapid.checks").Value.String() != fmt.Sprint(usualCases) { // as under make properties
		steps = 30
	}
	rapid.Check(t, func(t *rapid.T) {
		team := newRandomTeam(t)
		defer func() { _ = testkit.EndAll(team.dir) }()
		for range steps {
			team.step()
		}
		team.landAll()
		team.checkOrigin()
	})
}

// usualCases is the same for each property test of a package, since rapid takes it from a flag.
const usualCases = 5

// author is a task or the teammate, and what its work should be.
type author struct {
	name   string
	parent *author
	lines  []string // of its own file
	slot   int      // its line of the shared file, which is like the last of lines

	ownsHead bool // it made the commit that it is at, and has not pushed it
	landed   bool
	removed  bool
}

func (a *author) path() string { return "../r.worktrees/" + a.name }

// unlandedStack returns the task and those below it that have not landed, the task first.
func (a *author) unlandedStack() []*author {
	var stack []*author
	for ; a != nil; a = a.parent {
		if !a.landed {
			stack = append(stack, a)
		}
	}
	return stack
}

type randomTeam struct {
	*randomFleet
	mate    *author
	authors []*author // the tasks
}

const slotSpacing = 5 // far enough apart that neighbours merge

func newRandomTeam(t *rapid.T) *randomTeam {
	team := &randomTeam{randomFleet: newRandomFleet(t, false), mate: &author{name: "mate", slot: 1}}
	team.must(`seq 200 >shared; git add shared; git commit -qm shared
		git init -q --bare -b main ../origin; git remote add origin ../origin; git push -qu origin main; git clone -q ../origin ../mate`)
	return team
}

func (team *randomTeam) step() {
	actions := strings.Fields("spawn stack stack edit commit amend amend sync sync sync-all undo publish merge squash push rewrite")
	action := rapid.SampledFrom(actions).Draw(team.T, "action")
	present := team.present()
	if len(present) == 0 || action == "spawn" {
		team.spawnOn(nil)
		return
	}
	a := rapid.SampledFrom(present).Draw(team.T, "task")
	switch {
	case action == "push":
		team.matePushes()
	case action == "rewrite":
		team.mateAmends()
	case action == "sync":
		team.sync(a)
	case action == "sync-all":
		team.sync(present...)
	case action == "undo":
		team.syncAndUndo(a)
	case a.landed:
		team.sync(a)
		team.must("fl rm %s", a.name)
		a.removed = true
	default:
		team.work(action, a)
	}
}

// work does something to a task that has not landed.
func (team *randomTeam) work(action string, a *author) {
	switch action {
	case "stack":
		team.spawnOn(a)
	case "edit":
		team.edit(a, a.path(), false)
		if rapid.Bool().Draw(team.T, "staged") {
			team.must("git -C %s add -A", a.path())
		}
	case "commit":
		team.edit(a, a.path(), false)
		team.commit(a, false)
	case "amend":
		team.edit(a, a.path(), a.ownsHead)
		team.commit(a, a.ownsHead)
	case "publish":
		team.publish(a)
	case "merge":
		team.merge(a)
	case "squash":
		stack := a.unlandedStack()
		team.mateSquashes(stack[len(stack)-1])
	}
}

func (team *randomTeam) present() []*author {
	return slices.DeleteFunc(slices.Clone(team.authors), func(a *author) bool { return a.removed })
}

func namesOf(authors []*author) string {
	var names []string
	for _, a := range authors {
		names = append(names, a.name)
	}
	return strings.Join(names, " ")
}

func (team *randomTeam) spawnOn(parent *author) {
	number := len(team.authors) + 1
	a := &author{name: fmt.Sprint("t", number), parent: parent, slot: 1 + number*slotSpacing}
	team.authors = append(team.authors, a)
	base := "main"
	if parent != nil {
		base = parent.name
	}
	team.must("fl spawn --cmd true --base %s --branch %s; fl wait %[2]s", base, a.name)
	team.edit(a, a.path(), false)
	if rapid.Bool().Draw(team.T, "committed") {
		team.commit(a, false)
	}
}

// edit adds a line to an author's work or, to amend, puts one in place of the last.
func (team *randomTeam) edit(a *author, dir string, amend bool) {
	if amend {
		a.lines = a.lines[:len(a.lines)-1]
		team.must("sed -i '$d' %s/%s", dir, a.name)
	}
	line := team.newLine("line")
	a.lines = append(a.lines, line)
	team.must("cd %s; echo %s >>%s; sed -i '%ds/.*/slot-%[2]s/' shared", dir, line, a.name, a.slot)
}

func (team *randomTeam) commit(a *author, amend bool) {
	flag := "--no-amend"
	if amend {
		flag = "--amend"
	}
	team.must("cd %s; git add -A; git commit -q --allow-empty %s -m %s", a.path(), flag, team.newLine("work"))
	a.ownsHead = true
}

func (team *randomTeam) publish(a *author) {
	team.commit(a, false)
	team.must("git push -q origin %s", a.name) // it is never forced, so a sync must not rewrite what was pushed
	a.ownsHead = false
}

const matePulls = "cd ../mate; git fetch -q; git reset -q --hard origin/main"

func (team *randomTeam) matePushes() {
	team.must(matePulls)
	team.edit(team.mate, "../mate", false)
	team.must("cd ../mate; git add -A; git commit -qm mate; git push -q origin main")
}

// mateAmends has the teammate replace a commit that a task has already taken, and the user follow.
func (team *randomTeam) mateAmends() {
	team.matePushes()
	team.sync(rapid.SampledFrom(team.present()).Draw(team.T, "synced"))
	team.edit(team.mate, "../mate", true)
	team.must("cd ../mate; git commit -qa --amend -m amended; git push -qf origin main")
	team.must("git fetch -q; git reset -q --keep origin/main")
}

// mateSquashes lands a task behind fl's back, as the button of a pull request does.
func (team *randomTeam) mateSquashes(a *author) {
	team.sync(a)
	team.publish(a)
	team.must(matePulls+"; git merge -q --ff --squash origin/%s; git commit -qm 'squash of %[1]s'; git push -q origin main", a.name)
	a.landed = true
}

// stateOf describes what a sync must keep: a task's own file as it is on disk and as it is staged, and its slot.
func (team *randomTeam) stateOf(a *author) string {
	return team.must("cd %s; cat %s; git show :%[2]s 2>/dev/null || echo untracked; sed -n %dp shared", a.path(), a.name, a.slot)
}

// sync names children before their parents. Afterwards each task's diff must be its own work.
func (team *randomTeam) sync(authors ...*author) {
	authors = slices.Clone(authors)
	slices.Reverse(authors)
	before := map[*author]string{}
	for _, a := range authors {
		before[a] = team.stateOf(a)
	}
	team.must("fl sync %s", namesOf(authors))
	for _, a := range authors {
		if after := team.stateOf(a); after != before[a] {
			team.Fatalf("the sync changed the work of %s from\n%s\nto\n%s", a.name, before[a], after)
		}
		team.checkDiff(a)
	}
}

func (team *randomTeam) checkDiff(a *author) {
	var want []string
	if !a.landed {
		want = append([]string{fmt.Sprint("-", a.slot), "+slot-" + a.lines[len(a.lines)-1]}, a.lines...)
		for i := 2; i < len(want); i++ {
			want[i] = "+" + want[i]
		}
	}
	got := strings.Fields(team.must("fl diff %s 2>/dev/null | grep '^[-+][^-+]' || :", a.name))
	if !slices.Equal(got, want) {
		team.Fatalf("the diff of %s is %v; want %v", a.name, got, want)
	}
}

func (team *randomTeam) syncAndUndo(a *author) {
	describe := func() string {
		return team.must("cd %s; git rev-parse HEAD; git write-tree; cat shared %s | cksum", a.path(), a.name)
	}
	before := describe()
	team.sync(a)
	if describe() == before {
		return
	}
	team.must("fl undo %s", a.name)
	if after := describe(); after != before {
		team.Fatalf("the undo left %s as\n%s\nand not\n%s", a.name, after, before)
	}
}

// merge lands a task, which takes its whole stack.
func (team *randomTeam) merge(a *author) {
	stack := a.unlandedStack()
	if len(stack) > 1 && team.may([]int{5}, "fl merge --push %s", a.name) == 0 {
		team.Fatalf("%s landed without its parent", a.name)
	}
	team.must("fl merge --push %s", namesOf(stack))
	for _, merged := range stack {
		merged.landed = true
		merged.removed = true
	}
}

func (team *randomTeam) landAll() {
	for _, a := range slices.Backward(team.authors) {
		if !a.landed {
			team.merge(a)
		}
	}
}

func (team *randomTeam) checkOrigin() {
	team.must(matePulls)
	added := strings.Fields(team.must("git -C ../mate log --format= -p --no-ext-diff --no-color | sed -n 's/^+line/line/p'"))
	var meant []string
	for _, a := range append(team.authors, team.mate) {
		if len(a.lines) == 0 {
			continue
		}
		meant = append(meant, a.lines...)
		got := strings.Fields(team.must("cd ../mate; cat %s; sed -n %dp shared", a.name, a.slot))
		want := append(slices.Clone(a.lines), "slot-"+a.lines[len(a.lines)-1])
		if !slices.Equal(got, want) {
			team.Fatalf("origin has %v of %s; want %v", got, a.name, want)
		}
	}
	slices.Sort(added)
	slices.Sort(meant)
	if !slices.Equal(added, meant) {
		team.Fatalf("the history of origin adds %v; want %v", added, meant)
	}
}
