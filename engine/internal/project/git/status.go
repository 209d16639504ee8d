package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/project/files"
)

// Status is the state of a working tree.
type Status struct {
	Branch        string // "" if HEAD is detached
	Head          string // "" on a branch with no commit yet
	Upstream      string
	Ahead, Behind int
	Entries       []Entry

	touched []Entry // Git LFS files whose time has changed, but not their content
}

// Entry is one path that differs between HEAD, the index and the working tree.
type Entry struct {
	Path string // from the working tree's root; an untracked folder's ends in a slash
	From string // the old path of a rename or copy
	// Staged and Unstaged are Git's letters for the two differences; '.' is none, and '?' untracked.
	Staged, Unstaged byte
	Conflict         bool
	Submodule        bool
	// Unsure says that the file has a filter, which reading does not run. It may only have been touched.
	Unsure bool

	headMode, headID, indexMode, indexID, diskMode string
}

// Names returns the entry's paths.
func (e Entry) Names() []string {
	if e.From != "" {
		return []string{e.From, e.Path}
	}
	return []string{e.Path}
}

// IndexID returns the id of the content that the index has.
func (e Entry) IndexID() string { return e.indexID }

// Untracked reports whether the path is unknown to Git.
func (e Entry) Untracked() bool { return e.Unstaged == '?' }

// Status returns the state of the working tree below a path. Hidden entries are in it.
func (r *Repo) Status(ctx context.Context, within string) (Status, error) {
	status, err := r.status(ctx,
		append([]string{"--untracked-files=normal", "--ahead-behind"}, r.pathspecs(within)...)...)
	if err != nil {
		return status, err
	}
	dirty, err := r.DirtySubmodules(ctx, within)
	for _, name := range dirty {
		switch at := slices.IndexFunc(status.Entries, func(e Entry) bool { return e.Path == name }); {
		case at < 0:
			status.Entries = append(status.Entries, Entry{Path: name, Staged: '.', Unstaged: 'm', Submodule: true})
		case status.Entries[at].Unstaged == '.':
			status.Entries[at].Unstaged = 'm'
		}
	}
	return status, err
}

func (r *Repo) status(ctx context.Context, args ...string) (Status, error) {
	args = append([]string{"status", "--porcelain=v2", "-z", "--branch", "--ignore-submodules=dirty"}, args...)
	listing, err := r.output(ctx, command{args: args, sees: everything})
	if err != nil {
		return Status{}, err
	}
	status := parseStatus(listing)
	if r.confined && r.blocksReading() {
		listing, err = r.output(ctx, command{args: args, sees: allButBlocked})
		if err != nil {
			return Status{}, err
		}
		status = r.confirmedBy(status, parseStatus(listing))
	}
	err = r.checkFiltered(ctx, &status)
	return status, err
}

// confirmedBy drops the names that Git knew only because it saw blocked files. A command can link the index or the
// objects of a blocked repository into this one. Only whole can tell whether a blocked file itself has changed.
func (r *Repo) confirmedBy(whole, withBlocks Status) Status {
	listed := map[[2]string]bool{}
	for _, e := range withBlocks.Entries {
		listed[[2]string{e.From, e.Path}] = true
	}
	confirmed := withBlocks
	confirmed.Entries = slices.DeleteFunc(whole.Entries, func(e Entry) bool {
		return !listed[[2]string{e.From, e.Path}] && !slices.ContainsFunc(e.Names(), r.mayBeBlocked)
	})
	return confirmed
}

func parseStatus(listing string) (s Status) {
	for items := fields(listing); len(items) > 0; items = items[1:] {
		kind, rest, _ := strings.Cut(items[0], " ")
		switch kind {
		case "#":
			s.readHeader(rest)
		case "?":
			s.Entries = append(s.Entries, Entry{Path: rest, Staged: '?', Unstaged: '?'})
		case "1", "2", "u": // these have 8, 9 and 10 columns, of which the path is the last
			count := 8 + strings.Index("12u", kind)
			columns := strings.SplitN(rest, " ", count)
			if len(columns) < count || len(columns[0]) != 2 {
				continue
			}
			entry := Entry{
				Path: columns[count-1], Staged: columns[0][0], Unstaged: columns[0][1], Conflict: kind == "u",
				Submodule: strings.HasPrefix(columns[1], "S"),
				headMode:  columns[2], indexMode: columns[3], diskMode: columns[4],
				headID: columns[5], indexID: columns[6],
			}
			if kind == "2" && len(items) > 1 {
				items = items[1:]
				entry.From = items[0]
			}
			s.Entries = append(s.Entries, entry)
		}
	}
	return s
}

func (s *Status) readHeader(header string) {
	switch name, value, _ := strings.Cut(header, " "); {
	case name == "branch.oid" && value != "(initial)":
		s.Head = value
	case name == "branch.head" && value != "(detached)":
		s.Branch = value
	case name == "branch.upstream":
		s.Upstream = value
	case name == "branch.ab":
		_, _ = fmt.Sscanf(value, "+%d -%d", &s.Ahead, &s.Behind) // "+? -?" when Git was not asked to count
	}
}

// InProgress names the merge, rebase or the like that has stopped for the user, or returns "".
func (r *Repo) InProgress() string {
	for _, sign := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"BISECT_LOG", "bisect"},
	} {
		if files.Exists(filepath.Join(r.Dir, sign[0])) {
			return sign[1]
		}
	}
	return ""
}
