package notify

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"fl/lib/fsutil"
	"fl/lib/proc"
	"fl/lib/state"
)

// terminal is where the user last started or looked at an agent.
type terminal struct {
	Device  string  `json:"device"`
	Session proc.ID `json:"session"` // once that ends, the device may be someone else's
	Term    string  `json:"term"`
}

func terminalFile(store state.Store) string { return filepath.Join(store.Dir, "terminal.json") }

// Remember makes f, if it is a terminal, the one that notifications go to.
func Remember(store state.Store, f *os.File) {
	info, err := f.Stat()
	session, sessionErr := unix.Getsid(0)
	if err != nil || sessionErr != nil || info.Mode()&os.ModeCharDevice == 0 {
		return
	}
	for _, pattern := range []string{"/dev/pts/*", "/dev/tty?*"} {
		devices, _ := filepath.Glob(pattern)
		for _, device := range devices {
			if other, err := os.Stat(device); err == nil && os.SameFile(info, other) {
				_ = fsutil.WriteJSON(terminalFile(store), terminal{device, proc.Identify(session), os.Getenv("TERM")}) // there are other ways to be told
				return
			}
		}
	}
}

// ring sounds the terminal's bell and, unless the desktop has shown it, asks the terminal to show the message.
func ring(store state.Store, title, body string, shown bool) {
	var t terminal
	if !fsutil.ReadJSON(terminalFile(store), &t) || !t.Session.Alive() {
		return
	}
	message := "\x1b]9;fl: " + strings.TrimSuffix(title+": "+body, ": ") + "\x1b\\"
	if shown {
		message = ""
	} else if strings.HasPrefix(t.Term, "rxvt") {
		message = "\x1b]777;notify;" + strings.ReplaceAll(title, ";", ",") + ";" + body + "\x1b\\"
	}
	if fd, err := syscall.Open(t.Device, syscall.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte(message+"\a")) // a terminal that is not reading is not waited for
		_ = syscall.Close(fd)
	}
}
