package spawn

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// planWorkers is how many tasks with a plan are started at once. Their time goes on the model, not on the processors.
const planWorkers = 8

// workerPool starts the registered tasks of a batch side by side, and rolls back those that fail.
type workerPool struct {
	alone         bool // the batch has one task
	pending       chan *spawning
	allRegistered chan struct{}
	workers       sync.WaitGroup
	needsRecovery atomic.Bool
}

func newWorkerPool(ctx context.Context, batch []*spawning) *workerPool {
	p := &workerPool{
		alone:         len(batch) == 1,
		pending:       make(chan *spawning, len(batch)),
		allRegistered: make(chan struct{}),
	}
	count := runtime.NumCPU() + 1
	if batch[0].Plan {
		count = planWorkers
	}
	for range min(count, len(batch)) {
		p.workers.Go(func() {
			for s := range p.pending {
				p.startOrRollBack(ctx, s)
			}
		})
	}
	return p
}

// add hands a task to the workers. It never blocks.
func (p *workerPool) add(s *spawning) { p.pending <- s }

// wait is called after the last add. It waits for the workers, and reports whether a task could be neither started
// nor rolled back.
func (p *workerPool) wait() (needsRecovery bool) {
	close(p.pending)
	close(p.allRegistered)
	p.workers.Wait()
	return p.needsRecovery.Load()
}

func (p *workerPool) startOrRollBack(ctx context.Context, s *spawning) {
	defer s.unclaim()
	if s.err == nil {
		s.err = s.start(ctx, p.alone)
	}
	if s.err == nil {
		return
	}

	<-p.allRegistered // git worktree add reads every other worktree, and may fail if one vanishes meanwhile
	if err := s.rollBack(context.WithoutCancel(ctx)); err != nil {
		p.needsRecovery.Store(true)
		s.err = errors.Join(s.err, err)
	}
	if !p.alone {
		s.err = fmt.Errorf("%s was not started: %w", s.record.Name, s.err)
	}
}
