package mux

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"fl/lib/fsutil"
	"fl/lib/proc"
)

// zellij is a session, by its name. A handle is the name of a tab, since 0.43 has nothing else to go by.
type zellij struct{ session string }

func (z zellij) ID() string                 { return "zellij " + z.session }
func (z zellij) IsOwn() bool                { return z.session == Own }
func (z zellij) FitsHidden() bool           { return false }
func (z zellij) Self(name string) string    { return name }
func (z zellij) Alone(context.Context) bool { return true } // only a new tab runs the program that asks

func (z zellij) args(action ...string) []string {
	return append([]string{"--session", z.session, "action"}, action...)
}

// action asks again if Zellij drops the question, as it can when one client follows another closely:
// it then denies that the session exists, or answers a query with nothing.
func (z zellij) action(ctx context.Context, args ...string) (out string, err error) {
	proc.Await(ctx, patience/2, func() bool {
		if out, err = run(ctx, "zellij", z.args(args...)...); err != nil {
			return !strings.Contains(err.Error(), "no active session") && !strings.Contains(err.Error(), "not found")
		}
		return out != "" || args[0] != "dump-layout"
	})
	return out, err
}

// kdl quotes strings for a layout.
func kdl(texts ...string) string {
	var out strings.Builder
	for _, text := range texts {
		out.WriteString(` "`)
		for _, r := range text {
			switch {
			case r == '"' || r == '\\':
				out.WriteString(`\` + string(r))
			case unicode.IsControl(r):
				fmt.Fprintf(&out, `\u{%x}`, r)
			default:
				out.WriteRune(r)
			}
		}
		out.WriteString(`"`)
	}
	return out.String()[1:]
}

func kdlPane(attributes string, program []string) string {
	return fmt.Sprintf("pane %s borderless=true close_on_exit=true command=%s { args %s; }\n", attributes, kdl(program[0]), kdl(program[1:]...))
}

func kdlBar(plugin string) string {
	return "pane size=1 borderless=true { plugin location=" + kdl(plugin) + "; }\n"
}

// kdlBody returns the panes of a tab. A tab's layout inherits no bars.
func (tab Tab) kdlBody(sidebarWidth int) string {
	program := kdlPane("focus=true", tab.Program)
	if tab.Sidebar == nil {
		return kdlBar("tab-bar") + program + kdlBar("status-bar")
	}
	return "pane split_direction=\"vertical\" {\n" + kdlPane("size="+strconv.Itoa(sidebarWidth), tab.Sidebar) + program + "}\n" + kdlBar("compact-bar")
}

func (tab Tab) kdl() string {
	// Zellij expands variables in a cwd, so one that could hold any is left out. The program does not need it.
	cwd := ""
	if !strings.ContainsAny(tab.Dir, "$~") {
		cwd = "cwd=" + kdl(tab.Dir)
	}
	layout := fmt.Sprintf("tab name=%s %s {\n%s}\n", kdl(tab.Name), cwd, tab.kdlBody(Wide))
	if tab.Sidebar != nil { // a pane of fixed size cannot be resized, only swapped for another layout
		layout += "swap_tiled_layout name=\"collapsed\" {\ntab {\n" + tab.kdlBody(Narrow) + "}\n}\n"
	}
	return layout
}

func (z zellij) Float(ctx context.Context, dir string, program []string) error {
	_, err := z.action(ctx, append([]string{
		"new-pane", "--floating", "--close-on-exit", "--name=fl", "--cwd=" + dir, "--x=5%", "--y=5%", "--width=90%", "--height=90%", "--",
	}, program...)...)
	return err
}

func (z zellij) FitSidebar(ctx context.Context, width int) error {
	_, err := z.action(ctx, map[int]string{Narrow: "next-swap-layout", Wide: "previous-swap-layout"}[width])
	return err
}

func (z zellij) LeaveSidebar(ctx context.Context) error {
	_, err := z.action(ctx, "move-focus", "right")
	return err
}

func (z zellij) Examine(ctx context.Context) (problem, fix string) {
	if _, err := z.action(ctx, "query-tab-names"); err != nil {
		return err.Error(), "restart Zellij, or set mux to none"
	} else if !z.IsOwn() {
		return "Zellij's own keys take Ctrl+g, t, o, b and q before an agent gets them", "unbind them, or use the session of: fl up"
	}
	return "", ""
}

// ZellijUp returns the command line that joins fl's own session, after starting it with first if it is not running.
// Its layout, which is saved at path, layers fl's keys over the user's config.
func ZellijUp(ctx context.Context, first func() (Tab, error), newTab []string, keys []string, path string) ([]string, error) {
	sessions, _ := run(ctx, "zellij", "list-sessions", "--no-formatting") // with none it fails
	line := regexp.MustCompile(`(?m)^` + Own + ` .*`).FindString(sessions)
	if strings.Contains(line, "EXITED") {
		_, _ = run(ctx, "zellij", "delete-session", Own) // or else starting says why not
	} else if _, err := os.Stat(path); line != "" && err == nil {
		return []string{"zellij", "--layout", path, "attach", Own}, nil
	}
	tab, err := first()
	if err != nil {
		return nil, err
	}
	unbound := []string{"Ctrl g", "Ctrl t", "Ctrl o", "Ctrl b", "Ctrl q"} // the agents use these
	for _, key := range keys {
		unbound = append(unbound, "Alt "+key)
	}
	layout := "layout {\nnew_tab_template {\n" + kdlPane("", newTab) + "}\n" + tab.kdl() + "}\n" +
		"keybinds {\nunbind " + kdl(unbound...) + "\n}\nsession_serialization false\nshow_startup_tips false\nshow_release_notes false\n"
	return []string{"zellij", "--session", Own, "--new-session-with-layout", path}, fsutil.Replace(path, []byte(layout))
}
