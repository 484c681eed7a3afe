package spawn

import (
	"fl/lib/config"
	"fl/lib/fault"
)

// chooseVerify sets whether the task's turns are verified. Only the flag has a stranger's code verified.
func (s *spawning) chooseVerify() error {
	wanted, err := s.config.On(config.Verify)
	if err != nil || !wanted {
		return err
	}
	switch {
	case s.Here && s.askedToVerify():
		return fault.New(fault.Usage, "a task started with --here has no merge to verify").Hint("leave out --here or --verify")
	case s.Here, s.record.Untrusted && !s.askedToVerify():
		return nil
	case s.config.Get(config.Check) == "":
		return fault.New(fault.Usage, "verify is on, but no check is set").Hint("set one: git config fl.check 'make test'; or give --verify=false")
	}
	s.record.Verify = true
	return nil
}

func (s *spawning) askedToVerify() bool {
	_, given := s.Overrides[config.Verify.Name]
	return given
}
