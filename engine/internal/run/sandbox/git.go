package sandbox

import (
	"slices"

	"belay/engine/internal/run/guard"
)

// Git is what Git gets beyond a command's sandbox, when Belay itself runs it. No link in these paths is followed, since
// a command can make one at any time.
type Git struct {
	// Folders are real folders to open. Unless the sandbox only reads, they are writable, but for config and hooks.
	Folders []string
	// Read and Write are files in the open folders that the gate has let through. They are not guarded as secrets, or
	// as files that run by themselves.
	Read, Write []string
	Hiding      Hiding
	// Undoable says that no program but Git runs, so that a block on overwriting does not apply.
	Undoable bool
}

// Hiding says which files of the open folders are hidden from a sandbox that only reads.
type Hiding int

// The ways to hide.
const (
	HideSearched    Hiding = iota // blocked files, and every secret in Request.Searched
	HideAsForBuilds               // blocked files, and the secrets that Git does not track
	HideNothing                   // for a Git that starts no program, and whose output Belay filters
)

// openGitFolders adds the layers for Git.Folders.
func (d *Description) openGitFolders() {
	r := d.request
	if !d.MayRead {
		return
	}
	kind := reveal
	if d.MayWrite || d.MayWriteGit {
		kind = write
	}
	for _, folder := range r.Git.Folders {
		d.layers = append(d.layers, layer{path: folder, kind: kind})
	}
	d.stampIdentity(r.Git.Folders...)
}

// adaptGuardToGit takes from the guard's terms what does not apply to Git.
func (d *Description) adaptGuardToGit() {
	git := d.request.Git
	d.Guard.Read = slices.Concat(d.Guard.Read, git.Read)
	d.Guard.Write = slices.Concat(d.Guard.Write, git.Write)
	switch {
	case !d.request.ReadOnly:
	case git.Hiding == HideAsForBuilds:
		d.Guard.OnlyReads = false
	case git.Hiding == HideNothing:
		d.Unreadable = nil
		d.Guard = guard.Terms{Rules: d.Guard.Rules, Subject: d.Guard.Subject, Visible: d.Visible}
	}
}

// OpensFolder reports whether a sandbox opens the request's working folder. It does not open the owner's home or the
// settings in it, even if the workspace holds them.
func (s *Sandboxes) OpensFolder(r *Request) bool {
	d := s.newDescription(r)
	return d.ownFolder() != ""
}
