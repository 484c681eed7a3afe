package forecast

import (
	"path"
	"slices"
	"strings"

	"fl/lib/snapshot"
)

// area is a footprint, ready for look-ups.
type area struct {
	snapshot.Footprint
	paths, vacated map[string]bool // vacated folders have lost a file, so may have been renamed
}

func areaOf(f snapshot.Footprint) area {
	a := area{f, map[string]bool{}, map[string]bool{}}
	for _, entry := range f {
		a.paths[entry[1:]] = true
		for dir := path.Dir(entry[1:]); entry[0] == 'D' && dir != "."; dir = path.Dir(dir) {
			a.vacated[dir] = true
		}
	}
	return a
}

// overlaps reports whether two sets of changes could conflict. It errs on the side of yes; git then decides.
func (a area) overlaps(b area) bool { return a.reaches(b) || b.reaches(a) }

func (a area) reaches(b area) bool {
	return slices.ContainsFunc(a.Footprint, func(entry string) bool {
		for name := entry[1:]; ; {
			if b.paths[name] || entry[0] == 'A' && b.vacated[name] {
				return true
			}
			end := strings.LastIndexByte(name, '/')
			if end < 0 {
				return false
			}
			name = name[:end]
		}
	})
}
