// Package search finds text in what was said in tasks.
package search

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"fl/lib/fault"
)

// Pattern is what to look for.
type Pattern struct {
	*regexp.Regexp
	Options
	sieve sieve
}

// Options say how to look.
type Options struct {
	Fixed      bool // it is no regular expression
	IgnoreCase bool
	FirstOnly  bool // one match a task is enough
}

// Compile reads a regular expression in RE2's syntax.
func Compile(pattern string, how Options) (*Pattern, error) {
	if how.Fixed {
		pattern = regexp.QuoteMeta(pattern)
	}
	flags, prefix := syntax.Perl, ""
	if how.IgnoreCase {
		flags, prefix = flags|syntax.FoldCase, "(?i)"
	}
	tree, err := syntax.Parse(pattern, flags)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fault.New(fault.Usage, "the pattern has a mistake: %s: %s", bad.Code, bad.Expr).Hint("to look for it as it is, add -F")
	}
	compiled, err := regexp.Compile(prefix + pattern)
	if err != nil {
		return nil, err
	}
	return &Pattern{Regexp: compiled, Options: how, sieve: sieveFor(tree)}, nil
}
