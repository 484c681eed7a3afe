package proc

import (
	"encoding/binary"
	"slices"
	"strings"
)

// environmentInProcArgs reads macOS's kern.procargs2: a count of arguments, the program's path, padding, the arguments,
// and then the environment up to an empty entry. It is built on Linux too, where its test runs.
func environmentInProcArgs(raw []byte) []string {
	const countSize = 4
	if len(raw) < countSize {
		return nil
	}
	count := int(binary.LittleEndian.Uint32(raw))
	_, rest, _ := strings.Cut(string(raw[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	entries := words[min(count, len(words)):]
	if end := slices.Index(entries, ""); end >= 0 {
		return entries[:end]
	}
	return entries
}
