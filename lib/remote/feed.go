package remote

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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
func (h Host) feed(ctx context.Context, take func([]*fleet.Task), args ...string) error {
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
		var rows []fleet.Row
		if json.Unmarshal(lines.Bytes(), &rows) != nil {
			continue // a login shell may greet
		} else if rows == nil {
			take(nil)
			continue
		}
		tasks := make([]*fleet.Task, len(rows))
		for i, row := range rows {
			tasks[i] = fleet.Elsewhere(h.Name, row)
		}
		take(tasks)
	}
	_ = out.Close()
	return explain(cmd.Wait())
}

// list returns a host's tasks. One that is slow to connect is given up, but goes on connecting for the next time.
func (h Host) list(ctx context.Context, args []string) (tasks []*fleet.Task, err error) {
	const patience, brief, counting = 1500 * time.Millisecond, 100 * time.Millisecond, time.Minute
	wait, downMark := patience, h.socket+".down"
	if fsutil.Exists(downMark) && !fsutil.Exists(h.socket) {
		wait = brief
	}
	answered, listed, ended := make(chan struct{}), make(chan []*fleet.Task, 1), make(chan error, 1)
	answer := sync.OnceFunc(func() { close(answered) })
	go func() {
		ended <- h.feed(context.WithoutCancel(ctx), func(tasks []*fleet.Task) {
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
func List(ctx context.Context, f *fleet.Fleet, hosts []string, counted bool) func() (tasks []*fleet.Task, down map[string]string) {
	var mu sync.Mutex
	var asking sync.WaitGroup
	var all []*fleet.Task
	down := map[string]string{}
	for _, name := range hosts {
		asking.Go(func() {
			var tasks []*fleet.Task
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
	return func() ([]*fleet.Task, map[string]string) {
		asking.Wait()
		return all, down
	}
}

// Connecting is why a host that has not yet answered a watch is down.
const Connecting = "connecting"

// Watch is Fleet.Watch, and for all repositories adds the remotes' tasks. The tasks of a host that is down are left out.
func Watch(ctx context.Context, f *fleet.Fleet, how fleet.Watching, emit func(update fleet.Update, down map[string]string) error) error {
	var hosts []string
	if place, _ := f.Place(); how.All || place.Repo == nil {
		hosts, _ = Hosts(ctx, f) // commands that act report a bad config file
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var feeds sync.WaitGroup
	defer feeds.Wait()
	defer cancel(nil)
	var mu sync.Mutex
	var own *fleet.Update
	theirs, down := map[string][]*fleet.Task{}, map[string]string{}
	change := func(edit func()) {
		mu.Lock()
		defer mu.Unlock()
		if edit(); own == nil || ctx.Err() != nil {
			return
		}
		update := *own
		update.Tasks = slices.Concat(append(slices.Collect(maps.Values(theirs)), own.Tasks)...)
		fleet.Sort(update.Tasks)
		if err := emit(update, maps.Clone(down)); err != nil {
			cancel(err)
		}
	}
	for _, name := range hosts {
		change(func() { down[name] = Connecting })
		feeds.Go(func() {
			for pause := time.Second; ctx.Err() == nil; pause = min(2*pause, 30*time.Second) {
				h, err := Dial(f.Store, name)
				if err == nil {
					err = h.feed(ctx, func(tasks []*fleet.Task) {
						if pause = time.Second; tasks != nil {
							change(func() { theirs[name] = tasks; delete(down, name) })
						}
					}, fmt.Sprint("--exact=", how.Exact))
				}
				change(func() { theirs[name], down[name] = nil, cmp.Or(err, errors.New("its fl has ended")).Error() })
				select {
				case <-time.After(pause):
				case <-ctx.Done():
				}
			}
		})
	}
	err := f.Watch(ctx, how, func(update fleet.Update) error {
		change(func() { own = &update })
		return nil
	})
	return cmp.Or(context.Cause(ctx), err)
}
