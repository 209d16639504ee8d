package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/paths"
)

// takeOnlyOperands are programs without subcommands. Their arguments say what they work on, not what they do.
const takeOnlyOperands = "pwd ls cat head tail wc grep egrep fgrep rg find sort cut tr diff cmp file stat du df tree " +
	"which echo printf true false test [ sleep basename dirname realpath jq mkdir touch " +
	"pytest mypy pyright tsc jest vitest mocha eslint prettier gofmt"

// runners are followed by the name of the program, module or script that does the work.
var runners = map[string]string{
	"npx": "", "bunx": "", "uvx": "",
	"python": "-m", "pypy": "-m",
	"npm": "run run-script exec", "pnpm": "run exec dlx", "yarn": "run exec dlx", "bun": "run x", "deno": "run task",
	"uv": "run", "poetry": "run", "pipenv": "run", "pdm": "run", "hatch": "run", "bundle": "exec", "go": "run tool",
}

// verbGroups are subcommands that have subcommands of their own.
var verbGroups = map[string]string{
	"git": "stash remote worktree submodule reflog bisect notes lfs", "go": "mod work", "uv": "pip tool python",
	"npm": "cache config", "docker": "compose container image volume network system",
}

// innerCommand returns what a runner such as `uv run` or `python -m` would run, or nil.
func innerCommand(argv []string) []string {
	verbs, isRunner := runners[strings.TrimRight(filepath.Base(argv[0]), "0123456789.")]
	switch {
	case isRunner && verbs == "":
		return argv[1:]
	case isRunner && len(argv) > 1 && hasWord(verbs, argv[1]):
		return argv[2:]
	}
	return nil
}

// grantPrefixLength returns how many of a command's first words say what it does, so that a session grant can
// leave the rest open. With 0 only the exact command can be granted.
func grantPrefixLength(argv []string) int {
	if len(argv) == 0 || strings.HasPrefix(argv[0], "-") {
		return 0
	}
	if inner := innerCommand(argv); inner != nil {
		width := grantPrefixLength(inner)
		if width == 0 && namesScript(inner) {
			width = 1
		}
		if width == 0 {
			return 0
		}
		return len(argv) - len(inner) + width
	}
	program := filepath.Base(argv[0])
	switch {
	case hasWord(takeOnlyOperands, program):
		return 1
	case hasWord("mv cp ln install tee sed awk gawk perl uniq", program):
		return 0 // a further argument is a file to write over, or more of the script
	case !isWord(argv, 1):
		return 0 // after an option, anything could follow
	case program == "git" && hasWord("checkout config", argv[1]):
		return 0 // a branch cannot be told from a file to discard, nor reading a setting from writing it
	case !hasWord(verbGroups[program], argv[1]):
		return 2
	case isWord(argv, 2):
		return 3
	}
	return 0
}

// namesScript reports whether a runner's command is a name that nothing but options follows, as in `npm run
// test -- --watch`. The name must not be that of a program that can be told to do anything.
func namesScript(inner []string) bool {
	const general = "sh bash zsh env xargs node python perl ruby git make npm pnpm yarn pip uv go docker " +
		"mv cp ln install tee sed awk gawk uniq"
	return isWord(inner, 0) && !isWord(inner, 1) && innerCommand(inner) == nil &&
		!hasWord(general, strings.TrimRight(filepath.Base(inner[0]), "0123456789."))
}

// isWord reports whether there is an argument at an index, and it is not an option.
func isWord(argv []string, at int) bool { return at < len(argv) && !strings.HasPrefix(argv[at], "-") }

// commandGrant returns the grant that a card offers for a command.
func commandGrant(folder string, class Class, c *Command) SessionGrant {
	width := grantPrefixLength(c.Argv)
	if width == 0 || c.External || Destructive(c.Argv) != "" {
		return SessionGrant{Folder: folder, Class: class, Prefix: c.Argv, Exact: true, Dir: c.Dir}
	}
	return SessionGrant{Folder: folder, Class: class, Prefix: c.Argv[:width]}
}

// coversCommand reports whether a grant lets a command run. Only one for the exact command covers a destructive form.
func (g *SessionGrant) coversCommand(c *Command) bool {
	if len(g.Prefix) == 0 || c.Opaque || !paths.Inside(g.Folder, c.Dir) {
		return false
	}
	if g.Exact {
		return c.Dir == g.Dir && slices.Equal(c.Argv, g.Prefix)
	}
	return len(c.Argv) >= len(g.Prefix) && slices.Equal(c.Argv[:len(g.Prefix)], g.Prefix) && Destructive(c.Argv) == ""
}
