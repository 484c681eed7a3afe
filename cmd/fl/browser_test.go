package main

import (
	"os"
	"path/filepath"
	"testing"

	"fl/lib/dev/testkit"
)

// TestBrowser uses the page in Chromium.
func TestBrowser(t *testing.T) {
	page := filepath.Join(testkit.Root(), "lib/web/page")
	for _, name := range []string{"node_modules/playwright-core", "dist/index.html"} {
		if _, err := os.Stat(filepath.Join(page, name)); err != nil {
			testkit.Missing(t, "the page's "+name, "install Node.js, then run: make page")
		}
	}
	// Only Node reads the stories. This tells go test's cache that the result depends on them.
	if _, err := os.ReadDir(filepath.Join(page, "test")); err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/browser")
}
