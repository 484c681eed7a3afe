package agent

import (
	"os"
	"path/filepath"

	"fl/lib/small"
	"fl/lib/state"
)

// Whose returns the name of the agent that had a conversation, or "".
func Whose(c state.Conversation) string {
	for _, k := range builtIn() {
		if k.dialect != nil && c.ID != "" && k.dialect.transcript(c.ID) != "" {
			return k.Name
		}
	}
	return ""
}

// Settings returns the files and folders that are the agent's own to write.
func (k Kind) Settings() []string {
	paths := map[string][]string{"claude": {claudeHome(), claudeAccount()}, "codex": {codexHome()}}[k.Name]
	for _, path := range k.Writes {
		paths = append(paths, small.FromHome(path))
	}
	return paths
}

// Doors returns the folders among the agents' settings through which one could drive another, or an editor.
func Doors() []string {
	return []string{filepath.Join(codexHome(), "app-server-control"), filepath.Join(claudeHome(), "ide")}
}

// home returns the folder that env names, or its default in the home directory.
func home(env, name string) string {
	if dir := os.Getenv(env); dir != "" {
		return dir
	}
	dir, _ := os.UserHomeDir()
	return filepath.Join(dir, name)
}
