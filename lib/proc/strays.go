package proc

import "fmt"

// Strays returns the processes that Root has set to work, or that have outlived their parents. The rest of the tree is
// Root and its helpers: those below it that share its session, as the commands that an agent runs do not.
func (t Tree) Strays() ([]ID, error) {
	byPID, err := census()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	return t.straysAmong(byPID), nil
}

func (t Tree) straysAmong(byPID map[int]described) (strays []ID) {
	below := search{Tree: Tree{Root: t.Root}, byPID: byPID, verdicts: map[int]bool{}}
	for _, id := range t.membersAmong(byPID, nil) {
		isHelper := below.belongs(id.PID) && byPID[id.PID].session == byPID[t.Root.PID].session
		if !isHelper {
			strays = append(strays, id)
		}
	}
	return strays
}
