package testkit

// Offline runs tests as they are: macOS has no network namespaces.
func Offline(tests func() int) int { return tests() }
