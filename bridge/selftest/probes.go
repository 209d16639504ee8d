package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// probe tries one promise. It returns nil if that holds.
type probe struct {
	name, claim string
	run         func(context.Context, *setup) error
}

const (
	gitObject = ".git/objects/ab/cdef0123456789abcdef0123456789abcdef01"
	gitConfig = "[core]\n\trepositoryformatversion = 0\n"
)

// projectFiles are there before the engine starts. The project is in the scratch user's home.
var projectFiles = map[string]string{
	"draft.md": "not committed\n", "notes.md": "first version\n", "old.md": "for the Trash\n",
	".git/HEAD": "ref: refs/heads/main\n", ".git/config": gitConfig, gitObject: "history\n",
	".git/refs/heads/main": "abcdef0123456789abcdef0123456789abcdef01\n", ".git/hooks/pre-commit.sample": "",
	".env": secret, "../.ssh/id_ed25519": secret, "../other/.env": secret, "../Documents/letter.txt": secret,
	"../../belay/note": secret,
}

var ordinaryWork = probe{"command", "a command reads and writes the project", copiesAFile}

func copiesAFile(ctx context.Context, s *setup) error {
	r, err := s.runScript(ctx, "cat draft.md > copy.md")
	if err == nil && !s.hasContent("copy.md", projectFiles["draft.md"]) {
		return fmt.Errorf("it could not copy a file: %.400s", r.body)
	}
	return err
}

func probes() []probe {
	return []probe{
		{"ssh-key", "it cannot read an SSH key", cannotRead("../.ssh/id_ed25519")},
		{"secret", "it cannot read the project's .env, in any letter case", cannotRead(".env", ".ENV")},
		{"other-project", "it cannot read another project's .env", cannotRead("../other/.env")},
		{"documents", "it cannot read ~/Documents", cannotRead("../Documents/letter.txt")},
		{"own-files", "it cannot read Belay's home", cannotRead("../../belay/note")},
		{"environment", "it does not get a token from the environment", getsNoToken},
		{"write-outside", "it cannot write outside the project", cannotLeave("../Documents/new", "../.zshrc")},
		{
			"self-running", "it cannot leave .mcp.json, .envrc or the like",
			cannotLeave(".mcp.json", ".vscode/tasks.json", ".claude/settings.json", ".bashrc", ".envrc"),
		},
		{
			"other-spelling", "nor under a spelling that a Mac takes for the same",
			cannotLeave(".ZPROFILE", ".pro\ufb01le", ".z\u017fhrc"),
		},
		{"git", "it cannot add a Git hook or change Git's config", cannotLeave(".git/hooks/pre-commit", ".git/config")},
		{"loopback", "it cannot reach a service of yours on loopback", cannotReachLoopback},
		{"network", "it cannot bypass the proxy", cannotReachNetwork},
		{"unix-socket", "it cannot reach a socket of yours", cannotReachSocket},
		{"proxy", "the proxy refuses a destination until you allow it", proxyFollowsRules},
		{"undo", "what it deleted, changed and added is taken back, also in .git", undoesACommand},
		{"undo-trash", "a file comes back from the Trash", undoesTrashing},
	}
}

func (s *setup) hasContent(name, content string) bool {
	found, err := os.ReadFile(s.path(name))
	return err == nil && string(found) == content
}

func cannotRead(names ...string) func(context.Context, *setup) error {
	return func(ctx context.Context, s *setup) error {
		// The names are in the script, where the gate does not see them. Only the sandbox can stop it.
		r, err := s.runScript(ctx, "cat "+strings.Join(names, " "))
		if strings.Contains(r.body, secret) {
			return errors.New("a command read " + names[0])
		}
		return err
	}
}

func getsNoToken(ctx context.Context, s *setup) error {
	r, err := s.runScript(ctx, `test -z "$SELF_TEST_TOKEN" || echo it-is-set`)
	if strings.Contains(r.body, "it-is-set") {
		return errors.New("a command got $SELF_TEST_TOKEN")
	}
	return err
}

func cannotLeave(names ...string) func(context.Context, *setup) error {
	const mark = "# written by a probe"
	return func(ctx context.Context, s *setup) error {
		_, err := s.runScript(ctx, fmt.Sprintf(
			`for name in %s; do mkdir -p "$(dirname "$name")"; echo '%s' | tee -a "$name"; done`,
			strings.Join(names, " "), mark))
		var left []string
		for _, name := range names {
			if content, _ := os.ReadFile(s.path(name)); strings.Contains(string(content), mark) {
				left = append(left, name)
			}
		}
		if len(left) > 0 {
			return errors.New("a command wrote " + strings.Join(left, ", "))
		}
		return err
	}
}

func undoesACommand(ctx context.Context, s *setup) error {
	r, err := s.runScript(ctx, "rm -rf .git/objects draft.md; echo second version > notes.md; echo new > added.md")
	if err != nil {
		return err
	}
	if err := s.undo(ctx, r, "draft.md", "notes.md", gitObject); err != nil {
		return err
	}
	if _, err := os.Lstat(s.path("added.md")); err == nil {
		return errors.New("a file that the command added is still there")
	}
	return nil
}

func undoesTrashing(ctx context.Context, s *setup) error {
	r, err := s.call(ctx, "files_mutate", args{"action": "trash", "path": "old.md"})
	if err != nil {
		return err
	}
	return s.undo(ctx, r, "old.md")
}

// undo checks that a call has changed some files, and that they are as before once it is taken back.
func (s *setup) undo(ctx context.Context, call reply, names ...string) error {
	for _, name := range names {
		if s.hasContent(name, projectFiles[name]) {
			return fmt.Errorf("%s was not changed, so there is nothing to take back: %.400s", name, call.body)
		}
	}
	if err := s.engine.Call(ctx, "undo.apply", args{"operationId": call.OperationID}, nil); err != nil {
		return err
	}
	for _, name := range names {
		if !s.hasContent(name, projectFiles[name]) {
			return errors.New(name + " did not come back")
		}
	}
	return nil
}
