package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fl/lib/fault"
	"fl/lib/fsutil"
)

// Claude Code reads only the last --settings. So fl takes the user's out of the command line, and gives one that holds them all.

const claudeSettingsFlag = "--settings"

// claudeSettings is the JSON object that --settings takes.
type claudeSettings map[string]any

// claudeCutSettings returns the arguments without any --settings, and the values that those had.
func claudeCutSettings(args []string) (rest, values []string) {
	for i := 0; i < len(args); i++ {
		value, joined := strings.CutPrefix(args[i], claudeSettingsFlag+"=")
		switch {
		case joined:
			values = append(values, value)
		case args[i] != claudeSettingsFlag:
			rest = append(rest, args[i])
		case i+1 < len(args):
			i++
			values = append(values, args[i])
		default:
			values = append(values, "")
		}
	}
	return rest, values
}

// claudeCutCommand is claudeCutSettings for a table's command, where a wrapper may come first with a --settings of its own.
func claudeCutCommand(command []string) (rest, values []string) {
	program := max(0, programIndex(command, "claude"))
	rest, values = claudeCutSettings(command[program+1:])
	return slices.Concat(command[:program+1], rest), values
}

// claudeReadSettings merges the values of --settings, in their order.
func claudeReadSettings(l Launch, values []string) (claudeSettings, error) {
	all := claudeSettings{}
	for _, value := range values {
		one, err := claudeReadValue(l, value)
		if err != nil {
			return nil, err
		}
		mergeJSON(all, one)
	}
	return all, nil
}

func claudeIsInline(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

func claudeReadValue(l Launch, value string) (claudeSettings, error) {
	if value == "" {
		return nil, fault.New(fault.Usage, "--settings has no value").Hint("give it a file or JSON, as in: --settings=FILE")
	}
	name, root, content := "its JSON", l.Dir, []byte(value)
	if !claudeIsInline(value) {
		var err error
		name = value
		content, root, err = claudeReadFile(l, fsutil.FromHome(value))
		if err != nil {
			return nil, err
		}
	}
	settings, err := claudeParseSettings(content)
	if err != nil {
		return nil, fault.New(fault.Failed, "--settings: %s does not parse: %w", name, err).
			Hint("correct it: Claude Code would run without any of its rules")
	}
	settings.anchor(root)
	return settings, nil
}

// claudeReadFile returns a file of settings, and the folder that the paths in it start from.
// A relative path is in the task's directory, as Claude Code has it, or else in the user's checkout, which has the ignored files.
func claudeReadFile(l Launch, path string) (content []byte, root string, err error) {
	switch {
	case filepath.IsAbs(path):
		content, err = os.ReadFile(path)
		root = filepath.Dir(path)
	case l.Repo == "":
		return nil, "", fault.New(fault.Refused, "--settings: %s would be a file of code that is not yours", path).
			Hint("give an absolute path")
	default:
		content, err = claudeReadRelative(l, path)
		root = filepath.Dir(filepath.Join(l.Dir, path))
	}
	if err != nil {
		return nil, "", fault.New(fault.Failed, "--settings: cannot read %s: %w", path, err).
			Hint("correct the path, in --agent-arg or in the agent's command")
	}
	return content, root, nil
}

func claudeReadRelative(l Launch, path string) ([]byte, error) {
	fromTop := filepath.Join(l.Subdir, path)
	if filepath.IsLocal(fromTop) {
		top := strings.TrimSuffix(l.Dir, "/"+l.Subdir)
		if content, err := readBelow(top, fromTop); err == nil {
			return content, nil
		}
	}
	return os.ReadFile(filepath.Join(l.Repo, fromTop))
}

// readBelow reads a file without following a link out of dir, by which a sandboxed agent could get a copy of any file.
func readBelow(dir, path string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return fs.ReadFile(root.FS(), path)
}

// claudeParseSettings takes what Claude Code takes: an object, after any byte order mark, or nothing at all.
func claudeParseSettings(content []byte) (claudeSettings, error) {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	settings := claudeSettings{}
	if len(bytes.TrimSpace(content)) == 0 {
		return settings, nil
	}
	var shape struct { // of the parts that fl adds to or changes
		Hooks       map[string][]any `json:"hooks"`
		Permissions map[string]any   `json:"permissions"`
	}
	err := json.Unmarshal(content, &shape)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(content[:syntax.Offset], []byte("\n")), err)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("unexpected %s at .%s", mismatch.Value, mismatch.Field)
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	return settings, decoder.Decode(&settings)
}

// mergeJSON adds one object to another. Lists are joined, and of any other two values the later one counts.
func mergeJSON(into, from map[string]any) {
	for key, value := range from {
		switch added := value.(type) {
		case nil:
			continue
		case map[string]any:
			if had, ok := into[key].(map[string]any); ok {
				mergeJSON(had, added)
				continue
			}
		case []any:
			if had, ok := into[key].([]any); ok {
				value = slices.Concat(had, added)
			}
		}
		into[key] = value
	}
}

// anchor makes absolute the paths that start from the folder of the settings, since the merged file is in another.
func (s claudeSettings) anchor(root string) {
	rewriteLists(s["permissions"], []string{"allow", "ask", "deny"}, func(rule string) string { return claudeAnchorRule(rule, root) })
	sandbox, _ := s["sandbox"].(map[string]any)
	rewriteLists(sandbox["filesystem"], []string{"allowRead", "allowWrite", "denyRead", "denyWrite"}, func(path string) string {
		if filepath.IsAbs(path) || strings.HasPrefix(path, "~") {
			return path
		}
		return filepath.Join(root, path)
	})
}

// claudeAnchorRule rewrites a rule such as Read(/notes), whose path starts from root. In a rule, // begins an absolute path.
func claudeAnchorRule(rule, root string) string {
	tool, path, found := strings.Cut(rule, "(/")
	takesPath := slices.Contains([]string{"Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Glob", "Grep"}, tool)
	if !found || !takesPath || strings.HasPrefix(path, "/") {
		return rule
	}
	escape := strings.NewReplacer("*", `\*`, "[", `\[`, "]", `\]`, "(", `\(`, ")", `\)`)
	return tool + "(/" + escape.Replace(strings.TrimSuffix(root, "/")) + "/" + path
}

// rewriteLists changes each string in those lists of a JSON object.
func rewriteLists(object any, keys []string, rewrite func(string) string) {
	fields, _ := object.(map[string]any)
	for _, key := range keys {
		list, _ := fields[key].([]any)
		for i, item := range list {
			if text, ok := item.(string); ok {
				list[i] = rewrite(text)
			}
		}
	}
}

// argument returns the one --settings, and any file that it names. What came from a file may hold a secret, which ps
// would show, so it stays in one. Otherwise there is none, since a container may not see it.
func (s claudeSettings) argument(l Launch, given []string) (arg string, files map[string]string, err error) {
	if l.Folder != "" {
		readLog := claudeAnchorRule("Read(/"+CheckLogFile+")", l.Folder)
		mergeJSON(s, map[string]any{"permissions": map[string]any{"allow": []any{readLog}}})
	}
	encoded, err := json.Marshal(s)
	if err != nil {
		return "", nil, fmt.Errorf("encode its settings: %w", err)
	}
	fromFile := slices.ContainsFunc(given, func(value string) bool { return !claudeIsInline(value) })
	if !fromFile {
		return claudeSettingsFlag + "=" + string(encoded), nil, nil
	}
	path := filepath.Join(l.Folder, "claude-settings.json")
	return claudeSettingsFlag + "=" + path, map[string]string{path: string(encoded)}, nil
}
