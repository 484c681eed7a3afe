package ledger

import (
	"fmt"
	"path/filepath"
	"slices"

	"fl/lib/fsutil"
	"fl/lib/state"
)

// owners lists the tasks that have opened one conversation. The last has it now, and it alone counts what is added.
type owners []string

func ownersFile(store state.Store, conversation string) string {
	return filepath.Join(folder(store), "owners", fmt.Sprintf("%016x", keyOf(conversation)))
}

func readOwners(store state.Store, conversation string) (all owners) {
	fsutil.ReadJSON(ownersFile(store, conversation), &all)
	return all
}

// endsInOther reports whether another task than this has the conversation.
func (o owners) endsInOther(id string) bool { return len(o) > 0 && o[len(o)-1] != id }

func (o owners) without(id string) owners {
	return slices.DeleteFunc(slices.Clone(o), func(other string) bool { return other == id })
}
