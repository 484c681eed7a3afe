package session

import (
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

	"fl/lib/agent"
	"fl/lib/config"
	"fl/lib/hold"
	"fl/lib/proc"
	"fl/lib/small"
	"fl/lib/state"
	"fl/lib/task"
)

// RunTab is the program of a tab. It shows an agent or a shell until that ends or the tab is closed.
func (s *Session) RunTab(ctx context.Context, key, name, dir string) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	tab, announced := s.Tab(key)
	if !announced { // it is a session's first
		tab = Tab{Key: key, Handle: s.Mux.Self(name), Terminal: strings.HasPrefix(key, terminalKey), Dir: dir, Opened: time.Now()}
		err = s.change(func(v *View) { *v = View{Current: key} })
	}
	tab.Process = proc.Identify(os.Getpid())
	err = errors.Join(err, s.write(key+".tab", tab))
	if unlock(); err != nil {
		return err
	}
	defer s.leave(tab)

	holder, view := hold.Client{Store: s.Store, ID: key}, hold.View{}
	if tab.Terminal {
		if holder, err = s.shell(key, dir); err != nil {
			return err
		}
	}
	if s.Mux.IsOwn() {
		view.Catch = func(input []byte) []byte {
			return CatchKeys(input, func(pressed string) bool {
				taken, err := s.Press(ctx, key, pressed)
				s.Complain(err)
				return taken
			})
		}
	}
	if err := holder.Attach(ctx, os.Stdin, os.Stdout, view); !errors.Is(err, hold.ErrGone) && ctx.Err() == nil {
		return err
	}
	return nil
}

// leave takes a tab off the list. A terminal's shell ends with its tab, and the floating ones with the last.
func (s *Session) leave(tab Tab) {
	_ = os.Remove(filepath.Join(s.dir, tab.Key+".tab"))
	shells := s.shells()
	keys, _ := small.List(shells.TaskFile("", ""))
	last := len(s.tabs()) == 0
	for _, key := range keys {
		if key == tab.Key || last {
			proc.Identify(shells.Holder(key)).Terminate()
			proc.Await(context.Background(), time.Second, func() bool { return shells.Holder(key) == 0 })
			_ = os.RemoveAll(shells.TaskFile(key, ""))
			shells.Unmark(key, "")
		}
	}
}

// shells holds the session's own shells apart from the fleet, whose listings and counts they are no part of.
func (s *Session) shells() state.Store { return state.Store{Dir: filepath.Join(s.dir, "shells")} }

// shell returns the holder of a shell, which is started in dir if it is not running.
func (s *Session) shell(key, dir string) (hold.Client, error) {
	client := hold.Client{Store: s.shells(), ID: key}
	if client.Store.Holder(key) != 0 {
		return client, nil
	}
	if !small.Exists(dir) {
		dir = "/"
	}
	kind, err := agent.Choose(config.Config{}, agent.Shell)
	if err != nil {
		return client, err
	}
	return client, hold.Start(hold.Spec{
		Store: client.Store, Task: state.Task{ID: key, Name: key, Path: dir, Agent: agent.Shell}, Unfollowed: true,
		Plan: agent.Plan{Argv: kind.Command}, Env: append(task.Environment(), "PWD="+dir), Size: hold.TerminalSize(os.Stdout),
	}, task.Environment())
}

// RunFloat is the program of the floating pane. It shows the shell for a directory, until Alt+f tucks that away.
func (s *Session) RunFloat(ctx context.Context, dir string) error {
	holder, err := s.shell(fmt.Sprintf("float-%.6x", sha256.Sum256([]byte(dir))), dir)
	if err != nil {
		return err
	}
	ctx, hide := context.WithCancel(ctx)
	defer hide()
	err = holder.Attach(ctx, os.Stdin, os.Stdout, hold.View{Looking: true, Catch: func(input []byte) []byte {
		return CatchKeys(input, func(key string) bool {
			if key == "f" {
				hide()
			}
			return key == "f"
		})
	}})
	if errors.Is(err, hold.ErrGone) || ctx.Err() != nil {
		return nil
	}
	return err
}

// RunNewPane is the program of a pane that the user made with the multiplexer's own keys.
// A new tab is swapped for one with a sidebar. A split gets a shell.
func (s *Session) RunNewPane(ctx context.Context) error {
	if s.Mux.Alone(ctx) {
		return s.Show(ctx, NewTerminal(s.Dir), true)
	}
	kind, err := agent.Choose(config.Config{}, agent.Shell)
	if err != nil {
		return err
	}
	path, _ := kind.Executable() // Choose has found it
	return syscall.Exec(path, kind.Command, os.Environ())
}
