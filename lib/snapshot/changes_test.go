package snapshot

import (
	"encoding/json"
	"testing"
)

func TestChangesAsJSON(t *testing.T) {
	changes := parseChanges([]string{
		":100755 100755 aaa bbb R090", "old", "new",
		":000000 100644 000 ccc A", "picture",
		"2\t1\t", "old", "new",
		"-\t-\tpicture",
	})
	got, err := json.Marshal(changes)
	if err != nil {
		t.Fatal(err)
	}
	const want = `[{"status":"R","path":"new","from":"old","added":2,"deleted":1,"binary":false},` +
		`{"status":"A","path":"picture","added":0,"deleted":0,"binary":true}]`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
