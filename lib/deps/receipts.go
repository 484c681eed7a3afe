package deps

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"fl/lib/fsutil"
)

// Receipts vouch for the copies that Prepare has made. Each is a hash of a path, the stamp of its source and the stamp
// of its copy. A stamp has the time of the last change, which no program can set back. So after a change to either
// file, or damage to the receipts, there is no receipt for the pair, and the file is copied again.
type Receipts map[uint64]bool

const receiptSize = 8

// ParseReceipts reads what Prepare returned.
func ParseReceipts(data []byte) Receipts {
	receipts := make(Receipts, len(data)/receiptSize)
	for ; len(data) >= receiptSize; data = data[receiptSize:] {
		receipts[binary.LittleEndian.Uint64(data)] = true
	}
	return receipts
}

// Prepare copies some trees of a checkout into an empty folder, for a checkout that does not exist yet.
func Prepare(ctx context.Context, from, dir string, trees []*Tree) (receipts []byte, err error) {
	job := &copying{
		Copier:  Copier{From: from},
		into:    dir,
		trusted: Receipts{},
		issuer:  &issuer{began: time.Now()},
	}
	if err := job.run(ctx, trees); err != nil {
		return nil, err
	}
	time.Sleep(fsutil.ClockTick) // so that any later change to a copy gives it another stamp
	return job.issuer.issued, nil
}

// Finish updates a folder that Prepare has filled, so that it holds just what Add would write to c.To for some trees.
func (c Copier) Finish(ctx context.Context, dir string, trees []*Tree, receipts Receipts) error {
	job := &copying{Copier: c, into: dir, prune: true, trusted: receipts}
	return job.run(ctx, trees)
}

// Move moves a tree that Finish has made from its folder to c.To.
func (c Copier) Move(dir string, t *Tree) error {
	job := &copying{Copier: c, into: c.To}
	if err := job.makeFolders(filepath.Dir(t.Path)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, t.Path), filepath.Join(c.To, t.Path))
}

// issuer collects receipts. A nil one does nothing.
type issuer struct {
	began  time.Time // before any file was read
	mu     sync.Mutex
	issued []byte
}

// forFile issues a receipt for a file that has just been copied, if it cannot have changed unseen since it was scanned.
func (i *issuer) forFile(pair *folderPair, file File, stampSource func() (Stamp, error)) error {
	if i == nil || !fsutil.IsTickBefore(file.Changed, i.began) {
		return nil
	}
	if now, err := stampSource(); err != nil || now != file.Stamp {
		return nil //nolint:nilerr // without a receipt it is copied again
	}
	copied, err := stampAt(pair.to, file.Name)
	if err != nil {
		return err
	}
	i.issue(fileReceipt(pair.Tree, file, copied))
	return nil
}

func (i *issuer) forFolder(pair *folderPair) error {
	if i == nil {
		return nil
	}
	copied, err := stampOfOpen(pair.to)
	if err != nil {
		return err
	}
	i.issue(folderReceipt(pair.Tree, copied))
	if !fsutil.IsWholeSeconds(copied.Changed) {
		i.issue(namesReceipt(pair.Tree, copied))
	}
	return nil
}

func (i *issuer) issue(receipt uint64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.issued = binary.LittleEndian.AppendUint64(i.issued, receipt)
}

func fileReceipt(t *Tree, file File, copied Stamp) uint64 {
	return receipt(t.Path, file.Name, file.Stamp, copied)
}

// namesReceipt vouches that the copy of a folder holds no name that the tree lacks, so that it need not be listed.
func namesReceipt(t *Tree, copied Stamp) uint64 {
	var names strings.Builder
	for _, file := range t.files {
		names.WriteString(file.Name)
		names.WriteByte(0)
	}
	for _, folder := range t.folders {
		names.WriteString(folder.Path)
		names.WriteByte(0)
	}
	return receipt(t.Path, names.String(), Stamp{}, copied)
}

// folderReceipt covers only the modes, since what a folder holds has receipts of its own.
func folderReceipt(t *Tree, copied Stamp) uint64 {
	return receipt(t.Path, "", Stamp{Mode: t.mode}, Stamp{Mode: copied.Mode, Inode: copied.Inode})
}

func receipt(dir, name string, source, copied Stamp) uint64 {
	data := make([]byte, 0, 512)
	data = append(data, dir...)
	data = append(data, '/')
	data = append(data, name...)
	for _, s := range []Stamp{source, copied} {
		for _, field := range []uint64{uint64(s.Mode), s.Inode, uint64(s.Size), uint64(s.Modified), uint64(s.Changed)} {
			data = binary.LittleEndian.AppendUint64(data, field)
		}
	}
	hash := fnv.New64a()
	hash.Write(data)
	return hash.Sum64()
}
