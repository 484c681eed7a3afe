package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/coder/websocket"
	"github.com/rogpeppe/go-internal/testscript"
)

// serve FLAGS... starts fl serve in the background, and sets URL, PORT and SERVER, its pid. It writes to $WORK/serve.log.
func serve(ts *testscript.TestScript, _ bool, args []string) {
	log := ts.Getenv("WORK") + "/serve.log"
	ts.Check(ts.Exec("sh", append([]string{"-c", `: >"$0"; fl serve "$@" >>"$0" 2>&1 </dev/null & echo $!`, log}, args...)...))
	ts.Setenv("SERVER", strings.TrimSpace(ts.ReadFile("stdout")))
	until(ts, false, []string{`^http://.*\n`, "cat", log})
	url := strings.Fields(ts.ReadFile(log))[0]
	ts.Setenv("URL", url)
	ts.Setenv("PORT", url[strings.LastIndexByte(url, ':')+1:])
}

// headers returns the login's cookie, and any NAME:VALUE arguments that come first.
func headers(ts *testscript.TestScript, args []string) (http.Header, []string) {
	h := http.Header{"Cookie": {ts.Getenv("COOKIE")}}
	for ; strings.Contains(args[0], ":"); args = args[1:] {
		name, value, _ := strings.Cut(args[0], ":")
		h.Set(name, value)
	}
	return h, args
}

// api [HEADER:VALUE...] STATUS METHOD PATH [BODY | @FILE] makes a request that must get that status, and prints the reply.
func api(ts *testscript.TestScript, _ bool, args []string) {
	h, args := headers(ts, args)
	body := append(args, "")[3]
	if file, ok := strings.CutPrefix(body, "@"); ok {
		body = ts.ReadFile(file)
	}
	request, err := http.NewRequest(args[1], ts.Getenv("URL")+args[2], strings.NewReader(body))
	ts.Check(err)
	request.Header, request.Host, request.Close = h, h.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	ts.Check(err)
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	_, _ = ts.Stdout().Write(reply)
	_ = response.Header.Write(ts.Stderr())
	if strconv.Itoa(response.StatusCode) != args[0] {
		ts.Fatalf("status %d, want %s: %s", response.StatusCode, args[0], reply)
	}
	for _, cookie := range response.Cookies() {
		if cookie.Value != "" {
			ts.Setenv("COOKIE", cookie.Name+"="+cookie.Value)
		}
	}
}

// field VAR PATH sets a variable to a field of the last reply, given as for jq.
func field(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv(args[0], strings.TrimSpace(quietly(ts, "sh", "-c", `printf %s "$0" | jq -r "$1"`, ts.ReadFile("stdout"), args[1])))
}

// listen [HEADER:VALUE...] FILE PATH copies an event stream or a socket to $WORK/FILE, and then "[closed]".
// Negated, the socket must be refused.
func listen(ts *testscript.TestScript, neg bool, args []string) {
	h, args := headers(ts, args)
	ctx, cancel := context.WithCancel(context.Background())
	ts.Defer(cancel)
	file, err := os.Create(ts.Getenv("WORK") + "/" + args[0])
	ts.Check(err)
	var from io.Reader
	if url := ts.Getenv("URL") + args[1]; strings.Contains(url, "socket") {
		socket, response, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPHeader: h, Host: h.Get("Host")})
		if neg && err != nil {
			fmt.Fprintln(ts.Stdout(), response.StatusCode)
			return
		} else if ts.Check(err); neg {
			ts.Fatalf("the socket was not refused")
		}
		ts.Value("sockets").(map[string]*websocket.Conn)[args[0]] = socket
		messages, in := io.Pipe()
		from = messages
		socket.SetReadLimit(-1)
		go func() {
			for _, data, err := socket.Read(ctx); err == nil; _, data, err = socket.Read(ctx) {
				_, _ = in.Write(data)
			}
			in.Close()
		}()
	} else {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		request.Header = h
		response, err := http.DefaultClient.Do(request)
		ts.Check(err)
		from = response.Body
	}
	go func() {
		defer file.Close()
		_, _ = io.Copy(file, from)
		fmt.Fprintln(file, "[closed]")
	}()
}

// say FILE TEXT sends a text frame, with Go's escapes, to a socket that listen opened.
func say(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(args[1], `"`, `\"`) + `"`)
	ts.Check(err)
	ts.Check(ts.Value("sockets").(map[string]*websocket.Conn)[args[0]].Write(context.Background(), websocket.MessageText, []byte(text)))
}

// heard FILE PATTERN waits until what listen has copied matches.
func heard(ts *testscript.TestScript, neg bool, args []string) {
	until(ts, neg, []string{args[1], "cat", ts.Getenv("WORK") + "/" + args[0]})
}

// job ID STATUS waits until one of the server's jobs has ended in that way, and prints it.
func job(ts *testscript.TestScript, _ bool, args []string) {
	until(ts, false, []string{`"completedAt":"[^"]*","metadata"`, "cat", ts.Getenv("STATE") + "/serve/jobs/" + args[0] + ".json"})
	api(ts, false, []string{"200", "GET", "/api/tasks/" + args[0]})
	until(ts, false, []string{`"status":"` + args[1] + `","createdAt"`, "cat", ts.Getenv("STATE") + "/serve/jobs/" + args[0] + ".json"})
}
