package testkit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
)

// GitHub serves as much of GitHub's GraphQL API as gh needs to open and view pull requests of the repository o/r.
// Each has one check, whose conclusion is the content of the file at ci. It returns the variables that send gh there.
func GitHub(ci string) (env []string, stop func()) {
	type object = map[string]any
	var mu sync.Mutex
	var pulls []object
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var request struct {
			Query     string
			Variables struct {
				Input       object
				HeadRefName string
				Number      int `json:"pr_number"`
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		conclusion, _ := os.ReadFile(ci)
		matching := []object{}
		for _, pull := range pulls {
			checks := object{"nodes": []object{{"__typename": "CheckRun", "conclusion": strings.TrimSpace(string(conclusion))}}}
			pull["statusCheckRollup"] = object{"nodes": []object{{"commit": object{"statusCheckRollup": object{"contexts": checks}}}}}
			if pull["headRefName"] == request.Variables.HeadRefName || pull["number"] == request.Variables.Number {
				matching = append(matching, pull)
			}
		}
		repo := object{"id": "R", "name": "r", "owner": object{"login": "o"}, "defaultBranchRef": object{"name": "main"}, "viewerPermission": "WRITE"}
		data := object{"repository": repo}
		switch pull := request.Variables.Input; {
		case pull != nil:
			pulls = append(pulls, pull)
			pull["number"], pull["state"], pull["url"] = len(pulls), "OPEN", fmt.Sprint("http://github.localhost/o/r/pull/", len(pulls))
			data = object{"createPullRequest": object{"pullRequest": pull}}
		case strings.Contains(request.Query, "pullRequests("):
			repo["pullRequests"] = object{"nodes": matching}
		case len(matching) > 0:
			repo["pullRequest"] = matching[0]
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}))
	// gh speaks plain HTTP to this one host name, and through a proxy if told.
	return []string{"GH_HOST=github.localhost", "GH_REPO=github.localhost/o/r", "GH_TOKEN=made-up", "HTTP_PROXY=" + server.URL}, server.Close
}
