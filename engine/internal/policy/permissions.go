package policy

import (
	"path/filepath"
	"slices"
)

// Title completes "The session may …".
func (p Permission) Title() string {
	return map[Permission]string{
		Workspace: "arrange workspaces", FilesRead: "read files", FilesWrite: "change files",
		Exec: "run commands", Terminal: "use terminals",
		GitRead: "read Git history", GitWrite: "stage, commit and switch", GitNetwork: "fetch, pull and push",
		Browser: "use the browser", BrowserTransfer: "download and upload",
		Android: "use Android devices", AndroidManage: "manage Android SDKs and emulators",
		Chat: "read conversations", ChatSend: "send chat messages", Settings: "use the preferences",
	}[p]
}

// SandboxPermissions decide what the sandbox lets a session's programs do in the workspace.
var SandboxPermissions = []Permission{FilesRead, FilesWrite, GitRead, GitWrite}

// StartsPrograms reports whether a tool runs the programs that an agent names.
func (t Tool) StartsPrograms() bool { return t.Permission == Exec || t.Permission == Terminal }

// Git's subcommands that are sure to write to the repository, and those that write to the files too.
const (
	gitWritesIndex = "add commit"
	gitWritesFiles = "am checkout cherry-pick merge mv pull rebase reset restore revert rm switch"
)

// permissions returns what a call needs beside its tool's own permission. A program has no more than its
// session. The sandbox enforces that, and what is clear from the plan is refused here, where the agent can
// be told what it lacks.
func (e *Effect) permissions(s *Subject, t Tool) []Permission {
	if !t.StartsPrograms() || len(e.Commands)+len(e.Paths) == 0 {
		return e.Permissions
	}
	needed := append(slices.Clone(e.Permissions), FilesRead)
	if slices.ContainsFunc(e.Paths, func(a Access) bool { return Change.AlsoBlocks(a.Class) }) {
		needed = append(needed, FilesWrite)
	}
	for _, c := range e.Commands {
		needed = append(needed, gitPermissions(c)...)
	}
	if e.Unisolated {
		for _, permission := range SandboxPermissions {
			if slices.Contains(s.Level.Permissions(), permission) {
				needed = append(needed, permission) // nothing would hold it back
			}
		}
	}
	return needed
}

func gitPermissions(c Command) []Permission {
	if len(c.Argv) == 0 || filepath.Base(c.Argv[0]) != "git" {
		return nil
	}
	needed := []Permission{GitRead}
	switch verb, _ := gitVerb(c.Argv[1:]); {
	case hasWord(gitWritesIndex, verb):
		needed = append(needed, GitWrite)
	case hasWord(gitWritesFiles, verb):
		needed = append(needed, GitWrite, FilesWrite)
	}
	if c.External {
		needed = append(needed, GitNetwork)
	}
	return needed
}
