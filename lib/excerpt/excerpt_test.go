package excerpt

import (
	"fmt"
	"strings"
	"testing"
)

// Each log has seven failures among some 430 lines. N stands for a failure's number.
func TestFailuresAreFoundAmongNoise(t *testing.T) {
	for name, c := range map[string]struct{ noise, failure string }{
		"go test":    {"ok  \tshop/noise\t0.1s", "--- FAIL: TestN (0.00s)\n    a_test.go:9: got N\n        want 0\nFAIL\tshop/pN\t0.1s"},
		"go test -v": {"--- PASS: TestOther/noise (0.00s)", "=== RUN   TestN\n    a_test.go:9: got N\n--- FAIL: TestN (0.00s)"},
		"go panic":   {"ok  \tshop/noise\t0.1s", "panic: index N\n\ngoroutine 1 [running]:\nshop.F()\n\t/src/a.go:N"},
		"go build":   {"go: downloading noise", "./a.go:N:2: undefined: x"},
		"pytest":     {"=== noise ===", "____ test_N ____\n\n    def test_N():\n>       assert f() == N\nE       assert 0 == N\n\nt.py:N: AssertionError"},
		"jest":       {"PASS src/noise.test.js", "  ● cart › adds N\n\n    Expected: N\n    Received: 0\n\n      at f (a.js:N:1)"},
		"cargo test": {"failures: noise", "---- tests::tN stdout ----\n\nthread 'tN' panicked at src/lib.rs:N:5:\n  left: N"},
		"rustc":      {"Compiling noise", "error[E0308]: mismatched types\n --> src/a.rs:N:5\n  |\nN |     x\n  |     ^ expected u8"},
		"tsc":        {"noise", "src/a.ts(N,1): error TS2322: Type 'N' is wrong.\n  Property 'pN' is missing."},
		"cc":         {"a.c:1:1: warning: noise", "a.c:N:3: error: 'x' undeclared\n    N |   x;\n      |   ^"},
	} {
		t.Run(name, func(t *testing.T) {
			var log strings.Builder
			var wanted []string
			for n := range 7 {
				failure := strings.NewReplacer("RUN", "RUN", "N", fmt.Sprint(n)).Replace(c.failure)
				wanted = append(wanted, failure)
				log.WriteString(failure + "\n" + strings.Repeat(c.noise+"\n", 58))
			}
			inActions := strings.ReplaceAll("\n"+log.String(), "\n", "\r\n2026-01-02T03:04:05.1234567Z \x1b[31m")
			for _, got := range []string{Failures(log.String(), 100), Failures(inActions, 100)} {
				for _, failure := range wanted {
					if !strings.Contains(got, failure) {
						t.Fatalf("lacks\n%s\n\nin\n%s", failure, got)
					}
				}
				if noise := strings.Count(got, "noise"); noise > endLines {
					t.Errorf("has %d lines of noise:\n%s", noise, got)
				}
			}
		})
	}
}

func TestLongFailureKeepsItsEndsAndLeavesRoom(t *testing.T) {
	log := "--- FAIL: TestLong\n" + strings.Repeat("    more\n", 900) + "    the cause\n--- FAIL: TestShort\n" + strings.Repeat("ok\n", 50)
	got := Failures(log, 40)
	for _, want := range []string{"TestLong", "the cause", "TestShort"} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %q:\n%s", want, got)
		}
	}
	if lines := strings.Count(got, "\n"); lines > 44 {
		t.Errorf("has %d lines", lines)
	}
}

func TestUnknownLogGivesItsEnd(t *testing.T) {
	if got, want := Failures("a\nb\nc\nd\n", 2), "[… to line 3]\nc\nd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
