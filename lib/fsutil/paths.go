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

// pathDelimiters are the characters that end a path in a script or a settings file.
const pathDelimiters = " \t\r\n:;,=\"'()[]{}"

// Repoint changes each path in a text that is in the folder from to the same place in the folder to.
// It leaves the paths in from's git directory, and those that are in to already.
func Repoint(text, from, to string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		path := from + untilDelimiter(after)
		movable := Within(path, from) && !Within(path, from+"/.git") && !Within(path, to)
		if movable && pathMayFollow(before) {
			out.WriteString(to)
		} else {
			out.WriteString(from)
		}
		text = after
	}
}

func untilDelimiter(text string) string {
	if end := strings.IndexAny(text, pathDelimiters); end >= 0 {
		return text[:end]
	}
	return text
}

// pathMayFollow reports whether a path could start right after text: after a delimiter, file://, #! or an option like -I.
func pathMayFollow(text string) bool {
	lastWord := text[strings.LastIndexAny(text, pathDelimiters)+1:]
	isShortOption := len(lastWord) == 2 && lastWord[0] == '-'
	return isShortOption || strings.Trim(lastWord, "/#!") == ""
}
