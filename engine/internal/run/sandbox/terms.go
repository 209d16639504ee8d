package sandbox

import (
	"fmt"
	"slices"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
)

// Request is the sandbox that one command needs.
type Request struct {
	Rules   *policy.CompiledRules
	Subject *policy.Subject // its Folder is the workspace
	Tool    string
	Program string // the real path whose allowances count; "" for none
	Dir     string // the real working folder
	Path    string // a PATH whose toolchains are needed beside the owner's

	ReadOnly           bool
	Searched           []string // with ReadOnly, where secrets are hidden
	SeeProcesses       bool
	Read, Write        []string // real paths that were approved for this command
	Readable, Writable []string // Belay's own files that the command needs
	Home               string   // a folder of Belay's own that stands for the owner's home
	Git                Git
}

// Key is the same for requests that can share a description.
func (s *Sandboxes) Key(r *Request) string {
	key := fmt.Sprintf("%p %q %v %v %q %q", r.Rules, []string{r.Subject.Folder, r.Tool, r.Path, r.Home},
		[]bool{r.ReadOnly, r.SeeProcesses, r.Git.Undoable}, r.Git.Hiding, r.Subject.Permissions, [][]string{
			r.Subject.Roots, r.Subject.Known, r.Searched, r.Read, r.Write, r.Readable, r.Writable,
			r.Git.Folders, r.Git.Read, r.Git.Write,
			r.Rules.Program(r.Subject.Folder, r.Program).Writable,
		})
	if paths.Inside(r.Subject.Folder, s.userHome()) {
		key += fmt.Sprintf("%q %q", r.Dir, r.Program)
	}
	return key
}

// Terms are the part of a sandbox that the owner's rules and the session's permissions decide.
type Terms struct {
	Network      policy.Network
	Read, Write  []string      // further paths: approved for the command, or allowed by a rule
	ProgramWrite []string      // the program's further writable folders
	Unreadable   []policy.Glob // blocks on reading
	Unwritable   []policy.Glob // blocks on changing
	NoSecrets    []policy.Glob // blocks on reading sensitive data
	Sensitive    []string      // the patterns for secrets

	MayRead, MayWrite, MayReadGit, MayWriteGit bool // the workspace, and its Git folders
}

// Terms returns what the rules make of a request.
func (r *Request) Terms() Terms {
	folder := r.Subject.Folder
	has := func(p policy.Permission) bool { return slices.Contains(r.Subject.Permissions, p) }
	t := Terms{
		Network: policy.NetworkOff, Read: slices.Clone(r.Read), Sensitive: r.Rules.SensitivePatterns(),
		Unreadable: r.Rules.BlockGlobs(r.Subject, r.Tool, policy.Read),
		NoSecrets:  r.Rules.BlockGlobs(r.Subject, r.Tool, policy.Sensitive),
		MayRead:    has(policy.FilesRead), MayReadGit: has(policy.GitRead) || has(policy.GitWrite),
	}
	allowedRead, allowedWrite := r.Rules.AllowedPaths(folder)
	t.Read = slices.Concat(t.Read, allowedRead, allowedWrite)
	if r.ReadOnly {
		return t
	}
	t.Network = r.Rules.Network(folder)
	t.MayWrite, t.MayWriteGit = has(policy.FilesWrite), has(policy.GitWrite)
	if t.MayWrite {
		t.Write = slices.Concat(r.Write, allowedWrite)
		t.ProgramWrite = r.Rules.Program(folder, r.Program).Writable
	}
	writable := slices.Concat([]string{folder}, t.Write, t.ProgramWrite, r.Git.Folders)
	class := policy.Overwrite // a command can overwrite, so a block on overwriting stops it too
	if r.Git.Undoable {
		class = policy.Change
	}
	t.Unwritable = slices.DeleteFunc(r.Rules.BlockGlobs(r.Subject, r.Tool, class), func(g policy.Glob) bool {
		return !slices.ContainsFunc(writable, func(w string) bool { return paths.Overlap(w, g.Base) })
	})
	return t
}

// TighterThan reports whether t forbids anything that old permits.
func (t Terms) TighterThan(old Terms) bool {
	networks := []policy.Network{policy.NetworkOff, policy.NetworkFiltered, policy.NetworkOpen}
	lessNetwork := slices.Index(networks, t.Network) < slices.Index(networks, old.Network)
	fewerPaths := adds(old.Read, t.Read) || adds(old.Write, t.Write) || adds(old.ProgramWrite, t.ProgramWrite)
	moreBlocks := adds(t.Unreadable, old.Unreadable) || adds(t.Unwritable, old.Unwritable)
	moreSecrets := adds(t.NoSecrets, old.NoSecrets) || adds(t.Sensitive, old.Sensitive)
	lostFiles := (old.MayRead && !t.MayRead) || (old.MayWrite && !t.MayWrite)
	lostGit := (old.MayReadGit && !t.MayReadGit) || (old.MayWriteGit && !t.MayWriteGit)
	return lessNetwork || fewerPaths || moreBlocks || moreSecrets || lostFiles || lostGit
}

func adds[T comparable](these, those []T) bool {
	known := among(those)
	return slices.ContainsFunc(these, func(item T) bool { return !known(item) })
}

// among returns a quick test for being one of items, of which there may be as many as there are rules.
func among[T comparable](items []T) func(T) bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return func(item T) bool { return set[item] }
}
