package batch

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add(`[{"prompt": "a", "count": 2, "after": ["x"]}, {"cmd": "b"}]`)
	f.Add("{\"prompt\": \"a\"}\n\n{\"description\": \"b\", \"after\": \"x\"}\n")
	f.Add(`[{"prompt": "a"},]`)
	f.Add(`{"prompt" "a"} ]`)
	f.Fuzz(func(t *testing.T, content string) {
		read := func(content string) ([]Entry, error) {
			return Read("f", strings.NewReader(content), func(string, ...any) {})
		}
		entries, err := read(content)
		if err != nil {
			return
		}
		if text := strings.TrimSpace(content); strings.HasPrefix(text, "[") && !json.Valid([]byte(text)) {
			t.Errorf("took an array that is not JSON: %+v", entries)
		}
		saved, err := read("\ufeff" + strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\n", "\r\n"))
		if err != nil || !reflect.DeepEqual(saved, entries) {
			t.Errorf("with a BOM and CRLF it is %+v, %v; without, %+v", saved, err, entries)
		}
	})
}
