package diag

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func readLog(t *testing.T) string {
	t.Helper()
	content, err := os.ReadFile(logPath)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheLogKeepsItsNewestLinesWithinItsSize(t *testing.T) {
	LogTo(filepath.Join(t.TempDir(), "log"), "test")
	for i := range 1000 {
		Errorf("failure %d: %s", i, strings.Repeat("x", 1000))
	}
	log := readLog(t)
	if len(log) > maxLogSize+2*maxLine {
		t.Errorf("the log has %d bytes", len(log))
	}
	if !strings.Contains(log, "failure 999:") || strings.Contains(log, "failure 0:") {
		t.Error("the log has not kept the newest lines alone")
	}
	for line := range strings.Lines(log) {
		if !strings.Contains(line, " test[") {
			t.Fatalf("a line was cut: %.40q", line)
		}
	}
}

func TestAnEntryIsOneLineWithNoToken(t *testing.T) {
	LogTo(filepath.Join(t.TempDir(), "log"), "test")
	Errorf("fetch https://me:s3cret@example.com/r.git:\n\x1b[31mdenied")
	log := readLog(t)
	if !strings.HasSuffix(log, ": fetch https://***@example.com/r.git: denied\n") {
		t.Errorf("got %q", log)
	}
}
