// Package git declares the Git tools.
package git

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/worktree"
	"belay/engine/internal/control/area"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/files"
	"belay/engine/internal/project/git"
	"belay/engine/internal/tool"
)

// maxReaders bounds the memory that listings and Git itself take. Further reading calls wait their turn.
const maxReaders = 4

type tools struct {
	*area.Parts
	opener    git.Opener
	repoLocks sync.Map // a channel for each Git folder that has been changed

	readers   chan struct{} // a place for each reading call under way
	snapshots snapshots
	staged    stagedSecrets
}

// New returns the Git area.
func New(p *area.Parts) (area.Area, error) {
	t := &tools{
		Parts: p, opener: git.Opener{Launcher: p.Launcher, DB: p.DB, Home: p.Home},
		readers: make(chan struct{}, maxReaders),
	}
	p.Launcher.OnNewRepository(git.AgentAddresses{DB: p.DB}.AddRepository)
	reading := func(name, description string) tool.Spec {
		return tool.Spec{
			Name: name, Description: description, Permission: policy.GitRead, ReadOnly: true,
			Classes: []policy.Class{policy.Read, policy.Sensitive},
		}
	}
	return area.Area{
		Name: "Git",
		Tools: []*tool.Tool{
			tool.New(reading("git_status",
				"Branch and changed paths, as in git status --short. A path may pick a nested repository."), t.status),
			tool.New(reading("git_diff",
				"Patch of unstaged changes, or staged ones. Hidden files are left out and counted."), t.diff),
			tool.New(reading("git_history", "Commits, newest first."), t.history),
			tool.New(reading("git_commit", "Show one commit's message and patch. To make a commit, use git_mutate."),
				t.show),
			tool.New(reading("git_remotes", "Remotes, without credentials, and branches."), t.remotes),
			tool.New(reading("git_open", "Show the owner a diff or a commit in a panel."), t.openPanel),
			tool.New(tool.Spec{
				Name: "git_mutate", Permission: policy.GitWrite, Classes: policy.Classes,
				Description: "Change the repository, with its hooks and signing. " +
					"pull only fast-forwards; push never forces; " +
					"discard drops unstaged changes and can be undone.",
			}, t.mutate),
		},
		Methods: t.methods(),
	}, os.RemoveAll(t.opener.Scratch())
}

// open opens the repository that holds a path in a granted folder. call is nil for the owner.
func (t *tools) open(ctx context.Context, call *tool.Call, at paths.Path) (*git.Repo, error) {
	if at.Root == "" {
		return nil, fault.PathDenied.Errorf("%s is outside the granted workspaces", at.Written)
	}
	forOwner := call == nil
	if forOwner {
		call = &tool.Call{
			Workspace: tool.Workspace{Path: at.Root},
			Rules:     t.Rules.Current(),
			Subject:   &policy.Subject{Roots: []string{at.Root}, Disk: worktree.Disk{}},
		}
	}
	options, err := t.opener.Options(call, at.Root)
	if err != nil {
		return nil, err
	}
	if forOwner {
		options.Hides, options.Launcher = nil, nil
	}
	return git.Open(ctx, options, at.Real)
}

// shown returns a path as Git lists it in the form that the caller can pass back, quoted if it is odd.
func shown(call *tool.Call, repo *git.Repo, listed string) string {
	name := call.Name(repo.Abs(listed))
	if strings.HasSuffix(listed, "/") {
		name += "/"
	}
	if strings.TrimSpace(name) != name || strings.Contains(name, " -> ") {
		return strconv.Quote(name)
	}
	return files.Quoted(name)
}

func countedFiles(n int) string {
	if n == 1 {
		return "1 file"
	}
	return fmt.Sprintf("%d files", n)
}

// addIfSet adds a field unless it has nothing to say.
func addIfSet[T comparable](fields tool.Fields, name string, value T) {
	var zero T
	if value != zero {
		fields[name] = value
	}
}
