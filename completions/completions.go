// Package completions holds the completion scripts, so that fl init can load them where none is installed.
package completions

import "embed"

//go:embed fl.*
var files embed.FS

// For returns a shell's script, or "".
func For(shell string) string {
	content, _ := files.ReadFile("fl." + shell)
	return string(content)
}
