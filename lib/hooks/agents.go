package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/fault"
)

func hookableKinds() []agent.Kind {
	c, _ := config.Load() // a broken file must not keep the user from removing the built-in agents' hooks
	return agent.WithGlobalHooks(c)
}

// Agents lists the agents whose global hooks fl can install.
func Agents() (names []string) {
	for _, kind := range hookableKinds() {
		names = append(names, kind.Name)
	}
	return names
}

// Agent returns one of Agents by its name.
func Agent(name string) (agent.Kind, error) {
	for _, kind := range hookableKinds() {
		if kind.Name == name {
			return kind, nil
		}
	}
	return agent.Kind{}, fault.New(fault.Usage, "agent %q has no global hooks", name)
}

// AgentInstalled reports whether an agent's global hooks run fl.
func AgentInstalled(kind agent.Kind) bool {
	content, _ := os.ReadFile(kind.HookFile()) // a file that cannot be read runs nothing
	return len(findOurs(content, kind)) > 0
}

// InstallAgent adds fl's global hooks to an agent's settings, in place of any that it added before.
func InstallAgent(kind agent.Kind, self string) error {
	return editJSON(kind.HookFile(), func(document []byte) ([]byte, error) {
		document, err := removeOurs(document, kind)
		if err != nil {
			return nil, err
		}
		return addOurs(document, kind, self)
	})
}

// RemoveAgent takes fl's global hooks out of an agent's settings.
func RemoveAgent(kind agent.Kind) error {
	return editJSON(kind.HookFile(), func(document []byte) ([]byte, error) { return removeOurs(document, kind) })
}

// position is where a hook is in a settings document, as the paths to it and to what holds it.
type position struct{ event, group, hook string }

// findOurs returns the positions of the hooks that fl added, last first.
func findOurs(document []byte, kind agent.Kind) (found []position) {
	gjson.GetBytes(document, "hooks").ForEach(func(event, groups gjson.Result) bool {
		for i, group := range groups.Array() {
			for j, hook := range group.Get("hooks").Array() {
				if kind.IsGlobalHookLine(hook.Get("command").Str) {
					at := position{event: "hooks." + event.Str}
					at.group = fmt.Sprintf("%s.%d", at.event, i)
					at.hook = fmt.Sprintf("%s.hooks.%d", at.group, j)
					found = append(found, at)
				}
			}
		}
		return true
	})
	slices.Reverse(found)
	return found
}

// removeOurs deletes fl's hooks. With each go its group, its event and the table of events, if that leaves them empty.
func removeOurs(document []byte, kind agent.Kind) (_ []byte, err error) {
	for _, at := range findOurs(document, kind) {
		if document, err = sjson.DeleteBytes(document, at.hook); err != nil {
			return nil, err
		}
		for _, holder := range []struct{ path, content string }{
			{path: at.group, content: at.group + ".hooks"},
			{path: at.event, content: at.event},
			{path: "hooks", content: "hooks"},
		} {
			left := gjson.GetBytes(document, holder.content+"|@ugly").Raw
			if left != "[]" && left != "{}" {
				continue
			}
			if document, err = sjson.DeleteBytes(document, holder.path); err != nil {
				return nil, err
			}
		}
	}
	return document, nil
}

func addOurs(document []byte, kind agent.Kind, self string) (_ []byte, err error) {
	group := agent.HookGroup(kind.GlobalHookLine(self))
	for _, event := range kind.GlobalEvents() {
		list := "hooks." + event
		if gjson.GetBytes(document, list).IsArray() {
			document, err = sjson.SetBytes(document, list+".-1", group)
		} else {
			document, err = sjson.SetBytes(document, list, []any{group})
		}
		if err != nil {
			return nil, err
		}
	}
	return document, nil
}

// editJSON edits the text of a settings file in place, so all else in it stays as the user wrote it.
// The file need not exist, and is written only if the edit changes something.
func editJSON(path string, edit func(document []byte) ([]byte, error)) error {
	path, err := followLink(path)
	if err != nil {
		return err
	}
	original, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the agent's settings: %w", err)
	}
	content := bytes.TrimPrefix(original, []byte("\ufeff"))
	bom := original[:len(original)-len(content)]
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	var shape struct {
		Hooks map[string][]struct{ Hooks []json.RawMessage }
	}
	if err := json.Unmarshal(content, &shape); err != nil {
		return fault.New(fault.Failed, "%s does not parse: %w", path, err).Hint("fix it; fl has changed nothing")
	}
	document := bytes.TrimRight(content, " \r\n\t")
	ending := content[len(document):]

	edited, err := edit(document)
	if err != nil {
		return fmt.Errorf("edit the hooks in %s: %w", path, err)
	}
	if bytes.Equal(indented(document), document) { // as the agents write it
		edited = indented(edited)
	}
	if bytes.Equal(edited, document) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("make the folder of the agent's settings: %w", err)
	}
	if err := renameio.WriteFile(path, slices.Concat(bom, edited, ending), 0o600, renameio.WithExistingPermissions()); err != nil {
		return fmt.Errorf("save %s: %w", path, err)
	}
	return nil
}

// followLink returns the file to write, so that a link to it stays a link.
func followLink(path string) (string, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target, nil
	}
	if _, err := os.Readlink(path); err == nil {
		return "", fault.New(fault.Failed, "%s is a link to nothing", path).Hint("fix or remove it; fl has changed nothing")
	}
	return path, nil
}

func indented(document []byte) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, document, "", "  ") // it has been parsed
	return out.Bytes()
}
