// Package bisect finds, in few checks, which of some changes pass together, and why each of the others does not.
// It does no I/O of its own.
package bisect

import (
	"fmt"
	"slices"
)

// Search is a question about items, such as tasks, that go on top of a base, such as their target.
type Search[T comparable] struct {
	Items []T // in the order in which they are to be applied

	// Check reports whether the base passes with a subset applied in order. The empty subset is the base alone.
	// It is asked about no set twice, and an error ends the search.
	Check func(subset []T) (passed bool, err error)

	// Needs, which may be nil, reports whether an item cannot go without an earlier one, directly or through others.
	Needs func(item, earlier T) bool

	// Fits, which may be nil, reports whether the last item of a subset can be applied on top of the others.
	// An item that has failed, and no longer fits on those that passed since, is judged where it failed.
	Fits func(subset []T) bool
}

// Cause is why an item is left out.
type Cause int

// The causes.
const (
	Alone     Cause = iota + 1 // it fails with nothing but what it needs
	Together                   // it passes alone, and fails with some that passed
	BaseFails                  // the base fails without it, and no item that it fits on mends that
	Skipped                    // it needs an item that is left out
)

// Verdict is what was found out about an item that is left out.
type Verdict[T comparable] struct {
	Item   T
	Cause  Cause
	With   []T // for Together, the items that it takes to make it fail
	Failed []T // the subset whose failed check shows it; empty for BaseFails and Skipped
}

// Result is the answer to a Search.
type Result[T comparable] struct {
	Passed  []T // unless it is empty, Check has passed just this list. An item comes late if it passes only after later ones
	LeftOut []Verdict[T]
}

// Run searches. If all is well it takes one check; with one bad item of n, log2(n)+3; and with all bad, 2n at most.
func (s Search[T]) Run() (Result[T], error) {
	r := &run[T]{Search: s, known: map[string]bool{}, failedOn: map[T][]T{}}
	if err := r.sift(); err != nil {
		return Result[T]{}, err
	}
	if err := r.reconsider(); err != nil {
		return Result[T]{}, err
	}
	result := Result[T]{Passed: r.passed}
	for _, item := range without(s.Items, r.passed) {
		verdict, err := r.judge(item)
		if err != nil {
			return Result[T]{}, err
		}
		result.LeftOut = append(result.LeftOut, verdict)
	}
	return result, nil
}

// run is a search under way.
type run[T comparable] struct {
	Search[T]
	passed []T
	known  map[string]bool // whether each set that has been checked passed

	failedOn map[T][]T // for each culprit, those that had passed when it last failed on top of them
}

// passes checks a subset, unless its result is known.
func (r *run[T]) passes(subset []T) (bool, error) {
	var positions []int
	for i, item := range r.Items {
		if slices.Contains(subset, item) {
			positions = append(positions, i)
		}
	}
	key := fmt.Sprint(positions)
	if passed, ok := r.known[key]; ok {
		return passed, nil
	}
	passed, err := r.Check(subset)
	r.known[key] = passed
	return passed, err
}

// sift goes through the items once, and takes as many at a time as it dares. After two culprits in a row, bisecting
// would cost more than it saves, so it takes one, and then twice as many after each pass.
func (r *run[T]) sift() error {
	rest := r.Items
	stride := len(rest)
	afterCulprit := false
	for len(rest) > 0 {
		next := rest[:min(stride, len(rest))]
		passed, err := r.passes(slices.Concat(r.passed, next))
		if err != nil {
			return err
		}
		if passed {
			r.passed = slices.Concat(r.passed, next)
			rest = rest[len(next):]
			stride *= 2
			afterCulprit = false
			continue
		}
		culprit, err := firstToFail(len(next), func(n int) (bool, error) { return r.passes(slices.Concat(r.passed, next[:n])) })
		if err != nil {
			return err
		}
		r.passed = slices.Concat(r.passed, next[:culprit])
		r.failedOn[next[culprit]] = r.passed
		rest = slices.DeleteFunc(slices.Clone(rest[culprit+1:]), func(item T) bool { return r.needs(item, next[culprit]) })
		if afterCulprit && culprit == 0 {
			stride = 1
		}
		afterCulprit = true
	}
	return nil
}

// firstToFail returns the index of an item before which a list passes, and with which it fails. The whole list is known to fail.
func firstToFail(length int, prefixPasses func(n int) (bool, error)) (int, error) {
	good, bad := 0, length
	for bad-good > 1 {
		middle := (good + bad) / 2
		passed, err := prefixPasses(middle)
		if err != nil {
			return 0, err
		}
		if passed {
			good = middle
		} else {
			bad = middle
		}
	}
	return good, nil
}

// reconsider tries each item that is left out on top of all that passed, since a later item may have mended what it failed for.
func (r *run[T]) reconsider() error {
	for {
		before := len(r.passed)
		for _, item := range without(r.Items, r.passed) {
			with := slices.Concat(r.passed, []T{item})
			if r.lacksNeeds(item) {
				continue
			}
			if _, hasFailed := r.failedOn[item]; hasFailed && !r.fits(with) {
				continue
			}
			passed, err := r.passes(with)
			if err != nil {
				return err
			}
			if passed {
				r.passed = with
			} else {
				r.failedOn[item] = r.passed
			}
		}
		if len(r.passed) == before {
			return nil
		}
	}
}

// judge says why an item is left out. Unless it is skipped, it is known to fail on top of some that passed.
func (r *run[T]) judge(item T) (Verdict[T], error) {
	if r.lacksNeeds(item) {
		return Verdict[T]{Item: item, Cause: Skipped}, nil
	}
	if len(r.failedOn[item]) == 0 {
		basePasses, err := r.passes(nil)
		if err != nil || !basePasses {
			return Verdict[T]{Item: item, Cause: BaseFails}, err
		}
	}
	verdict := Verdict[T]{Item: item, Cause: Alone}
	suspects := without(r.failedOn[item], r.neededBy(item))
	for {
		verdict.Failed = r.subsetFor(item, verdict.With)
		passed, err := r.passes(verdict.Failed)
		if err != nil || !passed {
			return verdict, err
		}
		partner, err := firstToFail(len(suspects), func(n int) (bool, error) {
			return r.passes(r.subsetFor(item, slices.Concat(suspects[:n], verdict.With)))
		})
		if err != nil {
			return verdict, err
		}
		verdict.Cause = Together
		verdict.With = slices.Insert(verdict.With, 0, suspects[partner])
		suspects = suspects[:partner]
	}
}

// subsetFor returns an item after some that passed, and after all that any of them needs.
func (r *run[T]) subsetFor(item T, others []T) []T {
	wanted := slices.Concat(others, r.neededBy(item))
	for _, other := range others {
		wanted = append(wanted, r.neededBy(other)...)
	}
	unwanted := without(r.passed, wanted)
	return append(without(r.passed, unwanted), item)
}

func (r *run[T]) fits(subset []T) bool { return r.Fits == nil || r.Fits(subset) }

func (r *run[T]) needs(item, earlier T) bool { return r.Needs != nil && r.Needs(item, earlier) }

func (r *run[T]) neededBy(item T) []T {
	return slices.DeleteFunc(slices.Clone(r.Items), func(other T) bool { return !r.needs(item, other) })
}

func (r *run[T]) lacksNeeds(item T) bool { return len(without(r.neededBy(item), r.passed)) > 0 }

// without returns a copy of a list that lacks some items.
func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(unwanted, item) })
}
