package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"fl/lib/dev/testkit"
	"fl/lib/fsutil"
	"fl/lib/state"
)

// usage times fl usage and fl grep over 200 tasks with 1 GB of transcripts.
func usage(w *world) {
	const tasks, each = 200, 5_000_000
	log.Print("making 200 tasks with 1 GB of transcripts")
	w = w.elsewhere("usage")
	projects := filepath.Join(w.dir, "usage.projects")
	defer func() { check(os.RemoveAll(projects)) }()
	store := state.Store{Dir: filepath.Join(w.dir, "usage.state/fl")}
	w.sh(fmt.Sprintf("fl spawn --count %d --branch-prefix spent --cmd true; fl ls -q --no-git | fl wait -", tasks))
	w.sh("fl ls -q --no-git | fl stop -")
	source, err := os.ReadFile(filepath.Join(testkit.Root(), "lib/hold/tracker.go"))
	check(err)
	check(store.Update(context.Background(), func(records *state.Records) error {
		for _, t := range records.Tasks {
			t.Agent, t.Command = "claude", ""
			path := filepath.Join(projects, t.Name, t.ID+".jsonl")
			check(fsutil.Replace(path, transcriptOf(t.ID, string(source), each)))
			info, err := os.Stat(path)
			check(err)
			conversation := state.Conversation{ID: t.ID, Transcript: path, Tokens: 1, Read: info.Size()} // as a holder leaves it
			check(store.SaveFinalStatus(t.ID, state.Status{State: state.Dormant, Prompted: true, Conversation: conversation}))
		}
		return nil
	}))

	plainGrep := func(args ...string) trial {
		return w.running(append([]string{"grep", "-r"}, append(args, projects)...)...)
	}
	report("usage, the first time / grep -r", w.running("fl", "usage")(), plainGrep("-c", "output_tokens")(), 0)
	compare("usage of 200 tasks / ls --no-git", 21, 2, w.running("fl", "usage"), w.running("fl", "ls", "--no-git"))
	for _, args := range [][]string{{"migration"}, {"-i", "stale session"}} {
		ours := w.running(append([]string{"fl", "grep"}, args...)...)
		compare("grep "+strings.Join(args, " ")+", 1 GB / grep -r", 5, 1.5, ours, plainGrep(args...))
	}
}

// transcriptOf returns one of Claude Code's: calls of tools and their results, and at times a prompt and an answer.
func transcriptOf(id, source string, size int) (transcript []byte) {
	const (
		rest   = `"uuid":"59c16084-bf36-4251-a81c-86bcbbc43ce4","timestamp":"2027-01-02T09:07:52.414Z","cwd":"/work","version":"2.1.358"}` + "\n"
		user   = `{"parentUuid":null,"isSidechain":false,"type":"user","message":{"role":"user","content":%s},` + rest
		tokens = `"usage":{"input_tokens":100,"cache_creation_input_tokens":200,"cache_read_input_tokens":70000,"output_tokens":20}`
		answer = `{"parentUuid":null,"isSidechain":false,"message":{"content":[%s],"id":"msg_%s%d",` + tokens + `},"type":"assistant",` + rest
		call   = `{"id":"toolu_1","input":{"command":"sed -n 1,200p lib/hold/tracker.go"},"name":"Bash","type":"tool_use"}`
	)
	result := fmt.Sprintf(`[{"tool_use_id":"toolu_1","type":"tool_result","content":%q}]`, source[:8000])
	for i := 0; len(transcript) < size; i++ {
		transcript = fmt.Appendf(transcript, answer, call, id, i)
		transcript = fmt.Appendf(transcript, user, result)
		if i%50 == 0 {
			transcript = fmt.Appendf(transcript, user, `"Why does the login fail?"`)
			transcript = fmt.Appendf(transcript, answer, `{"text":"A stale session.\nThe migration mends it.","type":"text"}`, id+"-", i)
		}
	}
	return transcript
}
