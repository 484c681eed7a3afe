package fsutil

import "path/filepath"

// RealName is filepath.EvalSymlinks for a path whose end need not exist.
func RealName(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return real
	}
	return filepath.Join(RealName(filepath.Dir(path)), filepath.Base(path))
}
