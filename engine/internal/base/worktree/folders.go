package worktree

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"belay/engine/internal/base/paths"
)

// GitFolder returns Git's own folder for the working tree that holds a folder, or "" if there is none.
func GitFolder(folder string) string {
	top, found := repositoryTop(folder)
	if !found {
		return ""
	}
	own, _ := gitFolders(top)
	return filepath.Clean(own)
}

// IgnoredFolders tells which folders Git ignores whole. It reads each index once, so use one for one walk.
type IgnoredFolders struct {
	tracked map[string]map[string]bool // for each working tree, the folders with a tracked file
}

// Has reports whether an ignore rule names the folder at an absolute path, and Git tracks nothing in it.
func (f *IgnoredFolders) Has(folder string) bool {
	// A rule on the folder and a rule on all of its content, as in .venv/.gitignore, both match any name in it.
	if !matchesIgnoreRule(filepath.Join(folder, "any name")) {
		return false
	}
	top, found := repositoryTop(filepath.Dir(folder))
	if !found {
		return true
	}
	if f.tracked[top] == nil {
		if f.tracked == nil {
			f.tracked = map[string]map[string]bool{}
		}
		f.tracked[top] = trackedFolders(top)
	}
	name, _ := paths.Below(top, folder)
	return !f.tracked[top][norm.NFC.String(name)]
}

func trackedFolders(top string) map[string]bool {
	own, shared := gitFolders(top)
	idBytes := sha1.Size
	if usesSHA256().MatchString(smallText(filepath.Join(shared, "config"))) {
		idBytes = sha256.Size
	}
	folders := map[string]bool{}
	read := func(name string) (base string) {
		file, _, err := paths.OpenRegularNoFollow(filepath.Join(own, name))
		if err != nil {
			return ""
		}
		defer func() { _ = file.Close() }()
		r := bufio.NewReaderSize(file, 64<<10)
		readEntries(r, idBytes, func(name, _ []byte) {
			for dir := strings.TrimSuffix(norm.NFC.String(string(name)), "/"); dir != "." && !folders[dir]; {
				folders[dir], dir = true, path.Dir(dir)
			}
		})
		return readSplitBase(r, idBytes)
	}
	if base := read("index"); base != "" {
		read("sharedindex." + base)
	}
	return folders
}

// StagedDigest returns a digest of what an index file stages, which leaves out the files' times and inodes.
func StagedDigest(index []byte) (digest [sha256.Size]byte, known bool) {
	for _, idBytes := range []int{sha1.Size, sha256.Size} {
		sum, fits := sha256.New(), true
		whole := readEntries(bufio.NewReader(bytes.NewReader(index)), idBytes, func(name, fixed []byte) {
			const modeAt, lengthBits = 24, 0xfff
			flags := fixed[statBytes+idBytes:]
			fits = fits && (int(flags[0])<<8|int(flags[1]))&lengthBits == min(len(name), lengthBits)
			sum.Write(fixed[modeAt : modeAt+4])
			sum.Write(fixed[statBytes:])
			sum.Write(name)
		})
		if whole && fits {
			return [sha256.Size]byte(sum.Sum(nil)), true
		}
	}
	return digest, false
}
