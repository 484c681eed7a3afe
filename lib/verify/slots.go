package verify

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"fl/lib/fault"
	"fl/lib/state"
)

// slots is how many verifications run at once. A test suite often takes several processors by itself.
func slots() int { return min(max(2, runtime.NumCPU()/4), 4) }

// takeSlot waits until fewer than slots verifications are running in the whole fleet.
func takeSlot(ctx context.Context, store state.Store) (leave func(), err error) {
	const patience = 250 * time.Millisecond
	for try := 0; ctx.Err() == nil; try++ {
		limit := patience
		if try < slots() {
			limit = 0
		}
		leave, err = state.Lock(ctx, filepath.Join(store.Dir, fmt.Sprintf("verify-%d.lock", try%slots())), limit)
		if fault.CodeOf(err) != fault.Refused {
			return leave, err
		}
	}
	return nil, ctx.Err()
}
