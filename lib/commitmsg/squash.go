// Package commitmsg words a commit: from the commits that it squashes, or from what an agent said. It does no I/O.
package commitmsg

import (
	"slices"
	"strings"

	"fl/lib/text"
)

// Person is the author of a commit.
type Person struct{ Name, Email string }

// Is reports whether two people have the same address.
func (p Person) Is(other Person) bool { return strings.EqualFold(p.Email, other.Email) }

// Commit is one of the commits that are squashed.
type Commit struct {
	Message string
	Author  Person
}

// maxBodies is the most bytes of the other commits' bodies that a squash keeps, so that its message fits in an argument.
const maxBodies = 64 << 10

var (
	minorSubject = text.LazyRegexp(`(?i)^(\w+(\(.*\))?: )?(\[?wip\b.*|.*\bwip[\])]?|` +
		`(te?mp|oops|typos?|fix(es|ed|up)?|updates?|changes|more|stuff|checkpoint|save|work in progress|fix(ed)? (a )?typos?|` +
		`address(ed)? (the )?(review|feedback|comments)( comments| feedback)?)?\W*)$`)
	autosquash   = text.LazyRegexp(`^((fixup|squash|amend)! )+`)
	conventional = text.LazyRegexp(`^([a-z]+)(\([^)]*\))?(!?): \S`)
	issueNumber  = text.LazyRegexp(`#\d+`)
)

// isMinor reports whether a subject says nothing that belongs in the history.
func isMinor(subject string) bool {
	return autosquash().MatchString(subject) || minorSubject().MatchString(subject)
}

// weight orders subjects as a release tool would, so that a feature is not filed under the chore that came before it.
func weight(subject string) int {
	match := conventional().FindStringSubmatch(subject)
	switch {
	case isMinor(subject):
		return 0
	case match == nil:
		return 1
	case match[3] == "!":
		return 5
	case match[1] == "feat":
		return 4
	case match[1] == "fix":
		return 3
	}
	return 2
}

// Author returns the author of a squash: the commits' own if they have just one, and otherwise the user.
func Author(commits []Commit, user Person) Person {
	if len(commits) == 0 {
		return user
	}
	first := commits[0].Author
	if slices.ContainsFunc(commits, func(c Commit) bool { return !c.Author.Is(first) }) {
		return user
	}
	return first
}

// SpeaksForItself reports whether there is just one commit, and its message is fit to keep as it is.
func SpeaksForItself(commits []Commit) bool {
	return len(commits) == 1 && !isMinor(parse(commits[0].Message).subject)
}

// Squash returns one message for some commits, oldest first. It starts from otherwise if none has a subject worth keeping.
func Squash(commits []Commit, user Person, otherwise string) string {
	if SpeaksForItself(commits) {
		return commits[0].Message
	}
	messages := amended(commits)
	squash := parse(otherwise)
	if i := leading(messages); i >= 0 {
		squash = messages[i]
		messages = slices.Delete(messages, i, i+1)
	}
	listed := map[string]bool{squash.subject: true}
	room := maxBodies
	for _, other := range messages {
		isWorthListing := !isMinor(other.subject) || issueNumber().MatchString(other.subject)
		if isWorthListing && !listed[other.subject] && !autosquash().MatchString(other.subject) {
			listed[other.subject] = true
			squash.addItem(other.subject)
		}
		room -= len(other.body)
		if room >= 0 {
			squash.addParagraph(other.body)
		}
		squash.addFooters(other)
	}
	squash.credit(commits, user)
	return squash.String()
}

// Reworded returns a message that was written anew for some commits, with their trailers, references and other authors.
func Reworded(written string, commits []Commit, user Person) string {
	reworded := parse(written)
	for _, old := range amended(commits) {
		for _, reference := range closingPhrase().FindAllString(old.subject+"\n"+old.body, -1) {
			if !slices.Contains(closingPhrase().FindAllString(written, -1), reference) {
				old.references = append(old.references, reference)
			}
		}
		reworded.addFooters(old)
	}
	reworded.credit(commits, user)
	return reworded.String()
}

// Following returns the subject of a commit of loose ends on top of some others. It is conventional if theirs are.
func Following(commits []Commit, subject string) string {
	messages := amended(commits)
	i := leading(messages)
	if i < 0 || !conventional().MatchString(messages[i].subject) || conventional().MatchString(subject) {
		return subject
	}
	return cutAtWord("chore: " + withFirst(strings.ToLower, subject))
}

// leading returns the place of the first of the weightiest messages, or -1 if all are minor.
func leading(messages []message) int {
	best, most := -1, 0
	for i, m := range messages {
		if w := weight(m.subject); w > most {
			best, most = i, w
		}
	}
	return best
}

// amended parses the commits' messages. That of an "amend!" commit replaces the one that it names, as in a rebase.
func amended(commits []Commit) (messages []message) {
	for _, c := range commits {
		m := parse(c.Message)
		target, amends := strings.CutPrefix(m.subject, "amend! ")
		i := slices.IndexFunc(messages, func(earlier message) bool { return earlier.subject == target })
		if amends && i >= 0 && m.body != "" {
			_, replacement, _ := strings.Cut(c.Message, "\n")
			messages[i] = parse(replacement)
			continue
		}
		messages = append(messages, m)
	}
	return messages
}

// credit names each author but the squash's own.
func (m *message) credit(commits []Commit, user Person) {
	author := Author(commits, user)
	for _, c := range commits {
		if !c.Author.Is(author) {
			m.addTrailer(coAuthor + ": " + c.Author.Name + " <" + c.Author.Email + ">")
		}
	}
}
