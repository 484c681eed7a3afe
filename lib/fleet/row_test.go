package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"fl/lib/dev/testkit"
)

// fill gives every field of a value something other than its zero.
func fill(t *testing.T, value reflect.Value) {
	if value.Type() == reflect.TypeFor[time.Time]() {
		value.Set(reflect.ValueOf(time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)))
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString("box")
	case reflect.Bool:
		value.SetBool(true)
	case reflect.Int, reflect.Int64:
		value.SetInt(7)
	case reflect.Float64:
		value.SetFloat(0.5)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(t, value.Elem())
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(t, value.Index(0))
	case reflect.Struct:
		for _, field := range value.Fields() {
			fill(t, field)
		}
	default:
		t.Fatalf("cannot fill a %v", value.Type())
	}
}

func TestEveryFieldArrivesFromARemote(t *testing.T) {
	var sent []*Row
	fill(t, reflect.ValueOf(&sent).Elem())
	list, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	got, err := ParseRows("box", list)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, want %+v", got[0], sent[0])
	}
}

func TestRowsOfAnEarlierRelease(t *testing.T) {
	rows, err := ParseRows("box", []byte(`[
		{"id": "a", "since": "2027-01-02T09:00:00Z", "stage": "ready", "target": "main", "pid": 42, "review": {"files": 1}},
		{"id": "b", "since": "2027-01-02T09:00:00Z", "stage": "merged", "target": "main", "pid": null, "review": null},
		{"id": "c", "since": "2027-01-02T09:00:00Z", "stage": "active", "target": null, "pid": null, "review": null}
	]`))
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		got := [3]bool{row.Attachable, row.Removed, row.Here}
		want := [3]bool{row.ID == "a", row.ID == "b", row.ID == "c"}
		if got != want {
			t.Errorf("%s: attachable, removed and here are %v, want %v", row.ID, got, want)
		}
		if row.Host != "box" || row.Rivals == nil {
			t.Errorf("%s: host is %q and rivals %#v", row.ID, row.Host, row.Rivals)
		}
	}
	if rows[0].Review.Held == nil {
		t.Error("review.held would be null")
	}
}

func TestWhatIsNoListOfRowsIsRefused(t *testing.T) {
	for _, line := range []string{"Welcome!", "[null]", "{}", ""} {
		if rows, err := ParseRows("box", []byte(line)); err == nil {
			t.Errorf("%q gave %v", line, rows)
		}
	}
}

func TestManualShowsEveryField(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testkit.Root(), "man", "fl-json.5"))
	if err != nil {
		t.Fatal(err)
	}
	for field := range reflect.TypeFor[Row]().Fields() {
		if name := field.Tag.Get("json"); !strings.Contains(string(manual), `"`+name+`":`) {
			t.Errorf("the example in fl-json(5) lacks %q", name)
		}
	}
}
