package hold

import "testing"

func TestDetachKey(t *testing.T) {
	for setting, inputs := range map[string]map[string]bool{
		"ctrl-]": {
			"\x1d": true, "\x1b[93;5u": true, "\x1b[93;69:1u": true, "\x1b[1098::93;5u": true, "\x1b[27;5;93~": true,
			"\x1b[53;5u": true, "\x1b[27;5;53~": true,
			"]": false, "\x1b[93u": false, "\x1b[93;5:3u": false, "\x1b[193;5u": false, "\x1b[53u": false,
		},
		"Ctrl+Q": {"\x11": true, "\x1b[113;5u": true, "\x1d": false, "\x1b[53;5u": false},
	} {
		key, err := ParseDetachKey(setting)
		if err != nil {
			t.Fatal(err)
		}
		for input, want := range inputs {
			if key.pattern().MatchString("a"+input+"b") != want {
				t.Errorf("%s, %q: want %v", setting, input, want)
			}
		}
	}
}

func TestAKeyThatIsNeededCannotDetach(t *testing.T) {
	for _, setting := range []string{"ctrl-m", "ctrl-[", "q", "ctrl-", "ctrl-ab"} {
		if key, err := ParseDetachKey(setting); err == nil {
			t.Errorf("%s: got %s", setting, key)
		}
	}
}
