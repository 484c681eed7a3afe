package web

import (
	"context"
	"net/http"
	"path"
	"strconv"
	"strings"

	"fl/lib/fleet"
	"fl/lib/snapshot"
	"fl/lib/web/api"
)

// The routes that give a task's diff file by file. A file is named by its place in a listing, and read from that
// listing's two trees. So it is of the listing's snapshot, and nothing else in the repository can be asked for.

const plainText = "text/plain; charset=utf-8"

// imagePolicy is for an SVG file that is opened by itself: it gets no origin, runs nothing and loads nothing.
const imagePolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"

// imageType returns the content type of a file that is shown as an image, or "".
func imageType(file string) string {
	switch extension := strings.ToLower(path.Ext(file)); extension {
	case ".png", ".gif", ".jpeg", ".webp", ".avif", ".bmp":
		return "image/" + extension[1:]
	case ".jpg":
		return "image/jpeg"
	case ".ico":
		return "image/x-icon"
	case ".svg":
		return "image/svg+xml"
	}
	return ""
}

func imageSides(change snapshot.Change) []snapshot.Side {
	sides := []snapshot.Side{}
	for _, side := range []snapshot.Side{snapshot.Before, snapshot.After} {
		if imageType(change.PathOn(side)) != "" {
			sides = append(sides, side)
		}
	}
	return sides
}

func (s *server) queriedTask(r *http.Request) (*fleet.Task, error) {
	name := r.URL.Query().Get("task")
	if err := api.Require("task", name); err != nil {
		return nil, err
	}
	return s.agentrix.TaskNamed(r.Context(), name)
}

func (s *server) listChanges(w http.ResponseWriter, r *http.Request) error {
	t, err := s.queriedTask(r)
	if err != nil {
		return err
	}
	landed, err := s.fleet.OnlyLanded(r.Context(), t)
	if err != nil {
		return err
	}
	if landed != nil {
		about := api.Object{"snapshot": nil, "new": false, "notes": []string{}, "held": []string{}}
		if t.Review != nil {
			about["held"] = append([]string{}, t.Review.Held...)
		}
		return s.replyWithListing(w, r, listing{diffs: landed.Moves, landed: true}, about)
	}
	shown, onlyNew, err := showChanges(r.Context(), t, r.URL.Query().Get("new") == "true")
	if err != nil {
		return err
	}
	return s.replyWithListing(w, r, listing{diffs: []snapshot.Diff{shown.Diff}, identity: shown.Identity}, api.Object{
		"snapshot": shown.Identity.ID(),
		"new":      onlyNew,
		"notes":    shown.Notes(t.Ref),
		"held":     append([]string{}, shown.Held...),
	})
}

// replyWithListing remembers a listing, and replies with its files and what there is to say about them all.
func (s *server) replyWithListing(w http.ResponseWriter, r *http.Request, listed listing, about api.Object) error {
	if known, err := s.listings.find(listed.id()); err == nil { // it is between the same trees
		listed = known
	} else if err := listed.readFiles(r.Context()); err != nil {
		return err
	}
	about["listing"] = s.listings.add(listed)
	about["files"] = listed.files
	return api.OK(w, about)
}

// showChanges returns a task's diff, and whether that is only of what is new.
func showChanges(ctx context.Context, t *fleet.Task, wantNew bool) (shown snapshot.Shown, onlyNew bool, err error) {
	const markSeen = false // the client says when it has drawn the diff
	if !wantNew {
		shown, err = t.Show(ctx, markSeen)
		return shown, false, err
	}
	now, err := t.Snapshot(ctx)
	if err != nil {
		return shown, false, err
	}
	diff, onlyNew, err := now.SinceEarlierVersion(ctx)
	if err != nil {
		return shown, false, err
	}
	shown, err = now.Show(ctx, diff, markSeen)
	return shown, onlyNew, err
}

// currentSnapshot looks at one task's work now. The fleet's stream may take minutes to notice an edit made by hand.
func (s *server) currentSnapshot(w http.ResponseWriter, r *http.Request) error {
	t, err := s.queriedTask(r)
	if err != nil {
		return err
	}
	s.fleet.Count(r.Context(), []*fleet.Task{t})
	if t.Review == nil {
		return api.OK(w, api.Object{"snapshot": nil})
	}
	return api.OK(w, api.Object{"snapshot": t.Review.Snapshot})
}

func (s *server) markSeen(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Listing string }
	if err := api.Decode(w, r, &body); err != nil {
		return err
	}
	listed, err := s.listings.find(body.Listing)
	if err != nil {
		return err
	}
	if listed.landed {
		return api.OK(w, api.Object{"snapshot": nil})
	}
	if err := listed.diffs[0].MarkVisited(context.WithoutCancel(r.Context()), listed.identity); err != nil {
		return err
	}
	return api.OK(w, api.Object{"snapshot": listed.identity.ID()})
}

func (s *server) queriedChange(r *http.Request) (snapshot.Diff, snapshot.Change, error) {
	listed, err := s.listings.find(r.URL.Query().Get("listing"))
	if err != nil {
		return snapshot.Diff{}, snapshot.Change{}, err
	}
	index, err := strconv.Atoi(r.URL.Query().Get("file"))
	if err != nil || index < 0 || index >= len(listed.files) {
		return snapshot.Diff{}, snapshot.Change{}, api.Refuse(http.StatusNotFound, "file must be an index into the listing's files")
	}
	return *listed.files[index].diff, listed.files[index].Change, nil
}

func (s *server) filePatch(w http.ResponseWriter, r *http.Request) error {
	diff, change, err := s.queriedChange(r)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", plainText)
	body := &streamedBody{to: w}
	return body.end(diff.WriteFile(r.Context(), body, change, r.URL.Query().Get("text") == "true"))
}

func (s *server) fileImage(w http.ResponseWriter, r *http.Request) error {
	diff, change, err := s.queriedChange(r)
	if err != nil {
		return err
	}
	side := snapshot.Side(r.URL.Query().Get("side"))
	kind := imageType(change.PathOn(side))
	if kind == "" {
		return api.Refuse(http.StatusNotFound, "That file has no image on the side %q", side)
	}
	w.Header().Set("Content-Type", kind)
	w.Header().Set("Content-Security-Policy", imagePolicy)
	w.Header().Set("Content-Disposition", "attachment")
	body := &streamedBody{to: w}
	return body.end(diff.WriteContent(r.Context(), body, change, side))
}

// streamedBody is a reply that is sent while it is being made.
type streamedBody struct {
	to    http.ResponseWriter
	begun bool
}

func (b *streamedBody) Write(data []byte) (int, error) {
	b.begun = true
	return b.to.Write(data)
}

// end returns the error to answer with. If it is too late for that, it breaks the connection, so that a part never passes for the whole.
func (b *streamedBody) end(err error) error {
	if err != nil && b.begun {
		panic(http.ErrAbortHandler)
	}
	return err
}
