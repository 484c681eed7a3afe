package agent

import (
	"strings"
	"testing"
)

func TestAWrappersFlagDoesNotChooseTheConversation(t *testing.T) {
	for command, usersChoice := range map[string]bool{
		"pi":                       false,
		"pi -c":                    true,
		"nix develop -c pi":        false,
		"nix develop -c bin/pi -c": true,
		"sh -c script sh":          false,
		"my-wrapper --continue":    true,
	} {
		k := inScratchHome(t, "pi", nil)
		k.Command = strings.Fields(command)
		if _, opened := piOpen(k, Launch{}); (opened.ID == "") != usersChoice {
			t.Errorf("%s: it opens the conversation %q", command, opened.ID)
		}
	}
}
