package remote

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"fl/lib/config"
	"fl/lib/fleet"
	"fl/lib/fsutil"
	"fl/lib/text"
)

// FeedCommand is the subcommand of fl that prints null at once, and then its own machine's tasks: once, or at each change.
const FeedCommand = "_feed"

// Hosts returns those of the remotes setting.
func Hosts(ctx context.Context, f *fleet.Fleet) ([]string, error) {
	place, _ := f.Place() // outside a repository there are the other sources
	c, err := f.Config(ctx, place.Repo)
	return slices.Compact(slices.Sorted(slices.Values(c.List(config.Remotes)))), err
}

func (h Host) command(ctx context.Context, args ...string) (cmd *exec.Cmd, explain func(error) error) {
	argv := h.Argv(unattended, h.Name, args)
	var stderr strings.Builder
	cmd = exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = &stderr, &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond
	return cmd, func(err error) error {
		if err == nil || errors.Is(err, exec.ErrWaitDelay) {
			return nil
		}
		return errors.New(cmp.Or(text.Headline(stderr.String(), 200), "the connection was lost"))
	}
}

// Output runs a command of fl's on a host, and returns what it printed.
func Output(ctx context.Context, f *fleet.Fleet, name string, args ...string) (string, error) {
	h, err := Dial(f.Store, name)
	if err != nil {
		return "", err
	}
	cmd, explain := h.command(ctx, args...)
	out, err := cmd.Output()
	return string(out), explain(err)
}

// feed calls take with nil when the host answers, and then with each list of its tasks. It returns why the feed ended.
func (h Host) feed(ctx context.Context, take func([]*fleet.Row), args ...string) error {
	cmd, explain := h.command(ctx, append([]string{FeedCommand}, args...)...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = out.Close() })() // the shared connection holds the other end
	lines := bufio.NewScanner(out)
	for lines.Buffer(nil, 64<<20); lines.Scan(); {
		if rows, err := fleet.ParseRows(h.Name, lines.Bytes()); err == nil { // a login shell may greet
			take(rows)
		}
	}
	_ = out.Close()
	return explain(cmd.Wait())
}

// list returns a host's tasks. One that is slow to connect is given up, but goes on connecting for the next time.
func (h Host) list(ctx context.Context, args []string) (tasks []*fleet.Row, err error) {
	const patience, brief, counting = 1500 * time.Millisecond, 100 * time.Millisecond, time.Minute
	wait, downMark := patience, h.socket+".down"
	if fsutil.Exists(downMark) && !fsutil.Exists(h.socket) {
		wait = brief
	}
	answered, listed, ended := make(chan struct{}), make(chan []*fleet.Row, 1), make(chan error, 1)
	answer := sync.OnceFunc(func() { close(answered) })
	go func() {
		ended <- h.feed(context.WithoutCancel(ctx), func(tasks []*fleet.Row) {
			if answer(); tasks != nil {
				listed <- tasks
			}
		}, args...)
	}()
	for waiting := answered; ; {
		select {
		case <-waiting:
			waiting, wait = nil, counting
			_ = os.Remove(downMark)
			continue
		case tasks = <-listed:
			return tasks, nil
		case err = <-ended:
			if len(listed) > 0 {
				return <-listed, nil
			}
		case <-time.After(wait):
			err = errors.New("no answer yet")
			_ = fsutil.Replace(downMark, nil)
		case <-ctx.Done():
			err = ctx.Err()
		}
		return nil, cmp.Or(err, errors.New("it gave no list"))
	}
}

// List begins to ask every host for its tasks, and returns the function that waits for the answers.
func List(ctx context.Context, f *fleet.Fleet, hosts []string, counted bool) func() (tasks []*fleet.Row, down map[string]string) {
	var mu sync.Mutex
	var asking sync.WaitGroup
	var all []*fleet.Row
	down := map[string]string{}
	for _, name := range hosts {
		asking.Go(func() {
			var tasks []*fleet.Row
			h, err := Dial(f.Store, name)
			if err == nil {
				tasks, err = h.list(ctx, []string{"--once", fmt.Sprint("--no-git=", !counted)})
			}
			mu.Lock()
			defer mu.Unlock()
			if all = append(all, tasks...); err != nil {
				down[name] = err.Error()
			}
		})
	}
	return func() ([]*fleet.Row, map[string]string) {
		asking.Wait()
		return all, down
	}
}
