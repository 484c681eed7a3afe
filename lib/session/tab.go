package session

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"fl/lib/env"
	"fl/lib/fsutil"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/shells"
	"fl/lib/state"
	"fl/lib/task"
)

// RunTab is the program of a tab. It shows an agent or a shell until that ends or the tab is closed.
func (s *Session) RunTab(ctx context.Context, key, name, dir string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	keys := takeKeyboard(os.Stdin)
	defer keys.release()
	unlock, err := s.lock(ctx, key)
	if err != nil {
		return err
	}
	tab, announced := s.Tab(key)
	if !announced { // it is a session's first, or its multiplexer was too slow to answer
		tab = Tab{Key: key, Handle: s.Mux.Self(name), Terminal: strings.HasPrefix(key, terminalKey), Dir: dir, Opened: time.Now()}
		if len(s.tabs()) == 0 {
			s.shells().End("") // of a session that was killed
			err = s.change(func(v *View) { *v = View{Current: key} })
		}
	}
	tab.Process = proc.Identify(os.Getpid())
	err = errors.Join(err, s.write(key+".tab", tab))
	if unlock(); err != nil {
		return err
	}
	defer s.leave(tab)

	holder := hold.Client{Store: s.Store, ID: key}
	if tab.Terminal {
		if holder, err = s.shell(key, dir); err != nil {
			return err
		}
	}
	place, _ := s.Place()                            // a session need not be in git
	detach, _ := DetachKey(ctx, s.Fleet, place.Repo) // a bad setting gives the usual key, and fl doctor names it
	err = show(ctx, holder, hold.View{IsTab: true, Staying: tab.Terminal, DetachKey: detach, Catch: func(input []byte) []byte {
		if bytes.Contains(input, []byte(ansi.Focus)) {
			s.arrive(key)
		}
		return s.catch(ctx, key, keys.asTyped(input))
	}})
	if ctx.Err() == nil && s.Mux.IsOwn() && !tab.Terminal && len(s.tabs()) == 1 { // an agent's end is not the session's
		err = errors.Join(err, s.Show(ctx, NewTerminal(os.Getenv("HOME")), true))
	}
	return err
}

// show attaches this pane to a holder until either ends.
func show(ctx context.Context, holder hold.Client, view hold.View) error {
	if err := holder.Attach(ctx, os.Stdin, os.Stdout, view); !errors.Is(err, hold.ErrGone) && ctx.Err() == nil {
		return err
	}
	return nil
}

// catch acts on fl's keys, in its own session alone, and returns the rest of the input.
func (s *Session) catch(ctx context.Context, from string, input []byte) []byte {
	if !s.Mux.IsOwn() {
		return input
	}
	return CatchKeys(input, func(key string) bool {
		taken, err := s.Press(ctx, from, key)
		s.Complain(err)
		return taken
	})
}

// leave takes a tab off the list. A terminal's shell ends with its tab, and the floating ones with the last.
func (s *Session) leave(tab Tab) {
	_ = os.Remove(filepath.Join(s.dir, tab.Key+".tab"))
	_ = os.Remove(s.awaitFile(tab.Key))
	if s.shells().End(tab.Key); len(s.tabs()) == 0 {
		s.shells().End(floatKey)
	}
}

const floatKey = "float-"

// shells returns the session's own.
func (s *Session) shells() shells.Shells {
	return shells.Shells{Store: state.Store{Dir: filepath.Join(s.dir, "shells")}}
}

// shell returns the holder of a shell, which is started in dir if it is not running.
func (s *Session) shell(key, dir string) (hold.Client, error) {
	if !fsutil.Exists(dir) {
		dir = "/"
	}
	return s.shells().Start(shells.Shell{Key: key, Dir: dir, Env: append(task.Environment(), env.Tab+"="+key), Size: hold.TerminalSize(os.Stdout)})
}

// RunFloat is the program of the floating pane. It shows the shell for a directory, until one of fl's keys tucks that away.
func (s *Session) RunFloat(ctx context.Context, dir string) error {
	keys := takeKeyboard(os.Stdin)
	defer keys.release()
	holder, err := s.shell(fmt.Sprintf("%s%.6x", floatKey, sha256.Sum256([]byte(dir))), dir)
	if err != nil {
		return err
	}
	shown, hide := context.WithCancel(ctx)
	defer hide()
	return show(shown, holder, hold.View{Looking: true, Staying: true, Catch: func(input []byte) []byte {
		return CatchKeys(keys.asTyped(input), func(key string) bool {
			if key == "Enter" {
				return false
			} else if key != "a" && key != "f" && key != "w" { // those would be about the floating pane itself
				_, err := s.Press(ctx, s.View().Current, key)
				s.Complain(err)
			}
			hide()
			return true
		})
	}})
}

// RunNewPane is the program of a pane that the user made with the multiplexer's own keys.
// A new tab is swapped for one with a sidebar. A split gets a shell, in which fl's keys work too.
func (s *Session) RunNewPane(ctx context.Context) error {
	if s.Mux.Alone(ctx) {
		return s.Show(ctx, NewTerminal(s.Dir), true)
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	keys := takeKeyboard(os.Stdin)
	defer keys.release()
	key := "split-" + state.NewID()
	holder, err := s.shell(key, s.Dir)
	if err != nil {
		return err
	}
	defer s.shells().End(key)
	return show(ctx, holder, hold.View{Staying: true, Catch: func(input []byte) []byte {
		return s.catch(ctx, s.View().Current, keys.asTyped(input))
	}})
}
