package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Object is a JSON object.
type Object = map[string]any

// JSONType is the content type of JSON replies.
const JSONType = "application/json; charset=utf-8"

// MaxBody is the size of the largest request.
const MaxBody = 2 << 20

// Reply sends JSON. It returns nil, since once the status has gone there is no way to tell of an error.
func Reply(w http.ResponseWriter, status int, v any) error {
	w.Header().Set("Content-Type", JSONType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // as in the commands' JSON; nosniff keeps browsers from reading it as HTML
	_ = encoder.Encode(v)
	return nil
}

// OK is Reply with status 200.
func OK(w http.ResponseWriter, v any) error { return Reply(w, http.StatusOK, v) }

// Decode reads a request's JSON. An empty body is an empty object.
func Decode(w http.ResponseWriter, r *http.Request, v any) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	if len(body) == 0 {
		return nil
	}
	if err := json.Unmarshal(body, v); err != nil {
		return invalidJSON(err)
	}
	return nil
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	const drained = 8 * MaxBody // a client that is still writing would get a broken pipe in place of the answer
	tooLarge := Refuse(http.StatusRequestEntityTooLarge, "The body is over the limit of 2 MiB")
	if r.ContentLength > drained {
		return nil, tooLarge
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(time.Minute))
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody))
	excess, _ := io.CopyN(io.Discard, r.Body, drained)
	_ = connection.SetReadDeadline(time.Time{})
	if excess > 0 {
		return nil, tooLarge
	}
	if err != nil {
		return nil, invalidJSON(err)
	}
	return body, nil
}

func invalidJSON(err error) error {
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	if !isWrongType {
		return Refuse(http.StatusBadRequest, "Invalid JSON payload: %v", err)
	}
	if wrong.Field == "" {
		return Refuse(http.StatusBadRequest, "Invalid JSON payload: it must be an object")
	}
	field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
	wanted := wrong.Type.Kind().String()
	if wrong.Type.Kind() == reflect.Bool {
		wanted = "boolean"
	}
	return Refuse(http.StatusBadRequest, "%s must be a %s", strings.ToLower(field[:1])+field[1:], wanted)
}

// Require takes fields' names, each followed by its value, and refuses those that are blank.
func Require(fields ...string) error {
	var missing []string
	for field := range slices.Chunk(fields, 2) {
		if strings.TrimSpace(field[1]) == "" {
			missing = append(missing, field[0])
		}
	}
	if len(missing) > 0 {
		return Refuse(http.StatusBadRequest, "Missing required field(s): %s", strings.Join(missing, ", "))
	}
	return nil
}
