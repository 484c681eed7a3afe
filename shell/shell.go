// Package shell holds what fl init prints.
package shell

import "embed"

//go:embed fl.*
var files embed.FS

// Names lists what there is a set-up for.
var Names = []string{"bash", "zsh", "fish", "starship", "tmux"}

// SetUp returns the set-up for a shell or status line, and whether there is one.
func SetUp(name string) (string, bool) {
	if name == "starship" {
		name += ".toml"
	}
	content, err := files.ReadFile("fl." + name)
	return string(content), err == nil
}
