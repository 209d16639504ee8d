package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/fault"
)

// metadataSpace is what a change needs besides the files and the index: refs, logs and folders.
const metadataSpace = 64 << 10

// freeSpace returns the bytes that are free on the disk of a path, and its block size, which is 0 if it does not tell.
func freeSpace(path string) (free, block int64) {
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		return 0, 0
	}
	block = int64(disk.Bsize) //nolint:unconvert // it is narrower on a Mac
	return int64(disk.Bavail) * block, block
}

// CheckSpace refuses to check out these paths of a commit if the disk has no room for them. Git would stop in the
// middle of a file.
func (r *Repo) CheckSpace(ctx context.Context, commit string, listed []string) error {
	free, block := freeSpace(r.Top)
	if block == 0 || free > skipMeasureAbove || len(listed) == 0 || r.config.on("core.sparsecheckout") {
		return nil
	}
	onDisk := func(path string) int64 {
		info, err := os.Lstat(path)
		if err != nil {
			return 0
		}
		return info.Size()
	}
	blocks := func(size int64) int64 { return (size + block - 1) / block * block }
	needed := metadataSpace + onDisk(filepath.Join(r.Dir, "index"))
	var names []string
	for _, name := range listed {
		if !strings.Contains(name, "\n") {
			names = append(names, commit+":"+name)
			needed -= blocks(onDisk(r.Abs(name)))
		}
	}
	objects, _ := r.objects(ctx, names...) // without them, Git itself finds out
	for _, o := range objects {
		needed += blocks(o.size)
	}
	if needed > free {
		return fault.Failed.Errorf("there is no space left on the disk of %s: this needs %d KiB, and %d are free. "+
			"No file was changed; free some space and call again", r.Top, needed>>10, free>>10)
	}
	return nil
}

// skipMeasureAbove is the free space above which a checkout is not measured, which can take longer than making it.
const skipMeasureAbove = 4 << 30

// outOfSpace reports whether a command failed for lack of space. Git often says only "unable to write".
func (r *Repo) outOfSpace(printed string) bool {
	free, block := freeSpace(r.Top)
	diskIsFull := block > 0 && free < metadataSpace
	if diskIsFull && ReportsWriteFailure(printed) {
		return true
	}
	if strings.Contains(printed, "remote: ") {
		return false
	}
	signs := []string{"No space left", "Out of diskspace", "quota exceeded"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(printed, sign) })
}

// ReportsWriteFailure reports whether Git printed that it could not write or remove a file. It can then still exit 0.
func ReportsWriteFailure(printed string) bool {
	return slices.ContainsFunc([]string{
		"unable to write", "unable to create", "unable to unlink", "failed to write", "cannot create", "couldn't write",
		"could not write",
	}, func(sign string) bool { return strings.Contains(printed, sign) })
}
