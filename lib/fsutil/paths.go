package fsutil

import (
	"os"
	"path/filepath"
	"strings"
)

// FromHome expands a leading ~ in a path that no shell has seen.
func FromHome(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// Within reports whether path is dir or below it.
func Within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

// Repoint changes each path in a text that is in the folder from to the same place in the folder to.
// It leaves those in from's git directory, and those that are in to already.
func Repoint(text, from, to string) string {
	const delimiters = " \t\r\n:;,=\"'()[]{}"
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		if out.WriteString(before); !found {
			return out.String()
		}
		rest := after
		if end := strings.IndexAny(after, delimiters); end >= 0 {
			rest = after[:end]
		}
		word := before[strings.LastIndexAny(before, delimiters)+1:]
		startsPath := strings.Trim(word, "/#!") == "" || len(word) == 2 && word[0] == '-' // as after file://, #! or -I
		if startsPath && Within(from+rest, from) && !Within(from+rest, from+"/.git") && !Within(from+rest, to) {
			out.WriteString(to)
		} else {
			out.WriteString(from)
		}
		text = after
	}
}
