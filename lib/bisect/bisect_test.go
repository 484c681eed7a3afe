package bisect

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// world says which sets of the items 0 to size-1 fail.
type world struct {
	size     int
	breaking [][]int     // a set fails if it has all of one of these
	wants    map[int]int // or an item without the one that it wants
	parents  map[int]int
	broken   bool // or lacks the mender
	mender   int
}

func (w world) passes(subset []int) bool {
	for _, group := range w.breaking {
		if len(without(group, subset)) == 0 {
			return false
		}
	}
	for item, wanted := range w.wants {
		if slices.Contains(subset, item) && !slices.Contains(subset, wanted) {
			return false
		}
	}
	return !w.broken || slices.Contains(subset, w.mender)
}

func (w world) needs(item, earlier int) bool {
	parent, ok := w.parents[item]
	if !ok {
		return false
	}
	return parent == earlier || w.needs(parent, earlier)
}

func (w world) search(t *testing.T) (result Result[int], checked [][]int) {
	t.Helper()
	search := Search[int]{Needs: w.needs, Check: func(subset []int) (bool, error) {
		for i, item := range subset {
			if parent, ok := w.parents[item]; ok && !slices.Contains(subset[:i], parent) {
				t.Fatalf("%+v: %v has %d without its parent", w, subset, item)
			}
		}
		if hasSet(checked, subset) {
			t.Fatalf("%+v: %v was checked twice", w, subset)
		}
		checked = append(checked, slices.Clone(subset))
		return w.passes(subset), nil
	}}
	for item := range w.size {
		search.Items = append(search.Items, item)
	}
	result, err := search.Run()
	if err != nil {
		t.Fatal(err)
	}
	return result, checked
}

func hasSet(sets [][]int, set []int) bool {
	return slices.ContainsFunc(sets, func(other []int) bool { return len(other) == len(set) && len(without(other, set)) == 0 })
}

func TestBounds(t *testing.T) {
	for size := 2; size <= 33; size++ {
		expect := func(w world, passing, most int) {
			t.Helper()
			result, checked := w.search(t)
			if len(result.Passed) != passing || len(checked) > most {
				t.Errorf("%+v: %d passed in %d checks; want %d in at most %d", w, len(result.Passed), len(checked), passing, most)
			}
		}
		expect(world{size: size}, size, 1)
		allBad := world{size: size}
		for bad := range size {
			expect(world{size: size, breaking: [][]int{{bad}}}, size-1, bits.Len(uint(size-1))+3)
			allBad.breaking = append(allBad.breaking, []int{bad})
		}
		expect(allBad, 0, 2*size)
		expect(world{size: size, broken: true, mender: -1}, 0, 2*size)
	}
}

func randomWorld(random *rand.Rand) world {
	size := 3 + random.IntN(14)
	w := world{size: size, wants: map[int]int{}, parents: map[int]int{}, broken: random.IntN(5) == 0, mender: random.IntN(size + 3)}
	for range random.IntN(6) {
		w.breaking = append(w.breaking, random.Perm(size)[:1+random.IntN(3)])
	}
	for range random.IntN(3) {
		w.wants[random.IntN(size)] = random.IntN(size)
	}
	for range random.IntN(4) {
		child := 1 + random.IntN(size-1)
		w.parents[child] = random.IntN(child)
	}
	return w
}

func TestProperties(t *testing.T) {
	for seed := range uint64(3000) {
		w := randomWorld(rand.New(rand.NewPCG(seed, 0)))
		result, checked := w.search(t)
		wasChecked := slices.ContainsFunc(checked, func(subset []int) bool { return slices.Equal(subset, result.Passed) })
		didPass := wasChecked && w.passes(result.Passed)
		if len(result.Passed) > 0 && !didPass {
			t.Fatalf("seed %d: %v did not pass a check", seed, result.Passed)
		}
		if len(result.Passed)+len(result.LeftOut) != w.size {
			t.Fatalf("seed %d: %+v does not tell of each item once", seed, result)
		}
		for _, verdict := range result.LeftOut {
			if !w.bearsOut(verdict, result.Passed, checked) {
				t.Fatalf("seed %d: %+v is wrong in %+v, where %v passed", seed, verdict, w, result.Passed)
			}
		}
	}
}

func (w world) bearsOut(v Verdict[int], passed []int, checked [][]int) bool {
	parent, hasParent := w.parents[v.Item]
	if hasParent && !slices.Contains(passed, parent) {
		return v.Cause == Skipped
	}
	if w.passes(slices.Concat(passed, []int{v.Item})) {
		return false
	}
	if len(passed) == 0 && w.broken {
		return v.Cause == BaseFails
	}
	if !hasSet(checked, v.Failed) || w.passes(v.Failed) || !slices.Contains(v.Failed, v.Item) {
		return false
	}
	alone := append(slices.DeleteFunc(slices.Clone(passed), func(other int) bool { return !w.needs(v.Item, other) }), v.Item)
	if !w.passes(alone) {
		return v.Cause == Alone && len(v.With) == 0
	}
	return v.Cause == Together && len(v.With) > 0 && len(without(v.With, v.Failed)) == 0
}

func TestNamesThePartner(t *testing.T) {
	result, _ := world{size: 16, breaking: [][]int{{3, 11}}}.search(t)
	if len(result.LeftOut) != 1 || result.LeftOut[0].Item != 11 || !slices.Equal(result.LeftOut[0].With, []int{3}) {
		t.Errorf("got %+v; want 11 left out for 3", result.LeftOut)
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	failure := errors.New("no room")
	_, err := Search[int]{Items: []int{1, 2}, Check: func([]int) (bool, error) { return false, failure }}.Run()
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestJudgesACulpritWhereItFailed(t *testing.T) {
	// The culprit fails with its partner, and cannot be applied on top of its rival.
	fits := func(subset []string) bool {
		return subset[len(subset)-1] != "culprit" || !slices.Contains(subset, "rival")
	}
	result, err := Search[string]{
		Items: []string{"partner", "culprit", "rival", "other"},
		Fits:  fits,
		Check: func(subset []string) (bool, error) {
			at := slices.Index(subset, "culprit")
			applied := at >= 0 && fits(subset[:at+1])
			return !applied || !slices.Contains(subset, "partner"), nil
		},
	}.Run()
	if err != nil || len(result.LeftOut) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if v := result.LeftOut[0]; v.Item != "culprit" || !slices.Equal(v.With, []string{"partner"}) {
		t.Errorf("got %+v", v)
	}
}
