package hold

import "sync"

// serial runs jobs one after another, in a goroutine that exists only while there are any.
type serial struct {
	mu   sync.Mutex
	jobs []func() // the first is running
}

// add queues a job, and never waits.
func (s *serial) add(job func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, job)
	if len(s.jobs) == 1 {
		go s.runFrom(job)
	}
}

func (s *serial) runFrom(job func()) {
	for job != nil {
		job()
		job = s.next()
	}
}

func (s *serial) next() func() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = s.jobs[1:]
	if len(s.jobs) == 0 {
		s.jobs = nil
		return nil
	}
	return s.jobs[0]
}

// backlog returns how many jobs have yet to finish.
func (s *serial) backlog() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.jobs)
}

// wait returns once the jobs that have been added so far have finished.
func (s *serial) wait() {
	if s.backlog() == 0 {
		return
	}
	reached := make(chan struct{})
	s.add(func() { close(reached) })
	<-reached
}
