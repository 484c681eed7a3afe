package text

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	smallTalk = LazyRegexp(`(?i)\b(let me know|if you('d| would)? (want|like|prefer|wish|need)|would you like|want me to|` +
		`shall i|should i|i can also|i could also|happy to|feel free|say the word|anything else|hope (this|that) helps)\b|` +
		`^(i can|i could|next steps?)\b|^(all )?(done|sure|ok|okay|great|perfect|finished|all set)\W*$`)
	markdownLink = LazyRegexp(`\[([^\]]+)\]\((/|file:|\.)[^)]*\)`)
	localPath    = LazyRegexp(`(^|[\s("'` + "`" + `=])(~|(file://)?/(home|Users|root|tmp|private|var/folders))/[^\s)"'` + "`" + `]+`)
)

// Publishable returns an agent's reply as the body of a commit: wrapped prose and lists, without questions, offers or
// the paths of this machine. Paths in the folders become relative.
func Publishable(reply string, width int, folders []string) string {
	const mostLines = 40
	var lines []string
	blocks := statements(blocksOf(WithoutLocalPaths(Printable(reply), folders)))
	for i, block := range blocks {
		if len(lines) > mostLines {
			break
		}
		if i > 0 && block.opensAnIdea {
			lines = append(lines, "")
		}
		if block.isItem {
			lines = append(lines, wrap(block.text, width, "- ", "  ")...)
		} else {
			lines = append(lines, wrap(block.text, width, "", "")...)
		}
	}
	return strings.Join(lines, "\n")
}

// blocksOf returns the paragraphs and the list items of some Markdown, each in one line.
func blocksOf(markdown string) (blocks []proseLine) {
	for _, line := range proseOf(markdown) {
		if line.isHeading {
			continue
		}
		if len(blocks) > 0 && !line.opensAnIdea && !line.opensItem {
			blocks[len(blocks)-1].text += " " + line.text
			continue
		}
		blocks = append(blocks, line)
	}
	return blocks
}

// statements drops what is said to the user, with any list of choices, and what introduces a block that has gone.
func statements(blocks []proseLine) (kept []proseLine) {
	inChoices := false
	for i, block := range blocks {
		if block.isItem && inChoices {
			continue
		}
		leadsToList := i+1 < len(blocks) && blocks[i+1].isItem
		all := sentences(block.text)
		var told []string
		for j, sentence := range all {
			isChat := asksUser(sentence, true) || smallTalk().MatchString(sentence)
			leadsNowhere := j == len(all)-1 && strings.HasSuffix(sentence, ":") && !leadsToList
			if !isChat && !leadsNowhere {
				told = append(told, sentence)
			}
			if !block.isItem {
				inChoices = isChat && strings.ContainsAny(sentence, ":"+questionMarks)
			}
		}
		if len(told) > 0 {
			block.text = strings.Join(told, " ")
			kept = append(kept, block)
		}
	}
	return kept
}

// wrap breaks a text only at spaces, so that paths and flags stay whole.
func wrap(text string, width int, first, rest string) (lines []string) {
	for _, word := range strings.Fields(text) {
		last := len(lines) - 1
		switch {
		case last < 0:
			lines = append(lines, first+word)
		case utf8.RuneCountInString(lines[last]+word) < width:
			lines[last] += " " + word
		default:
			lines = append(lines, rest+word)
		}
	}
	return lines
}

// WithoutLocalPaths makes the paths in some folders relative, and leaves only the last name of one in a home or a temporary folder.
func WithoutLocalPaths(text string, folders []string) string {
	text = markdownLink().ReplaceAllString(text, "$1")
	longestFirst := slices.SortedFunc(slices.Values(folders), func(a, b string) int { return len(b) - len(a) })
	for _, folder := range longestFirst {
		if strings.Count(folder, "/") > 1 { // a shorter one, such as /app, may as well be part of a URL
			text = strings.NewReplacer(folder+"/", "", folder, path.Base(folder)).Replace(text)
		}
	}
	return localPath().ReplaceAllStringFunc(text, func(found string) string {
		before := localPath().FindStringSubmatch(found)[1]
		return before + path.Base(found)
	})
}

// FirstSentence returns the first sentence of a line.
func FirstSentence(line string) string {
	if found := sentences(line); len(found) > 0 {
		return found[0]
	}
	return ""
}
