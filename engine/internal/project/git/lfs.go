package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Reading runs no filter, so Git compares a touched file itself with what its filter once made of it.
// For Git LFS that is a pointer with the content's hash, which can be checked without running anything.

const maxPointer = 1024

// checkFiltered clears the unstaged change of each file that Git LFS has as it is, and marks as unsure the changes
// of files that have another filter.
func (r *Repo) checkFiltered(ctx context.Context, s *Status) error {
	modified := func(e Entry) bool { return e.Unstaged == 'M' && !e.Submodule && e.indexMode == e.diskMode }
	if len(r.config.subsections("filter")) == 0 || !slices.ContainsFunc(s.Entries, modified) {
		return nil
	}
	filters, err := r.filtersOf(ctx, slices.DeleteFunc(slices.Clone(s.Entries), func(e Entry) bool {
		return !modified(e)
	}))
	if err != nil {
		return err
	}
	var ids []string
	for i, e := range s.Entries {
		if filter := filters[e.Path]; filter == "lfs" {
			ids = append(ids, e.indexID)
		} else {
			key := "filter." + filter
			s.Entries[i].Unsure = r.config.get(key+".clean") != "" || r.config.get(key+".process") != ""
		}
	}
	pointers, err := r.smallBlobs(ctx, ids)
	for i, e := range s.Entries {
		if filters[e.Path] == "lfs" && holdsPointedContent(ctx, r.Abs(e.Path), pointers[e.indexID]) {
			s.Entries[i].Unstaged = '.'
			s.touched = append(s.touched, e)
		}
	}
	s.Entries = slices.DeleteFunc(s.Entries, func(e Entry) bool { return e.Staged == '.' && e.Unstaged == '.' })
	if err == nil {
		err = ctx.Err()
	}
	return err
}

func pathOf(e Entry) string { return e.Path }

// smallBlobs returns the content of those blobs that could be pointers, by id.
func (r *Repo) smallBlobs(ctx context.Context, ids []string) (map[string]string, error) {
	objects, err := r.objects(ctx, ids...)
	var small strings.Builder
	for _, o := range objects {
		if o.kind == "blob" && o.size <= maxPointer {
			small.WriteString(o.id + "\n")
		}
	}
	if small.Len() == 0 {
		return nil, err
	}
	rest, err := r.output(ctx, command{
		args: []string{"cat-file", "--batch=%(objectname) %(objectsize)"}, input: small.String(),
	})
	blobs := map[string]string{}
	for rest != "" {
		header, content, _ := strings.Cut(rest, "\n")
		id, sizeText, _ := strings.Cut(header, " ")
		size, _ := strconv.Atoi(sizeText)
		blobs[id] = content[:min(size, len(content))]
		rest = content[min(size+1, len(content)):]
	}
	return blobs, err
}

// holdsPointedContent reports whether a file has the size and the hash that a Git LFS pointer gives.
func holdsPointedContent(ctx context.Context, path, pointer string) bool {
	var hash string
	var size int64
	if _, err := fmt.Sscanf(pointer, "version %s\noid sha256:%s\nsize %d\n", new(string), &hash, &size); err != nil {
		return false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Size != size {
		return false
	}
	version := fmt.Sprint(path, stat.Ino, stat.Mtim, stat.Ctim, hash)
	if knownContent.has(version) {
		return true
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil || fmt.Sprintf("%x", sum.Sum(nil)) != hash {
		return false
	}
	knownContent.add(version)
	return true
}

// knownContent saves hashing a large file at every status.
var knownContent versionSet

const maxKnown = 10_000

type versionSet struct {
	mu       sync.Mutex
	versions map[string]bool
}

func (s *versionSet) has(version string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.versions[version]
}

func (s *versionSet) add(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.versions == nil || len(s.versions) == maxKnown {
		s.versions = map[string]bool{}
	}
	s.versions[version] = true
}

// touchedOnly returns the Git LFS files that a diff of the working tree would show although they are unchanged.
// against is the commit that it compares with, or "" for the index.
func (r *Repo) touchedOnly(ctx context.Context, against string, within ...string) (map[string]bool, error) {
	if _, unused := os.Stat(r.Common + "/lfs"); unused != nil || len(r.config.subsections("filter")) == 0 {
		return nil, nil
	}
	status, err := r.Changes(ctx, false, within...)
	if err != nil {
		return nil, err
	}
	touched := slices.DeleteFunc(status.touched, func(e Entry) bool { return strings.Contains(e.Path, "\n") })
	var names []string
	for _, e := range touched {
		names = append(names, against+":"+e.Path)
	}
	old, err := r.objects(ctx, names...)
	same := map[string]bool{}
	for i, o := range old {
		same[touched[i].Path] = against == "" || o.id == touched[i].indexID
	}
	return same, err
}

// filtersOf returns the filter attribute of each entry, by its path.
func (r *Repo) filtersOf(ctx context.Context, entries []Entry) (map[string]string, error) {
	listing, err := r.output(ctx, command{
		args:  []string{"check-attr", "-z", "--stdin", "filter"},
		input: listOf(entries, pathOf),
	})
	if err != nil {
		return nil, err
	}
	filters := map[string]string{}
	for attribute := range slices.Chunk(fields(listing), 3) { // path, "filter", value
		if len(attribute) == 3 {
			filters[attribute[0]] = attribute[2]
		}
	}
	return filters, nil
}
