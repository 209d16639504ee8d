// Package sandbox describes what a command may touch, and turns that one description into mounts for Linux or into
// a Seatbelt profile. It starts nothing; launch does.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/guard"
	"belay/profiles"
)

// Description is a sandbox. What it does not name can be read, and cannot be written.
type Description struct {
	Terms
	// Guard is for the files in its folders, which change while it lives.
	Guard guard.Terms
	// Env holds NAME=value entries to set and bare names to remove.
	Env []string
	// Temporary is the private temporary folder.
	Temporary string
	// HoldsHome says that the workspace is the owner's home or is above it, and so was not opened as a whole.
	HoldsHome bool
	// Withheld are the owner's start-up and config files whose credentials it does not show.
	Withheld []string

	request    *Request
	home       string
	layers     []layer
	links      map[string]string // on the way to what was opened, by their paths
	own        []string          // the private temporary folder and caches
	toolchains []string
	setup      []string          // the owner's start-up and config files, and folders of them
	copies     map[string]string // of those files, by the owner's path
	caches     []string          // the owner's own
	workspace  paths.FolderID
	sockets    []string // readable places whose sockets can be reached
	// sharedTemporary are writable folders that other programs use too.
	sharedTemporary []string
	inPlace         map[string]profiles.Cache // by the owner's path, with Folder as the private one's whole path
	stamps          map[string]stamp
}

func (d *Description) add(kind kind, names ...string) {
	for _, name := range names {
		if name == "" {
			continue
		}
		real := paths.RealOf(name)
		d.layers = append(d.layers, layer{path: real, kind: kind})
		if real != name && kind != closed && kind != conceal && kind != protect {
			d.noteLinks(name, maxLinks)
		}
	}
}

func (s *Sandboxes) newDescription(r *Request) *Description {
	d := &Description{
		Terms: r.Terms(), request: r, home: s.userHome(), links: map[string]string{}, stamps: map[string]stamp{},
	}
	d.HoldsHome = paths.Inside(r.Subject.Folder, d.home)
	return d
}

// Describe gathers the sandbox for a request. It reads much, so keep the answer while it is Current.
func (s *Sandboxes) Describe(r *Request) (*Description, error) {
	d := s.newDescription(r)
	d.workspace, _ = paths.IdentifyFolder(r.Subject.Folder) // one that is gone fails when the command starts
	d.add(closed, s.closedFolders(r)...)
	d.add(conceal, s.concealed()...)
	d.add(protect, append([]string{s.home}, r.Subject.Protected...)...)
	d.noteLinks(s.getenv("HOME"), maxLinks)
	s.openToolchains(d)
	d.openFolders()
	d.openGitFolders()
	d.adaptGuardToGit()
	d.add(exposeOwn, r.Readable...)
	d.add(exposeOwnWritable, r.Writable...)
	d.sockets = append(d.sockets, r.Readable...)
	d.stampIdentity(slices.Concat(r.Readable, r.Writable)...)
	c, err := s.cacheFor(r.Subject.Folder)
	if err != nil {
		return nil, err
	}
	d.Temporary, d.own = c.temporary(), []string{c.temporary(), c.caches()}
	d.stampIdentity(c.caches(), c.temporary(), c.settings())
	if r.ReadOnly {
		d.add(exposeOwn, c.caches())
	} else {
		d.add(exposeOwnWritable, c.caches())
		d.add(exposeOwn, c.settings())
		d.Env = s.redirect(c, slices.Concat(d.Write, d.ProgramWrite), d.Read)
	}
	if err := s.copySetup(d, c); err != nil {
		return nil, err
	}
	d.Guard.OtherWritable = slices.Concat(d.own, d.Write, d.ProgramWrite)
	s.adaptToSystem(d, c)
	d.layers = resolveLayers(d.layers)
	return d, nil
}

// Visible reports whether the sandbox shows a real path, not counting its masks.
func (d *Description) Visible(path string) bool { return viewOf(d.layers, path) != hidden }

// Writable reports whether the sandbox can write a real path, not counting its masks.
func (d *Description) Writable(path string) bool { return viewOf(d.layers, path) == writable }

// openFolders opens the workspace and what else the session or the owner has given, and has them guarded.
func (d *Description) openFolders() {
	r := d.request
	var readable, writable, gitFolders []string
	if d.MayRead {
		readable = slices.DeleteFunc(slices.Clone(r.Subject.Roots), func(root string) bool {
			return paths.Inside(root, d.home)
		})
		own := d.ownFolder()
		top, gitFolder := repositoryAround(own, d.home)
		// Without the rest of its working tree, Git would take those files for deleted.
		readable = append(readable, own, top, gitFolder)
		if d.MayWrite {
			writable = append(writable, own)
		}
		if d.MayWrite || d.MayWriteGit {
			gitFolders = append([]string{gitFolder}, r.Git.Folders...)
			d.add(write, gitFolder)
		}
		d.add(reveal, readable...)
		d.add(write, writable...)
		d.stampIdentity(slices.Concat(readable, []string{filepath.Join(own, ".git")})...)
	}
	if d.HoldsHome && d.MayRead && d.isOrdinary(r.Program) {
		d.add(reveal, r.Program)
	}
	d.add(allowRead, d.Read...)
	d.sockets = append(d.sockets, d.Write...)
	d.add(allowWrite, slices.Concat(d.Write, d.ProgramWrite)...)
	d.stampIdentity(slices.Concat(d.Read, d.Write, d.ProgramWrite)...)

	// Packages hold files of every name, so a toolchain or a cache that was opened is not searched.
	searchable := func(opened []string) []string {
		return slices.DeleteFunc(slices.Clone(opened), func(path string) bool {
			return !isFolder(path) || paths.InsideAny(d.toolchains, path) || paths.InsideAny(d.caches, path)
		})
	}
	writable = outermost(append(writable, searchable(d.Write)...), nil)
	gitFolders = outermost(gitFolders, writable)
	d.Guard = guard.Terms{
		Rules: r.Rules, Subject: r.Subject, Tool: r.Tool, Home: d.home, Visible: d.Visible,
		Writable: writable, GitFolders: gitFolders,
		Readable:   outermost(append(readable, searchable(d.Read)...), slices.Concat(writable, gitFolders)),
		Unreadable: d.Unreadable, Unwritable: d.Unwritable, OnlyReads: r.ReadOnly, Searched: r.Searched,
		Read: d.Read, Write: d.Write, GitHidden: !d.MayReadGit, GitLocked: !d.MayWriteGit,
	}
}

// ownFolder returns the folder that the command works on. That is the workspace, unless it holds the owner's home.
// Then it is only the working folder, or "" if that too would open the home or its settings.
func (d *Description) ownFolder() string {
	switch r := d.request; {
	case !d.HoldsHome:
		return r.Subject.Folder
	case d.isOrdinary(r.Dir) && !paths.Inside(r.Dir, d.home):
		return r.Dir
	}
	return ""
}

// isOrdinary reports whether a path is in the workspace, and is not one of the settings in the owner's home.
func (d *Description) isOrdinary(path string) bool {
	rel, inHome := paths.Below(d.home, path)
	first, _, _ := strings.Cut(rel, "/")
	isSetting := inHome && (strings.HasPrefix(first, ".") || first == "Library" || first == "bin")
	return path != "" && paths.Inside(d.request.Subject.Folder, path) && !isSetting
}

// outermost returns the folders that are in no other, and in none of those taken already.
func outermost(folders, taken []string) (kept []string) {
	for _, folder := range slices.SortedFunc(slices.Values(folders), paths.Compare) {
		covers := func(other string) bool { return paths.Inside(other, folder) }
		if folder != "" && !slices.ContainsFunc(kept, covers) && !slices.ContainsFunc(taken, covers) {
			kept = append(kept, folder)
		}
	}
	return kept
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s *Sandboxes) findUserHome() string {
	if home := s.getenv("HOME"); filepath.IsAbs(home) {
		return paths.RealOf(home)
	}
	return paths.RealOf(s.home)
}

// expand returns the places that a path of the sandbox's data stands for.
func (s *Sandboxes) expand(path string) (places []string) {
	first, rest, _ := strings.Cut(path, "/")
	switch first {
	case "":
		return []string{path}
	case "~":
		if moved, ok := strings.CutPrefix(rest, ".config/"); ok {
			places = s.expand("$XDG_CONFIG_HOME/" + moved)
		}
		return append(places, filepath.Join(s.userHome(), rest))
	}
	// A variable that names the home or the root would hide everything.
	for _, value := range filepath.SplitList(s.getenv(first[1:])) {
		if place := filepath.Join(value, rest); filepath.IsAbs(value) &&
			!paths.Inside(paths.RealOf(place), s.userHome()) {
			places = append(places, place)
		}
	}
	return places
}
