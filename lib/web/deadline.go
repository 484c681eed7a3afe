package web

import (
	"net/http"
	"time"

	"fl/lib/web/api"
)

// A command may name a time after which it is not wanted, so that a network which holds it up cannot deliver it late.
// That time is by the server's clock, since a phone's may differ.

func tellTime(w http.ResponseWriter, _ *http.Request) error {
	return api.OK(w, api.Object{"now": time.Now().UTC()})
}

func checkDeadline(value string) error {
	deadline, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return api.Refuse(http.StatusBadRequest, "deadline must be a time such as GET /api/clock gives, not %q", value)
	}
	if time.Now().After(deadline) {
		return api.Refuse(http.StatusGone, "The request took too long to reach the server, so nothing was done.")
	}
	return nil
}
