package worktree

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/gitconfig"
	"belay/engine/internal/base/paths"
)

// maxConfigs bounds the files that one repository's config includes.
const maxConfigs = 20

// RunByGit reports whether a path is one of GitPrograms for the working tree that holds it, or is in one.
func (Disk) RunByGit(path string) bool {
	top, found := repositoryTop(path)
	return found && slices.ContainsFunc(GitPrograms(top), func(program string) bool {
		return paths.Inside(paths.Fold(paths.RealOf(program)), paths.Fold(path))
	})
}

// GitPrograms returns what Git runs or takes settings from in a working tree, other than by the usual names: the folder
// in core.hooksPath, the script in core.fsmonitor, included configs, and the hooks that are links. The paths need not
// exist, and their links are not resolved.
func GitPrograms(top string) (programs []string) {
	own, shared := gitFolders(top)
	hookFolders := []string{filepath.Join(shared, "hooks")}
	configs := []string{filepath.Join(shared, "config"), filepath.Join(own, "config.worktree")}
	for i := 0; i < min(len(configs), maxConfigs); i++ {
		for _, s := range gitconfig.Readable(smallText(configs[i])) {
			switch kind := s.Kind(); {
			case s.Value == "" || strings.HasPrefix(s.Value, "~"):
			case kind == "core.hookspath":
				hookFolders = append(hookFolders, relativeTo(top, s.Value))
				programs = append(programs, relativeTo(top, s.Value))
			case kind == "core.fsmonitor" && strings.Contains(s.Value, "/"):
				programs = append(programs, relativeTo(top, s.Value))
			case kind == "include.path", kind == "includeif.*.path":
				included := relativeTo(filepath.Dir(configs[i]), s.Value)
				programs, configs = append(programs, included), append(configs, paths.RealOf(included))
			}
		}
	}
	for _, folder := range hookFolders {
		programs = append(programs, LinksToFiles(folder)...)
	}
	// With core.hooksPath set to ".", the whole project would count as a hook.
	return slices.DeleteFunc(programs, func(program string) bool { return paths.Inside(paths.RealOf(program), top) })
}

// LinksToFiles returns the symbolic links in a folder that do not lead to a folder.
func LinksToFiles(folder string) (links []string) {
	entries, _ := os.ReadDir(folder) // it need not be there
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		link := filepath.Join(folder, entry.Name())
		if info, err := os.Stat(link); err != nil || !info.IsDir() {
			links = append(links, link)
		}
	}
	return links
}
