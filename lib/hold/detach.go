package hold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"fl/lib/fault"
)

// DetachKey is the character that, with Ctrl, detaches a terminal. The zero value is Ctrl-].
type DetachKey byte

// ParseDetachKey reads the detach-key setting.
func ParseDetachKey(setting string) (DetachKey, error) {
	const usable = `abcdefgklnopqrstuvwxyz\]` // with Ctrl the others are Backspace, Tab, Enter and Esc
	name := strings.ToLower(strings.TrimSpace(setting))
	for _, prefix := range ctrlPrefixes {
		key, found := strings.CutPrefix(name, prefix)
		if found && len(key) == 1 && strings.Contains(usable, key) {
			return DetachKey(key[0]), nil
		}
	}
	return 0, fault.New(fault.Failed, "setting detach-key is %q", setting).
		Hint(`set it to ctrl-], ctrl-\ or ctrl- and a letter other than h, i, j and m`)
}

// ctrlPrefixes are the ways in which people write Ctrl before a key.
var ctrlPrefixes = []string{"ctrl-", "ctrl+", "c-"}

func (k DetachKey) char() byte { return cmp.Or(byte(k), ']') }

func (k DetachKey) String() string { return "Ctrl-" + strings.ToUpper(string(k.char())) }

// pattern matches the key as plain terminals, the kitty protocol (with any lock keys on) and modifyOtherKeys send it.
func (k DetachKey) pattern() *regexp.Regexp {
	codes := fmt.Sprint(k.char())
	// A plain terminal sends the same byte for a digit, which is easier to type on many keyboards.
	if digit, found := map[byte]byte{'\\': '4', ']': '5'}[k.char()]; found {
		codes += fmt.Sprint("|", digit)
	}
	const forms = `\x%02x|\x1b\[((%[2]s)(:\d*)*|\d+:\d*:(%[2]s));(5|69|133|197)(:[12])?u|\x1b\[27;5;(%[2]s)~`
	return regexp.MustCompile(fmt.Sprintf(forms, k.char()&0x1f, codes))
}
