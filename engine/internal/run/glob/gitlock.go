package glob

import (
	"regexp"
	"strings"
	"sync"
)

// GitLocks is a regular expression for the paths of Git's own lock files. A block on **/*.lock is meant for a package
// manager's files, and would stop all of Git if it held for these.
const GitLocks = `/[.]git/([^/]*|(refs|logs|objects|modules|worktrees|reftable|info|sequencer|rebase-[a-z]+)/.*)` +
	`[.]lock$`

var gitLocks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(GitLocks) })

// IsGitLock reports whether a path matches GitLocks.
func IsGitLock(path string) bool {
	return strings.HasSuffix(path, ".lock") && gitLocks().MatchString(path)
}
