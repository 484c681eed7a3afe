package dashboard

import "testing"

func TestFilesAreCountedOnTheReturnFromTheShell(t *testing.T) {
	d := &dashboard{recount: make(chan struct{}, 1)}
	d.suspend()
	if len(d.recount) != 0 {
		t.Fatal("the files are counted before the user can have edited them")
	}
	d.endAbsence()
	if len(d.recount) != 1 {
		t.Error("the files are not counted on the return")
	}
}
