package paths

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
)

// expand reads the start of a path as a shell or a browser would: ~ and $HOME are the home folder, and a file: URL
// is its path. If base does hold something of that name, the path means that.
func expand(base, written string) (string, error) {
	first, rest, hasMore := strings.Cut(written, "/")
	isHome := slices.Contains([]string{"~", "$HOME", "${HOME}"}, first)
	isOthersHome := !isHome && hasMore && strings.HasPrefix(first, "~")
	if !isHome && !isOthersHome && first != "file:" {
		return written, nil
	}
	if _, err := os.Lstat(filepath.Join(base, first)); err == nil {
		return written, nil
	}
	if home := os.Getenv("HOME"); isHome && filepath.IsAbs(home) {
		return filepath.Join(home, rest), nil
	}
	if link, err := url.Parse(written); err == nil && link.Scheme == "file" && link.Host == "" {
		return link.Path, nil
	}
	return "", fault.InvalidArgument.Errorf(
		"the path starts with %s, which is not understood; give the full path, or ./%s for exactly that name",
		first, first)
}
