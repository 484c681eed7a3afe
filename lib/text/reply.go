package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Gist returns the one line of an agent's reply that best tells finished work from an open question:
// the question that it closes with or, if it has none, its opening.
func Gist(reply string) string {
	lines := proseOf(reply)
	if question := closingQuestion(lines); question != "" {
		return Headline(question, MaxMessage)
	}
	if start := opening(lines); start != "" {
		return Headline(start, MaxMessage)
	}
	return Headline(strings.ReplaceAll(reply, "```", ""), MaxMessage)
}

// EndsWithQuestion reports whether an agent's reply closes by asking the user something.
func EndsWithQuestion(reply string) bool { return closingQuestion(proseOf(reply)) != "" }

// proseLine is a line of Markdown without its marks.
type proseLine struct {
	text        string
	isHeading   bool
	isItem      bool // it is in a list
	opensItem   bool // it has the mark of an item
	opensAnIdea bool // it is the first of its paragraph
}

// proseOf returns the lines that speak to the reader, and so none of a code block, a quotation or a table.
func proseOf(markdown string) (lines []proseLine) {
	inCode, afterBreak := false, true
	for raw := range strings.Lines(markdown) {
		line := strings.TrimSpace(raw)
		if strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~") {
			inCode, afterBreak = !inCode, true
			continue
		}
		if inCode || !isProse(line) {
			afterBreak = true
			continue
		}
		prose := withoutMarks(line)
		continuesItem := len(lines) > 0 && lines[len(lines)-1].isItem && raw[0] == ' '
		prose.isItem = prose.isItem || continuesItem
		prose.opensAnIdea = afterBreak
		lines = append(lines, prose)
		afterBreak = prose.isHeading
	}
	return lines
}

func isProse(line string) bool {
	return strings.Trim(line, "-=*_# ") != "" && line[0] != '>' && line[0] != '|'
}

func withoutMarks(line string) proseLine {
	var prose proseLine
	mark, rest, _ := strings.Cut(line, " ")
	prose.isHeading = strings.Trim(mark, "#") == ""
	prose.isItem = rest != "" && isListMark(strings.Trim(mark, "_"))
	prose.opensItem = prose.isItem
	if prose.isHeading || prose.isItem {
		line = rest
	}
	prose.text = strings.TrimSpace(strings.ReplaceAll(line, "**", ""))
	return prose
}

// isListMark reports whether a word is a bullet, or a label such as "2." or "b)".
func isListMark(word string) bool {
	if slices.Contains([]string{"-", "*", "+", "•"}, word) {
		return true
	}
	word = strings.TrimLeft(word, "*(")
	label := strings.TrimRight(word, ".)")
	if label == word || label == "" {
		return false
	}
	return len(label) == 1 || strings.Trim(label, "0123456789") == ""
}

// opening returns the first line that is no heading, with the next if it is only a word such as "Done."
func opening(lines []proseLine) string {
	const tooShort = 16
	var start string
	for _, line := range lines {
		if line.isHeading {
			continue
		}
		start += line.text + " "
		if len(start) > tooShort && !strings.HasSuffix(line.text, ":") {
			break
		}
	}
	return start
}

// closingQuestion returns the last question of the last paragraph, or the one that leads into a closing list of choices.
func closingQuestion(lines []proseLine) string {
	isLastWord := true
	for _, line := range slices.Backward(lines) {
		for _, sentence := range slices.Backward(sentences(line.text)) {
			if asksUser(sentence, isLastWord) {
				return sentence
			}
			isLastWord = isLastWord && line.isItem
		}
		if line.opensAnIdea && !line.isItem {
			break
		}
	}
	return ""
}

const questionMarks = "?？؟"

// sentences splits a line after each stop that is outside a code span and ends a word.
func sentences(line string) (found []string) {
	start, inCode := 0, false
	for i, r := range line {
		if r == '`' {
			inCode = !inCode
		}
		if inCode || !strings.ContainsRune(".!。！"+questionMarks, r) {
			continue
		}
		rest := strings.TrimLeft(line[i+utf8.RuneLen(r):], "*_)")
		needsNoSpace := r > unicode.MaxASCII
		if rest != "" && rest[0] != ' ' && !needsNoSpace {
			continue
		}
		if strings.HasSuffix(line[:i], "e.g") || strings.HasSuffix(line[:i], "i.e") {
			continue
		}
		end := len(line) - len(rest)
		found = append(found, strings.TrimSpace(line[start:end]))
		start = end
	}
	if rest := line[start:]; strings.ContainsFunc(rest, unicode.IsLetter) {
		found = append(found, strings.TrimSpace(rest))
	}
	return found
}

// asksUser reports whether a sentence wants an answer. A question that the agent goes on from may be one that it
// answers itself, so that counts only if it speaks of the user or the agent.
func asksUser(sentence string, isLastWord bool) bool {
	words := strings.FieldsFunc(strings.ToLower(sentence), func(r rune) bool { return !unicode.IsLetter(r) })
	spaced := " " + strings.Join(words, " ") + " "
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(spaced, " "+phrase+" ") })
	}
	if has("anything else") { // a courtesy
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(sentence, "*_)"))
	if strings.ContainsRune(questionMarks, last) {
		return isLastWord || has("you", "your", "i", "me", "we", "should", "which", "ok", "okay")
	}
	return has("let me know which", "let me know whether", "tell me which", "please confirm", "please choose", "please clarify")
}
