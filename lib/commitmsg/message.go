package commitmsg

import (
	"slices"
	"strings"

	"fl/lib/text"
)

// message is a commit message in its parts.
type message struct {
	subject    string
	body       string
	references []string // closing lines that git does not take for trailers, such as "Fixes #123"
	trailers   []string
	endsInItem bool // the body ends with a subject that addItem has listed
}

const coAuthor = "Co-authored-by"

var (
	trailerLine   = text.LazyRegexp(`^[A-Za-z][A-Za-z0-9-]*: +\S`)
	referenceLine = text.LazyRegexp(`^([A-Za-z-]+( to| of)? \S*(#|[A-Z]-)\d+\S*(,? \S*\d\S*)*$|BREAKING CHANGE: |\(cherry picked from )`)
	closingPhrase = text.LazyRegexp(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?) [\w./-]*#\d+`)
)

func parse(whole string) message {
	subject, body, _ := strings.Cut(strings.TrimSpace(whole), "\n")
	m := message{subject: strings.TrimSpace(subject)}
	paragraphs := strings.Split(strings.Trim(body, "\n"), "\n\n")
	for len(paragraphs) > 0 {
		references, trailers, ok := footers(paragraphs[len(paragraphs)-1])
		if !ok {
			break
		}
		m.references = append(references, m.references...)
		m.trailers = append(trailers, m.trailers...)
		paragraphs = paragraphs[:len(paragraphs)-1]
	}
	m.body = strings.Join(paragraphs, "\n\n")
	return m
}

// footers sorts the lines of a paragraph that has nothing but references and trailers.
func footers(paragraph string) (references, trailers []string, ok bool) {
	var last *string
	for line := range strings.SplitSeq(strings.Trim(paragraph, "\n"), "\n") {
		isIndented := strings.TrimLeft(line, " \t") != line
		switch {
		case isIndented && last != nil:
			*last += "\n" + line
		case trailerLine().MatchString(line):
			trailers = append(trailers, line)
			last = &trailers[len(trailers)-1]
		case referenceLine().MatchString(line):
			references = append(references, line)
			last = &references[len(references)-1]
		default:
			return nil, nil, false
		}
	}
	return references, trailers, true
}

func (m *message) addItem(subject string) {
	if m.endsInItem {
		m.body += "\n* " + subject
		return
	}
	m.addParagraph("* " + subject)
	m.endsInItem = true
}

func (m *message) addParagraph(paragraph string) {
	if paragraph == "" {
		return
	}
	m.body = strings.TrimLeft(m.body+"\n\n"+paragraph, "\n")
	m.endsInItem = false
}

func (m *message) addFooters(other message) {
	for _, reference := range other.references {
		if !slices.Contains(m.references, reference) {
			m.references = append(m.references, reference)
		}
	}
	for _, trailer := range other.trailers {
		m.addTrailer(trailer)
	}
}

func (m *message) addTrailer(trailer string) {
	if !slices.ContainsFunc(m.trailers, func(had string) bool { return trailerKey(had) == trailerKey(trailer) }) {
		m.trailers = append(m.trailers, trailer)
	}
}

// trailerKey is the same for two trailers of which a message should have only one.
func trailerKey(trailer string) string {
	token, value, _ := strings.Cut(strings.ToLower(trailer), ":")
	if token == "change-id" { // Gerrit refuses a second
		return token
	}
	if _, address, found := strings.Cut(value, "<"); found {
		value = address
	}
	return token + ":" + strings.TrimSpace(value)
}

// String puts the trailers last and by themselves, which is where git looks for them.
func (m *message) String() string {
	parts := []string{m.subject, m.body, strings.Join(m.references, "\n"), strings.Join(m.trailers, "\n")}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Split returns a message's first line and the rest, as the title and the body of a pull request.
func Split(whole string) (title, body string) {
	title, body, _ = strings.Cut(strings.TrimSpace(whole), "\n")
	return strings.TrimSpace(title), strings.Trim(body, "\n")
}
