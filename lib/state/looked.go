package state

import (
	"time"

	"fl/lib/fsutil"
)

// lookedFile holds the time of a lost status that the user has looked at.
// It is apart from the status, which a resume may be writing at the same moment.
const lookedFile = "looked.json"

// MarkLooked records that the user has looked at a task with no holder, so that it is no longer unread.
func (s Store) MarkLooked(id string) error {
	s.Unmark(id, Failed)
	status := s.Status(id)
	if status.Was != Done {
		return nil
	}
	return fsutil.WriteJSON(s.TaskFile(id, lookedFile), status.Since)
}

// afterLooking corrects a status that was lost while unread, if the user has looked since.
func (s Store) afterLooking(id string, status Status) Status {
	if status.Was != Done {
		return status
	}
	var looked time.Time
	if fsutil.ReadJSON(s.TaskFile(id, lookedFile), &looked) && looked.Equal(status.Since) {
		status.Was = Idle
	}
	return status
}
