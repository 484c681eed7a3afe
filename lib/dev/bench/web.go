package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"fl/lib/dev/testkit"
	"fl/lib/proc"
)

// browser is a client of a running fl serve that has logged in.
type browser struct {
	*http.Client
	url   string
	pid   int
	close func()
}

func (w *world) serve() browser {
	cmd := w.command(w.repo, "fl", "serve", "--port", "0", "--password", "bench")
	out, err := cmd.StdoutPipe()
	check(err)
	check(cmd.Start())
	url, err := bufio.NewReader(out).ReadString('\n')
	check(err)
	jar, _ := cookiejar.New(nil)
	b := browser{&http.Client{Jar: jar}, strings.TrimSpace(url), cmd.Process.Pid, func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }}
	_, err = b.Post(b.url+"/api/auth/login", "", strings.NewReader(`{"password":"bench"}`))
	check(err)
	return b
}

func (b browser) get(path string) io.ReadCloser {
	response, err := b.Get(b.url + path)
	if check(err); response.StatusCode != http.StatusOK {
		panic(path + ": " + response.Status)
	}
	return response.Body
}

func (b browser) getting(path string) trial {
	return func() time.Duration {
		return timed(func() {
			body := b.get(path)
			_, err := io.Copy(io.Discard, body)
			check(err)
			check(body.Close())
		})
	}
}

// socket returns a terminal's output as one stream, and the way to type into it.
func (b browser) socket(id string) (output io.Reader, socket *websocket.Conn) {
	socket, _, err := websocket.Dial(context.Background(), b.url+"/api/terminal/socket?cols=120&rows=40&sessionId="+id, &websocket.DialOptions{HTTPClient: b.Client})
	check(err)
	socket.SetReadLimit(-1)
	for range 2 { // init and ready
		_, _, err := socket.Read(context.Background())
		check(err)
	}
	return websocket.NetConn(context.Background(), socket, websocket.MessageBinary), socket
}

func typeInto(socket *websocket.Conn, text string) {
	check(socket.Write(context.Background(), websocket.MessageBinary, []byte(text)))
}

func web(w *world) {
	w.adopt(20)
	b := w.serve()
	defer b.close()
	compare("GET /api/fleet / ls", 5, 0, b.getting("/api/fleet"), w.running("fl", "ls", "--json"))
	compare("GET /api/fleet/patch / diff", 30, 0, b.getting("/api/fleet/patch?task=task-03"), w.running("fl", "diff", "task-03"))

	w.do("fl", "spawn", "--here", "--branch", "echo", "--cmd", echoer)
	await("the echoer", func() bool { return strings.Contains(w.do("fl", "peek", "echo"), "ready") })
	output, socket := b.socket(w.row("echo").ID)
	echo := echoTime(output, func(key string) { typeInto(socket, key) })
	gauge("echo through the socket, added to a bare PTY", milliseconds(echo-w.echo("sh", "-c", echoer)), "ms", 2)
	check(socket.CloseNow())

	say := w.speaker("task-21")
	gauge("a change of state in the page", w.timePage(b, say), "ms", 50)
	if runtime.GOOS == "linux" {
		gauge("idle server, CPU", idleShare(20*time.Second, b.pid), "%", 0.2)
		events := b.get("/api/events")
		go func() { _, _ = io.Copy(io.Discard, events) }()
		time.Sleep(5 * time.Second) // for the first two rounds of counts
		gauge("the same with a page open, over 2 minutes", idleShare(2*time.Minute, b.pid), "%", 0.2)
		check(events.Close())
	}
	gauge("50 terminals, 200 streams: lines or changes lost", float64(w.crowd(b, say)), "", 0)

	var size int
	files, _ := filepath.Glob(filepath.Join(testkit.Root(), "lib/web/page/dist/[a-z]*"))
	for _, file := range files {
		request, _ := http.NewRequest(http.MethodGet, b.url+"/"+filepath.Base(file), nil)
		request.Header.Set("Accept-Encoding", "gzip")
		response, err := b.Do(request)
		check(err)
		body, _ := io.ReadAll(response.Body)
		size += len(body)
	}
	gauge("the page, compressed", float64(size)/1000, "KB", 300)
}

// timePage returns the milliseconds from an agent's report to the change of the page's title, in Chromium.
func (w *world) timePage(b browser, say func(state string)) float64 {
	cmd := w.command(w.repo, "node", filepath.Join(testkit.Root(), "lib/web/page/test/titles.mjs"), b.url, "bench")
	out, err := cmd.StdoutPipe()
	check(err)
	stop, err := cmd.StdinPipe()
	check(err)
	cmd.Stderr = os.Stderr
	check(cmd.Start())
	defer func() { _, _ = stop.Close(), cmd.Wait() }()
	titles := bufio.NewReader(out)
	next := func() time.Time {
		var micros int64
		_, err := fmt.Fscanln(titles, &micros)
		check(err)
		return time.UnixMicro(micros)
	}
	next()
	time.Sleep(8 * time.Second) // for the first two rounds of counts
	var times []time.Duration
	for range 10 {
		for _, state := range []string{"blocked", "working"} {
			time.Sleep(300 * time.Millisecond)
			start := time.Now()
			say(state)
			times = append(times, next().Sub(start))
		}
	}
	return milliseconds(median(times))
}

// crowd has 50 terminals print numbered lines while an agent changes state, and returns how many of either did not arrive.
func (w *world) crowd(b browser, say func(state string)) int64 {
	const terminals, streams, lines, changes = 50, 200, 20000, 20
	var arrived atomic.Int64
	var readers sync.WaitGroup
	var sockets []*websocket.Conn
	for i := range terminals {
		name := w.do("fl", "spawn", "--here", "--branch", fmt.Sprint("printer-", i), "--cmd", fmt.Sprint("read -r go; seq ", lines, "; exec cat"))
		output, socket := b.socket(w.row(name).ID)
		sockets = append(sockets, socket)
		readers.Go(func() {
			for n, seen := 1, bufio.NewScanner(output); n <= lines && seen.Scan(); {
				if seen.Text() == fmt.Sprint(n) {
					n++
					arrived.Add(1)
				}
			}
		})
	}
	var heard [changes]atomic.Int64
	for range streams {
		events := b.get("/api/events")
		defer events.Close()
		go func() {
			seen := bufio.NewScanner(events)
			seen.Buffer(nil, 16<<20)
			for n := 0; n < changes && seen.Scan(); {
				if strings.Contains(seen.Text(), fmt.Sprintf(`"message":"change %03d"`, 100+n)) {
					heard[n].Add(1)
					arrived.Add(1)
					n++
				}
			}
		}()
	}
	for _, socket := range sockets {
		typeInto(socket, "\r")
	}
	for n := range changes {
		say("blocked:msg=" + base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "change %03d", 100+n)))
		proc.Await(context.Background(), 20*time.Second, func() bool { return heard[n].Load() == streams })
	}
	const all = terminals*lines + streams*changes
	proc.Await(context.Background(), time.Minute, func() bool { return arrived.Load() == all })
	for _, socket := range sockets {
		_ = socket.CloseNow()
	}
	readers.Wait()
	return all - arrived.Load()
}
