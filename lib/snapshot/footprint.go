package snapshot

import "strings"

// Footprint is the paths that some changes touch. It is enough to rule out a conflict, and small enough to cache.
type Footprint []Touch

// Touch is a path after a letter: A if the file is new, D if it goes, and M otherwise.
type Touch string

// Path returns the path that is touched.
func (t Touch) Path() string { return string(t[1:]) }

// Adds reports whether the file is new.
func (t Touch) Adds() bool { return t[0] == 'A' }

// Deletes reports whether the file goes.
func (t Touch) Deletes() bool { return t[0] == 'D' }

// FootprintOf returns the footprint of some changes, in which a rename deletes one path and adds another.
// Bytes that are not UTF-8 are replaced, so that a footprint is the same after it has been cached as JSON.
func FootprintOf(changes []Change) Footprint {
	var f Footprint
	for _, c := range changes {
		switch c.Status {
		case "R":
			f = append(f, newTouch("D", c.From), newTouch("A", c.Path))
		case "A", "D":
			f = append(f, newTouch(c.Status, c.Path))
		default:
			f = append(f, newTouch("M", c.Path))
		}
	}
	return f
}

func newTouch(letter, path string) Touch { return Touch(letter + strings.ToValidUTF8(path, "\ufffd")) }
