// Command empty is the benchmark's floor: a Go program that does nothing.
package main

func main() {}
