package text

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles a pattern on first use, since every command pays for start-up.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
