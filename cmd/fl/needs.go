package main

import (
	"math"
	"slices"
)

// needs is what a command declares to dispatch, remote routing and completion. None of them reads its name or its help.
type needs struct {
	takes  operands
	effect effect

	worksInSandbox bool // besides those that only print
	freesQueue     bool // it may let queued tasks start
	runsPrograms   bool // it may start an agent, a check or a hook, which on another machine needs the PATH of a login
	makesGarbage   bool // it soon ends, so memory is better spent than collected

	// oneMachine, if it is set and true, is a flag with which the tasks cannot be on several machines.
	oneMachine *bool
}

// effect says how much must be ready before a command runs.
type effect int

const (
	readsFleet   effect = iota // operations that were cut short are repaired first, if that takes no waiting
	changesWork                // they are repaired first, however long it takes
	onlyPrints                 // it changes nothing, waits for nothing, and needs no home
	servesFl                   // fl itself runs it, and has seen to repairs
	inBackground               // likewise, and nobody reads its stderr: its errors go to the log
)

func (e effect) isInternal() bool { return e == servesFl || e == inBackground }

// operands describes what follows a command's flags. With the zero value nothing may.
type operands struct {
	verbs []string // one of these may come first
	count int      // how many of the rest are values of one kind
	kind  string   // that kind, as a placeholder that completion knows
	words bool     // any other words may follow

	// separable says that the command does each task by itself, so that each machine can be given its own.
	separable bool
}

// The kinds of operand that name tasks, which may be on another machine.
const (
	taskName = "NAME"
	stepName = "STEP" // a task on record for undo, which may be gone
)

const anyNumber = math.MaxInt

// The usual operands.
var (
	oneTask      = operands{kind: taskName, count: 1}
	manyTasks    = operands{kind: taskName, count: anyNumber, separable: true}
	taskAndWords = operands{kind: taskName, count: 1, words: true}
	anyWords     = operands{words: true}
)

func (o operands) areNone() bool { return o.count == 0 && !o.words }

func (o operands) nameTasks() bool { return o.kind == taskName || o.kind == stepName }

// split parts a command's operands into its verb, if it was given one, its values, and the rest.
func (o operands) split(args []string) (verb, values, rest []string) {
	if len(args) > 0 && slices.Contains(o.verbs, args[0]) {
		verb = args[:1]
		args = args[1:]
	}
	n := min(o.count, len(args))
	return verb, args[:n], args[n:]
}
