package task

import (
	"net"
	"slices"
	"testing"

	"fl/lib/lookup"
	"fl/lib/state"
)

func TestATaskKeepsAPortThatNoOtherHas(t *testing.T) {
	records := &state.Records{Tasks: []*state.Task{{Port: firstPort}}}
	restored := &state.Task{Port: 9000}
	AssignPort(records, restored)
	if restored.Port != 9000 {
		t.Errorf("got %d, want 9000", restored.Port)
	}
}

func TestFreePort(t *testing.T) {
	tests := []struct {
		taken, inUse []int
		want         int
	}{
		{want: 4310},
		{taken: []int{4310, 4312}, want: 4311},
		{taken: []int{4310}, inUse: []int{4311}, want: 4312},
	}
	for _, test := range tests {
		inUse := func(port int) bool { return slices.Contains(test.inUse, port) }
		if got := freePort(lookup.Set(test.taken), inUse); got != test.want {
			t.Errorf("with %v taken and %v in use: got %d, want %d", test.taken, test.inUse, got, test.want)
		}
	}
}

func TestAPortThatIsListenedOnIsInUse(t *testing.T) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if port := listener.Addr().(*net.TCPAddr).Port; !portInUse(port) {
		t.Errorf("port %d counts as free", port)
	}
}
