package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/pretty"
)

// Some agents keep trust in a file of rules by path, so that a repository's rule does not cover its worktrees.
// A launch gets a copy of that file, in which the task's directory has the repository's rule.

const (
	trustFile = "trustedFolders.json"

	trustFolder = "TRUST_FOLDER"
	trustParent = "TRUST_PARENT"
	doNotTrust  = "DO_NOT_TRUST"
)

// folderTrust is what the user has told such an agent.
type folderTrust struct {
	variable string            // moves the file of rules
	asks     bool              // folder trust is turned on
	rules    map[string]string // by path
}

// readFolderTrust reads a folder of settings. Rules that cannot be read trust nothing, and the agent complains of them.
func readFolderTrust(home, variable string, asksByDefault bool) folderTrust {
	var settings struct {
		Security struct{ FolderTrust struct{ Enabled bool } }
	}
	settings.Security.FolderTrust.Enabled = asksByDefault
	readCommentedJSON(filepath.Join(home, "settings.json"), &settings)

	path := os.Getenv(variable)
	if path == "" {
		path = filepath.Join(home, trustFile)
	}
	trust := folderTrust{variable: variable, asks: settings.Security.FolderTrust.Enabled, rules: map[string]string{}}
	readCommentedJSON(path, &trust.rules)
	return trust
}

// readCommentedJSON leaves in v what the file does not give.
func readCommentedJSON(path string, v any) {
	if content, err := os.ReadFile(path); err == nil {
		_ = json.Unmarshal(pretty.Spec(content), v) // what does not fit stays as it was
	}
}

// level returns trustFolder, doNotTrust, or "" for a folder about which the agent would ask.
// The deepest rule decides, and of two as deep the one that distrusts.
func (t folderTrust) level(dir string) (level string) {
	dir = resolved(dir)
	deepest := -1
	for path, rule := range t.rules {
		if rule == trustParent {
			path, rule = filepath.Dir(path), trustFolder
		}
		path = resolved(filepath.Clean(path))
		isKnown := rule == trustFolder || rule == doNotTrust
		winsTie := len(path) == deepest && rule == doNotTrust
		wins := len(path) > deepest || winsTie
		if isKnown && covers(path, dir) && wins {
			level, deepest = rule, len(path)
		}
	}
	return level
}

func (t folderTrust) trusts(dir string) bool { return !t.asks || t.level(dir) == trustFolder }

// levelOf returns the level of a launch: its directory's own, or its repository's. Distrust of either wins.
func (t folderTrust) levelOf(l Launch) string {
	own := t.level(l.Dir)
	if l.Repo == "" || own == doNotTrust {
		return own
	}
	if inherited := t.level(filepath.Join(l.Repo, l.Subdir)); inherited != "" {
		return inherited
	}
	return own
}

// invocation returns a launch with its directory's rule. Where the agent will ask about trust, it would run an argument
// behind that dialog and again after it, so the prompt is typed afterwards.
func (t folderTrust) invocation(k Kind, l Launch) (Invocation, error) {
	conversationArgs, opened := k.openInDirectory(l)
	invocation := Invocation{Conversation: opened}
	level := t.levelOf(l)
	if t.asks && level == "" {
		invocation.Paste, l.Prompt = l.Prompt, ""
	}
	invocation.Argv = k.commandLine(l, nil, append(conversationArgs, k.promptArgs(l)...))
	if level == t.level(l.Dir) {
		return invocation, nil
	}
	t.rules[resolved(l.Dir)] = level
	rules, err := json.Marshal(t.rules)
	if err != nil {
		return Invocation{}, fmt.Errorf("encode its trusted folders: %w", err)
	}
	path := filepath.Join(l.Folder, trustFile)
	invocation.Files = map[string]string{path: string(rules)}
	invocation.Env = []string{t.variable + "=" + path}
	return invocation, nil
}
