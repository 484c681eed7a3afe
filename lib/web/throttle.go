package web

import (
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"
)

// throttle shuts out a client that has guessed wrong too often. It goes by the connection's address, never by a header.
type throttle struct {
	window time.Duration

	mu      sync.Mutex
	clients map[netip.Prefix]strikes
}

type strikes struct {
	count int
	until time.Time
}

const maxStrikes = 5

func newThrottle(window time.Duration) *throttle {
	return &throttle{window: window, clients: map[netip.Prefix]strikes{}}
}

// clientOf takes as one client all the addresses that one machine is free to choose among.
func clientOf(r *http.Request) netip.Prefix {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := remote.Addr().Unmap()
	if address.IsLoopback() {
		return netip.Prefix{}
	}
	client, _ := address.Prefix(min(address.BitLen(), 64))
	return client
}

// try counts an attempt, and returns nil if it was right and the client is not shut out.
func (t *throttle) try(w http.ResponseWriter, r *http.Request, right bool, complaint string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.clients, func(_ netip.Prefix, s strikes) bool { return time.Now().After(s.until) })
	client := clientOf(r)
	s := t.clients[client]
	switch {
	case s.count >= maxStrikes:
		seconds := int(time.Until(s.until).Seconds()) + 1
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		return refuse(http.StatusTooManyRequests, "Too many failed attempts; try again in %d seconds", seconds)
	case right: // it clears nothing, or behind a proxy each of the user's logins would give a guesser more tries
		return nil
	case s.count == 0:
		s.until = time.Now().Add(t.window)
	}
	s.count++
	t.clients[client] = s
	return refuse(http.StatusUnauthorized, "%s", complaint)
}
