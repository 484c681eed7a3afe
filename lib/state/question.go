package state

import "fl/lib/fsutil"

// Question is what an agent's dialog asks, and the choices that it offers.
type Question struct {
	ID      string       `json:"id"` // differs from one dialog to the next, even if they read the same
	Kind    QuestionKind `json:"kind"`
	Text    string       `json:"text"`    // the whole command, edit, plan or question
	Options []string     `json:"options"` // their labels; the first is number 1
}

// QuestionKind is the sort of thing that a dialog asks.
type QuestionKind string

// The kinds of question.
const (
	AsksPermission QuestionKind = "permission"
	AsksQuestion   QuestionKind = "question"
	AsksPlan       QuestionKind = "plan"
	AsksTrust      QuestionKind = "trust"
	AsksMenu       QuestionKind = "menu"
)

// A question may hold a whole plan or edit, so it has a file of its own, and the status has only its id.
func (s Store) questionFile(id string) string { return s.TaskFile(id, "question.json") }

// SaveQuestion saves what a task's agent asks. Only its holder may, and before it publishes the question's id.
func (s Store) SaveQuestion(id string, q *Question) error { return s.Post(s.questionFile(id), q) }

// DropQuestion removes a question that is no longer asked.
func (s Store) DropQuestion(id string) error { return removeIfThere(s.questionFile(id)) }

// Question returns what a task's agent was asking when it had that status, or nil.
func (s Store) Question(id string, status Status) *Question {
	if status.QuestionID == "" || status.State != Waiting {
		return nil
	}
	var q Question
	if !fsutil.ReadJSON(s.questionFile(id), &q) || q.ID != status.QuestionID {
		return nil
	}
	return &q
}
