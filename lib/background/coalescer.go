package background

import "sync"

// maxRunning is more than one, so that a slow job does not hold up the next.
const maxRunning = 4

// Coalescer starts jobs of which a later one stands for all before it. Only a few run at once, and only
// the latest waits, so they cannot pile up on a machine that is too busy for them.
type Coalescer struct {
	mu      sync.Mutex
	running int
	waiting func()
}

// Start runs a job now, or else when another has ended.
func (c *Coalescer) Start(environment []string, input string, args ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting = func() { start(environment, input, args, c.ended) }
	if c.running < maxRunning {
		c.startWaiting()
	}
}

// Flush starts the job that waits, for a process that is about to exit.
func (c *Coalescer) Flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.startWaiting()
}

func (c *Coalescer) ended() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	c.startWaiting()
}

func (c *Coalescer) startWaiting() {
	job := c.waiting
	if job == nil {
		return
	}
	c.waiting = nil
	c.running++
	job()
}
