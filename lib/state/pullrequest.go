package state

// PullRequest is what was last heard of a task's pull request.
type PullRequest struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state"`
	CI     string `json:"ci"`
	Branch string `json:"branch"`           // "" if it is in a stranger's fork
	Remote string `json:"remote,omitempty"` // that has Branch
	Head   string `json:"head,omitempty"`   // the commit that fl pushed last
	Pushed string `json:"pushed,omitempty"` // Head, if fl made it of uncommitted work, and so may replace it

	OtherBase   string `json:"other_base,omitempty"`   // the branch that it is against, unless that is the task's target
	StackedOn   string `json:"stacked_on,omitempty"`   // the parent's branch, if fl has put it against that
	MergeCommit string `json:"merge_commit,omitempty"` // what it became on the target's upstream, once that has been fetched
}

// The states of a pull request, other than closed.
const (
	PROpen   = "open"
	PRDraft  = "draft"
	PRMerged = "merged"
)

// IsOpen reports whether a pull request, which may be nil, is open.
func (pr *PullRequest) IsOpen() bool {
	if pr == nil {
		return false
	}
	return pr.State == PROpen || pr.State == PRDraft
}

// IsMerged reports whether a pull request, which may be nil, has been merged into the upstream of its task's target.
func (pr *PullRequest) IsMerged() bool {
	return pr != nil && pr.State == PRMerged && pr.OtherBase == ""
}
