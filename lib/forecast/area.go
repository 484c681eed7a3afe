package forecast

import (
	"path"
	"strings"

	"fl/lib/snapshot"
)

// area is a footprint, indexed for look-ups.
type area struct {
	footprint snapshot.Footprint
	paths     map[string]bool
	shrunk    map[string]bool // the folders that have lost a file, and so may have been renamed
}

func areaOf(footprint snapshot.Footprint) area {
	a := area{footprint: footprint, paths: map[string]bool{}, shrunk: map[string]bool{}}
	for _, touch := range footprint {
		a.paths[touch.Path()] = true
		if !touch.Deletes() {
			continue
		}
		for dir := path.Dir(touch.Path()); dir != "."; dir = path.Dir(dir) {
			a.shrunk[dir] = true
		}
	}
	return a
}

// overlaps reports whether two sets of changes could conflict. It errs on the side of yes; git then decides. They could if:
//
//   - both touch one path;
//   - one touches a file at a path that is a folder to the other;
//   - one adds a file at or below a folder that the other may have renamed.
func (a area) overlaps(b area) bool { return a.reachesInto(b) || b.reachesInto(a) }

func (a area) reachesInto(b area) bool {
	for _, touch := range a.footprint {
		if b.isHitBy(touch) {
			return true
		}
	}
	return false
}

// isHitBy applies the rules of overlaps to one path of the other side, and to each folder above that path.
func (a area) isHitBy(touch snapshot.Touch) bool {
	name := touch.Path()
	for {
		if a.paths[name] {
			return true
		}
		if touch.Adds() && a.shrunk[name] {
			return true
		}
		slash := strings.LastIndexByte(name, '/')
		if slash < 0 {
			return false
		}
		name = name[:slash]
	}
}
