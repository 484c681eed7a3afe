package proc

// BootID returns a text that is different each time the machine starts.
func BootID() string { return bootID() }
