package commitmsg

import (
	"cmp"
	"path"
	"strings"
	"unicode/utf8"

	"fl/lib/text"
)

// width is the most characters of a subject, and of a line of the body.
const width = 72

// Said is what there is to go by when a task has no commits.
type Said struct {
	Title   string   // the conversation's
	Prompt  string   // its first line
	Reply   string   // the agent's last
	Name    string   // the task's label or name
	Files   []string // what has changed
	Folders []string // paths in these are made relative
}

var (
	greeting = text.LazyRegexp(`(?i)^((hey|hi|hello|yo|ok|okay|so|um+|hmm+|now|just|please|pls|plz|kindly|` +
		`(can|could|would|will) (you|u|we)( maybe)?|i('d| would)? (want|need|like) (you )?to|we (need to|should)|` +
		`you should|let'?s|help me( to)?|go ahead and)[,!. ]+)+`)
	farewell = text.LazyRegexp(`(?i)([,. ]+(please|pls|plz|thanks|thank you|thx|ty|for me|asap|lol|ok)|[?!]+| *:\))+\.?$`)
	personal = text.LazyRegexp(`(?i)^(why|what|how|where|when|who|is|are|does|it|it's|this|that|there|the|something)\s|` +
		`(^|\s)(i|i'm|me|my|you|your|pls|plz|idk|wtf|thingy?|stuff)([\s,.]|$)`)
	ownDeed  = text.LazyRegexp(`^I('ve| have)? (\w+ed|made|wrote|rewrote|built|split|put|set) `)
	preamble = text.LazyRegexp(`(?i)^(here('s| is)|sure\b).*:\s*\n`)
)

// Subject returns the best line for the work: the title, a prompt that reads like a subject, or how the reply opens.
func (s Said) Subject() string {
	title := s.inOneLine(s.Title)
	prompt := s.inOneLine(s.Prompt)
	opening := s.opening()
	switch {
	case s.Title != s.Prompt && isPlain(title):
		return cutAtWord(title)
	case isPlain(prompt) && fits(prompt):
		return prompt
	case opening != "":
		return opening
	case title == "" && prompt == "":
		return cutAtWord(s.Name)
	}
	request := text.FirstSentence(greeting().ReplaceAllString(cmp.Or(prompt, title), ""))
	request = strings.TrimSuffix(farewell().ReplaceAllString(request, ""), ".")
	if isPlain(request) {
		return cutAtWord(withFirst(strings.ToUpper, request))
	}
	return s.namingFiles()
}

// Message returns the subject, with the reply as its body.
func (s Said) Message() string {
	subject := s.Subject()
	body := text.Publishable(s.Reply, width, s.Folders)
	if asSubject(body) == subject {
		return subject
	}
	return strings.TrimSpace(subject + "\n\n" + body)
}

func (s Said) inOneLine(line string) string {
	return text.Headline(text.WithoutLocalPaths(line, s.Folders), text.MaxMessage)
}

// opening returns the first sentence of the reply, if that will do as a subject.
func (s Said) opening() string {
	const fewestWords = 3
	paragraph, _, _ := strings.Cut(text.Publishable(s.Reply, width, s.Folders), "\n\n")
	sentence := asSubject(text.FirstSentence(strings.ReplaceAll(paragraph, "\n", " ")))
	isWhole := !strings.HasSuffix(sentence, ":") && !strings.HasPrefix(sentence, "- ")
	if isWhole && fits(sentence) && isPlain(sentence) && len(strings.Fields(sentence)) >= fewestWords {
		return sentence
	}
	return ""
}

func asSubject(sentence string) string {
	return withFirst(strings.ToUpper, strings.TrimSuffix(ownDeed().ReplaceAllString(sentence, "$2 "), "."))
}

func (s Said) namingFiles() string {
	switch len(s.Files) {
	case 0:
		return cutAtWord(s.Name)
	case 1:
		return cutAtWord("Update " + path.Base(s.Files[0]))
	case 2:
		return cutAtWord("Update " + path.Base(s.Files[0]) + " and " + path.Base(s.Files[1]))
	}
	return cutAtWord("Update " + path.Base(s.Files[0]) + " and other files")
}

// isPlain reports whether a line tells of a change, and is not a turn in a chat.
func isPlain(line string) bool {
	return line != "" && !greeting().MatchString(line) && !farewell().MatchString(line) && !personal().MatchString(line)
}

func fits(line string) bool { return utf8.RuneCountInString(line) <= width }

func cutAtWord(line string) string {
	line = text.Headline(line, text.MaxMessage)
	for !fits(line) && strings.Contains(line, " ") {
		line = strings.TrimRight(line[:strings.LastIndexByte(line, ' ')], ",;:")
	}
	return text.Headline(line, width)
}

func withFirst(change func(string) string, line string) string {
	_, size := utf8.DecodeRuneInString(line)
	return change(line[:size]) + line[size:]
}

// FromAnswer returns the message in a model's answer, without what a model puts round it, or "" if there is none.
func FromAnswer(answer string, folders []string) string {
	const longestSubject = 2 * width
	answer = preamble().ReplaceAllString(strings.TrimSpace(text.Printable(answer)), "")
	if fenced, isFenced := strings.CutPrefix(strings.TrimSpace(answer), "```"); isFenced {
		_, fenced, _ = strings.Cut(fenced, "\n")
		answer, _, _ = strings.Cut(fenced, "```")
	}
	m := parse(text.WithoutLocalPaths(answer, folders))
	isChat := text.Publishable(m.subject, width, nil) == ""
	if isChat || len(m.subject) > longestSubject {
		return ""
	}
	m.body = text.Publishable(m.body, width, folders)
	m.trailers = nil // a model may copy a sign-off from the log, and only the commits can vouch for one
	return m.String()
}
