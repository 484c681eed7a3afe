package fleet

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"fl/lib/hold"
	"fl/lib/state"
)

// Update is the fleet at one moment. Its receiver may keep it.
type Update struct {
	Tasks    []*Task
	Checkout Checkout // zero outside a repository, and until it has been read
	Counted  int      // grows each time that all tasks have been counted
}

// Watching says how to watch.
type Watching struct {
	All bool
	// Exact holds an update back until its counts are in. Otherwise states come at once and counts follow.
	Exact bool
	// Light gives the tasks of Recorded and no counts, so that nothing at all runs until something changes.
	Light bool
	// Thrifty looks for edits made by hand half as often.
	Thrifty bool
	// Also is one more folder in which a change is worth an update.
	Also string
	// Hidden, if set, reports whether nobody sees the updates just now. They then give way to those that are seen.
	Hidden func() bool
	// Recount asks for everything to be counted again.
	Recount <-chan struct{}
}

// counted is what one round of counting found.
type counted struct {
	tasks    []*Task
	checkout *Checkout // set if the round took in everything
	rivals   map[string][]string
	cost     time.Duration
}

// watcher keeps what must last from one reading of the fleet to the next.
type watcher struct {
	*Fleet
	Watching
	changes  *fsnotify.Watcher
	counts   map[string]*Review
	asked    map[string]state.Status // each task's status when it was last sent to be counted
	holders  map[string]bool         // those that are being listened to
	repos    map[string]bool         // those whose worktrees are being watched for
	died     chan string
	rivals   map[string][]string
	staleAll bool
	update   Update
}

// Watch calls emit with the fleet, and again whenever it may have changed, until ctx ends or emit fails.
// It is woken by changes. Only edits made by hand take a timer, which is slower the more that they cost to look for.
func (f *Fleet) Watch(ctx context.Context, how Watching, emit func(Update) error) error {
	const fastest, slowest = 3 * time.Second, 5 * time.Minute
	idleShare := time.Duration(500)
	if how.Thrifty {
		idleShare *= 2
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, err := f.Store.Watch()
	if err != nil {
		return err
	}
	defer changes.Close()
	if how.Also != "" {
		if err := os.MkdirAll(how.Also, 0o700); err != nil {
			return err
		}
		if err := state.WatchFolder(changes, how.Also); err != nil {
			return err
		}
	}
	list := func(ctx context.Context) ([]*Task, error) { return f.List(ctx, how.All) }
	if how.Light {
		list = f.Recorded
	}
	w := &watcher{
		Fleet: f, Watching: how, changes: changes, staleAll: true, died: make(chan string),
		counts: map[string]*Review{}, asked: map[string]state.Status{}, holders: map[string]bool{}, repos: map[string]bool{},
	}
	slow := time.NewTimer(slowest)
	var counting chan counted // nil unless a round is under way
	take := func(round counted) {
		for _, t := range round.tasks {
			w.counts[t.ID] = t.Review
		}
		if counting, w.rivals = nil, round.rivals; round.checkout != nil {
			w.update.Checkout = *round.checkout
			w.update.Counted++
			pause := min(max(idleShare*round.cost, fastest), slowest)
			if w.update.Counted == 1 { // it filled the cache, so says nothing of the cost of the next
				pause = fastest
			}
			slow.Reset(pause)
		}
	}
	for {
		tasks, err := list(ctx)
		if err != nil {
			return cmp.Or(ctx.Err(), err)
		}
		w.listen(ctx, tasks)
		if counting == nil && !how.Light {
			if counting = w.count(ctx, tasks); counting != nil && how.Exact {
				take(<-counting)
			}
		}
		for _, t := range tasks {
			t.Review, t.Rivals = w.counts[t.ID], w.rivals[t.ID]
		}
		Sort(tasks)
		w.update.Tasks = tasks
		if err := ctx.Err(); err != nil {
			return err
		} else if err := emit(w.update); err != nil {
			return err
		}
		for woken := false; !woken; {
			woken = true
			select {
			case event := <-changes.Events:
				woken = w.matters(event)
			case <-changes.Errors: //nolint:errcheck // changes were missed, which reading everything makes good
				w.staleAll = true
			case id := <-w.died:
				delete(w.holders, id)
			case round := <-counting:
				take(round)
			case <-slow.C:
				w.staleAll = true
			case <-how.Recount:
				w.staleAll = true
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		w.drain()
	}
}

// matters reports whether a change to a file is one to the fleet.
func (w *watcher) matters(event fsnotify.Event) bool {
	dir, name := filepath.Split(event.Name)
	switch dir = filepath.Clean(dir); {
	case strings.HasPrefix(name, "."), strings.HasSuffix(name, ".lock"), dir == w.Store.Dir && event.Name != w.Store.File():
		return false
	case dir == w.Watching.Also:
	case dir != w.Store.LiveDir() || strings.HasSuffix(name, ".claim") && event.Has(fsnotify.Remove):
		w.staleAll = true // a merge or an undo may have moved a target
	}
	return true
}

// drain takes in the changes that have piled up, so that one reading serves them all.
func (w *watcher) drain() {
	if w.Hidden != nil && w.Hidden() {
		time.Sleep(80 * time.Millisecond)
	}
	for enough := time.After(time.Millisecond); ; {
		select {
		case event := <-w.changes.Events:
			w.matters(event)
		case <-enough:
			return
		}
	}
}

// listen arranges to hear of what leaves no trace in the state folder: a killed holder, or a worktree made by hand.
func (w *watcher) listen(ctx context.Context, tasks []*Task) {
	if place, _ := w.Place(); place.Repo != nil && !w.Light {
		_ = state.WatchFolder(w.changes, place.Repo.LinkedDir()) // until there is one, the timer serves
	}
	for _, t := range tasks {
		if t.Worktree != nil && !w.Light && !w.repos[t.GitDir] {
			w.repos[t.GitDir] = state.WatchFolder(w.changes, t.Git.LinkedDir()) == nil
		}
		if w.holders[t.ID] || !t.Status.Held && t.Status.Process.PID == 0 {
			continue
		}
		w.holders[t.ID] = true
		go func(holder hold.Client, id string) {
			pause := time.Second // with nothing to listen to, as for an agent started by hand, it is polled
			_ = holder.Watch(ctx, func(state.Status) bool {
				pause = 5 * time.Millisecond // the lock goes just after the socket
				return true
			})
			time.Sleep(pause)
			select {
			case w.died <- id:
			case <-ctx.Done():
			}
		}(t.Holder, t.ID)
	}
}

// count starts a round on the tasks whose agents have acted, or on all if that is due. With none it returns nil.
func (w *watcher) count(ctx context.Context, tasks []*Task) chan counted {
	var stale, copies []*Task // the round has its tasks to itself
	all := w.staleAll
	for _, t := range tasks {
		own := *t
		own.Review, copies = w.counts[t.ID], append(copies, &own)
		if was, known := w.asked[t.ID]; all || !known || was.Actions != t.Status.Actions || was.State != t.Status.State {
			stale, w.asked[t.ID] = append(stale, &own), t.Status
		}
	}
	if w.staleAll = false; !all && len(stale) == 0 {
		return nil
	}
	done := make(chan counted, 1)
	go func() {
		if !w.Exact {
			time.Sleep(30 * time.Millisecond) // counting takes every processor, so the states are drawn first
		}
		round, before := counted{tasks: stale}, cpuTime()
		if all {
			round.checkout = &Checkout{}
			if place, _ := w.Place(); place.Repo != nil {
				*round.checkout, _ = w.Checkout(ctx, place, stale) // what git could tell is shown
			}
		}
		w.Count(ctx, stale)
		if !w.Exact {
			conflicts, _ := w.Conflicts(ctx, slices.DeleteFunc(copies, func(t *Task) bool { return t.Archived })) // fl conflicts says why not
			round.rivals = rivals(conflicts)
		}
		round.cost = cpuTime() - before
		done <- round
	}()
	return done
}

// cpuTime returns the processor time of this process and of the children that it has waited for.
func cpuTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it cannot fail with these arguments
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
