package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/project/files"
)

// maxNewFile is the largest untracked file whose lines are shown.
const maxNewFile = 256 << 10

// Untracked returns the untracked files below a path as a patch of at most limit bytes that adds them.
// Nothing is hidden in it.
func (r *Repo) Untracked(ctx context.Context, within string, limit int) (Patch, error) {
	listing, err := r.read(ctx,
		append([]string{"ls-files", "-z", "--others", "--exclude-standard"}, r.pathspecs(within)...)...)
	if err != nil {
		return Patch{}, err
	}
	root, err := os.OpenRoot(r.Workspace)
	if err != nil {
		return Patch{}, err
	}
	defer func() { _ = root.Close() }()
	out := &limitedText{limit: limit}
	var patch Patch
	for _, listed := range fields(listing) {
		name, inside := paths.Below(r.Workspace, r.Abs(listed))
		if !inside {
			continue
		}
		shown := files.Quoted(name)
		if _, err := fmt.Fprintf(out, "diff --git a/%s b/%s\n%s", shown, shown, addition(root, name)); err != nil {
			break
		}
		patch.Files++
	}
	patch.Text = out.text.String()
	patch.Cut = out.full
	return patch, nil
}

// addition returns the hunk that adds a file, or a line that says why there is none.
func addition(root *os.Root, name string) string {
	switch info, err := root.Lstat(name); {
	case err != nil:
		return "Cannot be read\n"
	case info.IsDir():
		return "A repository of its own\n"
	case !info.Mode().IsRegular():
		target, _ := root.Readlink(name)
		return "A link to " + files.Quoted(target) + "\n"
	case info.Size() > maxNewFile:
		return fmt.Sprintf("Too large to show (%d KiB)\n", info.Size()>>10)
	}
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "Cannot be read\n"
	}
	defer func() { _ = file.Close() }()
	switch content, err := io.ReadAll(io.LimitReader(file, maxNewFile)); {
	case err != nil:
		return "Cannot be read\n"
	case len(content) == 0:
		return "Empty file\n"
	case bytes.IndexByte(content, 0) >= 0:
		return "Binary file\n"
	default:
		lines := strings.Split(strings.TrimSuffix(string(content), "\n"), "\n")
		return fmt.Sprintf("@@ -0,0 +1,%d @@\n+%s\n", len(lines), strings.Join(lines, "\n+"))
	}
}
