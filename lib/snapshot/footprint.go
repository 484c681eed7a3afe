package snapshot

import (
	"strings"
)

// Footprint is the paths that some changes touch: each after a letter, A if it is new, D if it goes, and M otherwise.
type Footprint []string

func FootprintOf(changes []Change) (f Footprint) {
	for _, c := range changes {
		c.Path, c.From = strings.ToValidUTF8(c.Path, "\ufffd"), strings.ToValidUTF8(c.From, "\ufffd") // as the cache would make them
		switch c.Status {
		case "R":
			f = append(f, "D"+c.From, "A"+c.Path)
		case "A", "D":
			f = append(f, c.Status+c.Path)
		default:
			f = append(f, "M"+c.Path)
		}
	}
	return f
}
