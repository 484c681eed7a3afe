package screen

import (
	"reflect"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/parser"
	"github.com/charmbracelet/x/vt"
)

// internals point at the state for which x/vt has no getter, and which nothing else shows.
type internals struct {
	wrapPending *bool
	parser      *ansi.Parser
	modes       *ansi.Modes
	tabStops    **uv.TabStops
	charsets    *[4]vt.CharSet
	charsetUsed *int
	singleShift *int
	main, alt   grid
}

// grid is the main screen or the alternate one.
type grid struct {
	*vt.Screen
	cursor *vt.Cursor
	cells  *uv.RenderBuffer
}

// field points at a struct's field. It panics if a new x/vt has none of that name and type, which any test then shows.
func field[T any](owner any, name string) *T {
	value := reflect.ValueOf(owner).Elem().FieldByName(name)
	return reflect.NewAt(value.Type(), value.Addr().UnsafePointer()).Interface().(*T)
}

func internalsOf(emu *vt.Emulator) internals {
	screens := field[[2]vt.Screen](emu, "scrs")
	return internals{
		wrapPending: field[bool](emu, "atPhantom"),
		parser:      *field[*ansi.Parser](emu, "parser"),
		modes:       field[ansi.Modes](emu, "modes"),
		tabStops:    field[*uv.TabStops](emu, "tabstops"),
		charsets:    field[[4]vt.CharSet](emu, "charsets"),
		charsetUsed: field[int](emu, "gl"),
		singleShift: field[int](emu, "gsingle"),
		main:        gridOf(&screens[0]),
		alt:         gridOf(&screens[1]),
	}
}

func gridOf(screen *vt.Screen) grid {
	return grid{Screen: screen, cursor: field[vt.Cursor](screen, "cur"), cells: *field[*uv.RenderBuffer](screen, "buf")}
}

// showing returns the grid that the program draws on.
func (s *Screen) showing() grid {
	if s.emu.IsAltScreen() {
		return s.inner.alt
	}
	return s.inner.main
}

// wrapIsPending reports whether the last column has just been written, so that the next character starts a row.
func (s *Screen) wrapIsPending() bool { return *s.inner.wrapPending }

// betweenSequences reports whether x/vt will take the next byte for itself. Invalid UTF-8 can leave it inside a sequence.
func (s *Screen) betweenSequences() bool { return s.inner.parser.State() == parser.GroundState }

func (s *Screen) emulatorMode(mode ansi.Mode) bool { return (*s.inner.modes)[mode].IsSet() }
