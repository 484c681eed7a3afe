package diag

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"sync"
	"syscall"
	"time"

	"fl/lib/text"
)

const (
	maxLogSize = 256 << 10 // bytes, at which the older half of the log is dropped
	maxLine    = 2000      // characters
)

var (
	logPath string
	logName string
)

// LogTo has Errorf, and a crash of this process, write to the log at path. Name says what the process is.
// It must be called before any goroutine logs.
func LogTo(path, name string) {
	logPath = path
	logName = name
	log, err := openLog()
	if err != nil {
		return // there is nowhere left to say so
	}
	defer log.Close()
	_ = debug.SetCrashOutput(log, debug.CrashOptions{}) // likewise
}

// Errorf logs a failure that no user is there to see. The arguments must hold no prompt and no secret.
// In a process that has not called LogTo, it only traces.
func Errorf(format string, args ...any) {
	Tracef(format, args...)
	if logPath == "" {
		return
	}
	log, err := openLog()
	if err != nil {
		return // there is nowhere left to say so
	}
	defer log.Close()
	now := time.Now().UTC().Format(time.RFC3339)
	fmt.Fprintf(log, "%s %s\n", now, oneLine(fmt.Sprintf("%s[%d]: ", logName, os.Getpid())+fmt.Sprintf(format, args...)))
}

// openLog opens the log to append to it, and keeps it within its size.
func openLog() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(logPath, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := log.Stat(); err == nil && info.Size() > maxLogSize {
		dropOlderHalf(log, info.Size())
	}
	return log, nil
}

// dropOlderHalf shortens the log in place, since every running holder has this very file open for its crash.
func dropOlderHalf(log *os.File, size int64) {
	if syscall.Flock(int(log.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return // another process is at it
	}
	defer func() { _ = syscall.Flock(int(log.Fd()), syscall.LOCK_UN) }()
	newer := make([]byte, maxLogSize/2)
	if _, err := log.ReadAt(newer, size-int64(len(newer))); err != nil {
		return // another process has just done it
	}
	_, wholeLines, _ := bytes.Cut(newer, []byte("\n"))
	if log.Truncate(0) == nil {
		_, _ = log.Write(wholeLines) // a full disk only loses old lines
	}
}

// urlCredentials finds what comes before the host in a URL, where a remote's token may be.
var urlCredentials = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@`) })

func oneLine(message string) string {
	return text.Headline(urlCredentials().ReplaceAllString(message, "://***@"), maxLine)
}
