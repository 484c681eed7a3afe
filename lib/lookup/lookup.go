// Package lookup has the generic look-ups that the standard library lacks.
package lookup

import (
	"fmt"
)

// First returns the first item that matches, or the zero value.
func First[T any](items []T, match func(T) bool) T {
	for _, item := range items {
		if match(item) {
			return item
		}
	}
	var zero T
	return zero
}

// Set returns items as a set.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// Unique returns name, or the first of name-2, name-3 and so on that is not taken.
func Unique(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprintf("%s-%d", name, n)
	}
	return candidate
}
