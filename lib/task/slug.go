package task

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"fl/lib/fleet"
	"fl/lib/text"
)

const (
	maxSlugRunes = 24
	maxSlugWords = 4
)

// Slug makes a name of the first words of a prompt that say something, in whatever script they are.
func Slug(prompt string) string { return joinWords(keywords(prompt), maxSlugWords, maxSlugRunes) }

// DistinctSlug is Slug, but if a task with another prompt has that name, it ends in the first word that tells the two apart.
func DistinctSlug(prompt string, tasks []*fleet.Task) string {
	words := keywords(prompt)
	slug := joinWords(words, maxSlugWords, maxSlugRunes)
	other := FindByName(tasks, slug)
	if other == nil || other.Summary == "" {
		return slug
	}
	shared := append(keywords(other.Summary), strings.Split(slug, "-")...)
	for _, word := range words {
		if !slices.Contains(shared, word) {
			const leastStem = maxSlugRunes / 2
			word = joinWords([]string{word}, 1, maxSlugRunes-leastStem)
			return joinWords(words, maxSlugWords-1, maxSlugRunes-1-utf8.RuneCountInString(word)) + "-" + word
		}
	}
	return slug
}

// joinWords joins as many of the first words as fit.
func joinWords(words []string, mostWords, mostRunes int) string {
	if len(words) == 0 {
		return "task"
	}
	slug := []rune(words[0])
	if len(slug) > mostRunes {
		return string(slug[:mostRunes])
	}
	for _, word := range words[1:min(len(words), mostWords)] {
		next := []rune("-" + word)
		if len(slug)+len(next) > mostRunes {
			break
		}
		slug = append(slug, next...)
	}
	return string(slug)
}

// fillers say nothing of a task, wherever they are. Words that turn its meaning, such as "not" and "without", are none.
const fillers = " a an the please pls kindly thanks this that these those our my your its some just also really" +
	" of to for in on at by with from into and so is are be there i we you me us can could would should will "

// openers say nothing before the first word that does, as in "I want you to go ahead and".
const openers = " hi hey hello ok okay now id im wed like want need lets let help go ahead try maybe quickly able mind" +
	" do think have take look task todo "

// keywords returns a prompt's words in lower case, less those that say nothing, unless it has no others.
func keywords(prompt string) []string {
	var all, kept []string
	prompt = strings.NewReplacer("'", "", "’", "").Replace(text.Plain(prompt))
	for field := range strings.FieldsSeq(prompt) {
		words := strings.FieldsFunc(strings.ToLower(lastOfPath(field)), separatesWords)
		all = append(all, words...)
		if len(words) != 1 {
			kept = append(kept, words...)
			continue
		}
		spaced := " " + words[0] + " "
		isLabel := len(kept) > 0 && strings.Trim(field, ".,:") == "A" // as in "plan A"
		isOpener := len(kept) == 0 && strings.Contains(openers, spaced)
		isFiller := strings.Contains(fillers, spaced) && !isLabel
		if !isOpener && !isFiller {
			kept = append(kept, words[0])
		}
	}
	if len(kept) == 0 {
		return all
	}
	return kept
}

// lastOfPath shortens a URL or a deep path to its end, which is what tells it from the next.
func lastOfPath(field string) string {
	if strings.Count(field, "/") < 2 {
		return field
	}
	return path.Base(field)
}

// separatesWords reports whether r is no part of a word. Combining marks are part of one, since many scripts write
// vowels with them, but not the variation selectors that follow emoji.
func separatesWords(r rune) bool {
	if unicode.Is(unicode.Variation_Selector, r) {
		return true
	}
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mn, unicode.Mc)
}
