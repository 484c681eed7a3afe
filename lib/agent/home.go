package agent

import (
	"os"
	"path/filepath"
	"strings"

	"fl/lib/fsutil"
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

// Home is a folder, or a file, of settings that all agents of a kind read. The names are of what is directly in it.
type Home struct {
	Path          string
	Conversations string
	Login         string
	Shared        []string // patterns for other data, which runs nothing
	Scratch       []string // patterns for what an agent makes anew if it is missing
}

// Homes returns where the kind keeps its settings.
func (k Kind) Homes() []Home {
	words := strings.Fields
	switch k.Name {
	case "claude":
		homes := []Home{{
			Path: claudeHome(), Conversations: "projects", Login: ".credentials.json", Shared: words("history.jsonl file-history plans"),
			Scratch: words("backups cache daemon* debug ide jobs logs paste-cache session-env sessions shell-snapshots statsig tasks teams telemetry todos *.lock"),
		}}
		if !fsutil.Within(claudeAccount(), claudeHome()) {
			homes = append(homes, Home{Path: claudeAccount()})
		}
		return homes
	case "codex":
		return []Home{{
			Path: codexHome(), Conversations: "sessions", Login: "auth.json", Shared: words("history.jsonl session_index.jsonl archived_sessions"),
			Scratch: words("*.sqlite* *.lock *-locks .tmp app-server-* cache log memories shell_snapshots tmp"),
		}}
	case "cursor":
		return []Home{{Path: fsutil.FromHome("~/.cursor"), Conversations: "chats", Scratch: words("projects")}}
	case "gemini":
		return []Home{{Path: fsutil.FromHome("~/.gemini"), Conversations: "tmp", Login: "oauth_creds.json", Shared: words("history projects.json")}}
	case "opencode":
		return []Home{{Path: fsutil.FromHome("~/.config/opencode")}}
	}
	return nil
}

// Logins returns the files in which the built-in agents keep their credentials.
func Logins() (files []string) {
	for _, k := range builtIn() {
		for _, home := range k.Homes() {
			if home.Login != "" {
				files = append(files, filepath.Join(home.Path, home.Login))
			}
		}
	}
	return files
}

// ControlDirs returns the folders among the agents' settings through which one could drive another, or an editor.
func ControlDirs() []string {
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
