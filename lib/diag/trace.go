// Package diag tells what fl does and what goes wrong: a trace on request, and a log for processes that have no terminal.
package diag

import (
	"fmt"
	"io"
	"time"
)

var (
	traceOutput io.Writer
	traceBegan  time.Time
)

// TraceTo turns tracing on, or with nil off. It must be called while no other goroutine traces.
func TraceTo(w io.Writer) {
	traceOutput = w
	traceBegan = time.Now()
}

// Tracing reports whether tracing is on, for a caller whose arguments are costly to make.
func Tracing() bool { return traceOutput != nil }

// Tracef traces a git call, a lock or a decision. The arguments must hold no prompt and no secret.
func Tracef(format string, args ...any) {
	if !Tracing() {
		return
	}
	elapsed := time.Since(traceBegan).Seconds()
	fmt.Fprintf(traceOutput, "fl: debug: %.3f %s\n", elapsed, oneLine(fmt.Sprintf(format, args...)))
}
