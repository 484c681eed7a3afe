package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"fl/lib/fleet"
)

// Connecting is why a host that has not yet answered a watch is down.
const Connecting = "connecting"

// Update is the fleets of all machines at one moment. Its receiver may keep it.
type Update struct {
	Rows     []*fleet.Row           // most urgent first, without those of hosts that are down
	Local    map[string]*fleet.Task // by id: the tasks of this machine
	Down     map[string]string      // by host: why it is down
	Checkout fleet.Checkout         // as in fleet.Update
	Counted  int                    // as in fleet.Update
}

// joiner joins what each machine last said into updates.
type joiner struct {
	emit func(Update) error
	stop context.CancelCauseFunc

	mu     sync.Mutex
	own    *fleet.Update // nil until this machine has been read
	theirs map[string][]*fleet.Row
	down   map[string]string
}

// Watch is Fleet.Watch, and for all repositories adds the remotes' tasks.
func Watch(ctx context.Context, f *fleet.Fleet, how fleet.Watching, emit func(Update) error) error {
	var hosts []string
	if place, _ := f.Place(); how.All || place.Repo == nil {
		hosts, _ = Hosts(ctx, f) // commands that act report a bad config file
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var feeds sync.WaitGroup
	defer feeds.Wait()
	defer cancel(nil)
	j := &joiner{emit: emit, stop: cancel, theirs: map[string][]*fleet.Row{}, down: map[string]string{}}
	for _, name := range hosts {
		j.change(ctx, func() { j.down[name] = Connecting })
		feeds.Go(func() { j.follow(ctx, f, name, how.Exact) })
	}
	err := f.Watch(ctx, how, func(update fleet.Update) error {
		j.change(ctx, func() { j.own = &update })
		return nil
	})
	return cmp.Or(context.Cause(ctx), err)
}

// follow reads a host's feed until ctx ends, and connects again whenever it is lost.
func (j *joiner) follow(ctx context.Context, f *fleet.Fleet, name string, exact bool) {
	const shortest, longest = time.Second, 30 * time.Second
	pause := shortest
	take := func(rows []*fleet.Row) {
		pause = shortest
		if rows == nil {
			return
		}
		j.change(ctx, func() {
			j.theirs[name] = rows
			delete(j.down, name)
		})
	}
	for ctx.Err() == nil {
		h, err := Dial(f.Store, name)
		if err == nil {
			err = h.feed(ctx, take, fmt.Sprint("--exact=", exact))
		}
		if err == nil {
			err = errors.New("its fl has ended")
		}
		j.change(ctx, func() {
			delete(j.theirs, name)
			j.down[name] = err.Error()
		})
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		pause = min(2*pause, longest)
	}
}

// change makes an edit, and emits the result.
func (j *joiner) change(ctx context.Context, edit func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	edit()
	if j.own == nil || ctx.Err() != nil {
		return
	}
	if err := j.emit(j.update()); err != nil {
		j.stop(err)
	}
}

func (j *joiner) update() Update {
	update := Update{
		Rows:     fleet.Rows(j.own.Tasks),
		Local:    map[string]*fleet.Task{},
		Down:     maps.Clone(j.down),
		Checkout: j.own.Checkout,
		Counted:  j.own.Counted,
	}
	for _, t := range j.own.Tasks {
		update.Local[t.ID] = t
	}
	for _, rows := range j.theirs {
		update.Rows = append(update.Rows, rows...)
	}
	fleet.SortRows(update.Rows)
	return update
}
