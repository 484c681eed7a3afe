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
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"fl/lib/agent"
	"fl/lib/fault"
)

// Agents lists the agents whose global hooks fl can install.
var Agents = []string{"claude", "codex"}

// ours returns the paths in a settings document of the hook groups that fl added, last first.
func ours(document []byte, kind string) (paths []string) {
	gjson.GetBytes(document, "hooks").ForEach(func(event, groups gjson.Result) bool {
		for i, group := range groups.Array() {
			for j, hook := range group.Get("hooks").Array() {
				if strings.HasSuffix(hook.Get("command").Str, " "+agent.HookCommand+" "+kind) {
					paths = append(paths, fmt.Sprintf("hooks.%s.%d.hooks.%d", event.Str, i, j))
				}
			}
		}
		return true
	})
	slices.Reverse(paths)
	return paths
}

// AgentInstalled reports whether an agent's global hooks run fl.
func AgentInstalled(kind string) bool {
	path, _ := agent.HookFile(kind)
	content, _ := os.ReadFile(path)
	return len(ours(content, kind)) > 0
}

// SetAgent adds fl's global hooks to an agent's settings or, if self is "", takes them out.
// The text is edited in place, so all else in the file stays as the user wrote it.
func SetAgent(kind, self string) error {
	path, events := agent.HookFile(kind)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // the link stays
	} else if _, err := os.Readlink(path); err == nil {
		return fault.New(fault.Failed, "%s is a link to nothing", path).Hint("mend or remove it; fl has changed nothing")
	}
	original, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err != nil {
		return err
	}
	document := bytes.TrimPrefix(original, []byte("\ufeff"))
	bom := original[:len(original)-len(document)]
	if len(bytes.TrimSpace(document)) == 0 {
		if document = []byte("{}\n"); self == "" {
			return nil
		}
	}
	var shape struct {
		Hooks map[string][]struct{ Hooks []json.RawMessage }
	}
	if err := json.Unmarshal(document, &shape); err != nil {
		return fault.New(fault.Failed, "%s does not parse: %w", path, err).Hint("mend it; fl has changed nothing")
	}
	body := bytes.TrimRight(document, " \r\n\t")
	ending, asAgentsWrite := document[len(body):], bytes.Equal(indented(body), body)
	for _, hook := range ours(body, kind) {
		// With the hook go its group, its event and the table of events, each if that leaves it empty.
		parts := strings.Split(hook, ".")
		body, err = sjson.DeleteBytes(body, hook)
		for _, depth := range [][2]int{{4, 3}, {2, 2}, {1, 1}} {
			if left := gjson.GetBytes(body, strings.Join(parts[:depth[0]], ".")+"|@ugly").Raw; err == nil && (left == "[]" || left == "{}") {
				body, err = sjson.DeleteBytes(body, strings.Join(parts[:depth[1]], "."))
			}
		}
	}
	for i := 0; i < len(events) && self != "" && err == nil; i++ {
		group := agent.HookGroup(agent.HookLine(self) + " " + kind)
		if list := "hooks." + events[i]; gjson.GetBytes(body, list).IsArray() {
			body, err = sjson.SetBytes(body, list+".-1", group)
		} else {
			body, err = sjson.SetBytes(body, list, []any{group})
		}
	}
	if asAgentsWrite {
		body = indented(body)
	}
	if document = slices.Concat(bom, body, ending); err != nil || bytes.Equal(document, original) {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), renameio.WriteFile(path, document, 0o600, renameio.WithExistingPermissions()))
}

func indented(document []byte) []byte {
	var out bytes.Buffer
	_ = json.Indent(&out, document, "", "  ") // it has been parsed
	return out.Bytes()
}
