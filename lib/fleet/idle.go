package fleet

import "fl/lib/fault"

// CheckIdle refuses a task whose agent, or a subagent of that, may be changing its files. The hint offers stopCommand.
func (t *Task) CheckIdle(stopCommand string) error {
	doing := string(t.Status.State)
	if !t.Status.State.Busy() {
		if t.Status.Subagents == 0 {
			return nil
		}
		doing = "running a subagent"
	}
	return fault.New(fault.Refused, "%s is %s", t.Ref, doing).Hint("fl wait %[1]s; or stop it first: "+stopCommand+" %[1]s", t.Ref)
}
