package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/project/files"
)

// pointer is what Git holds for a file under Git LFS.
type pointer struct {
	path, text string
	stored     string // the content's name in a folder of Git LFS
}

// downloadLFS gets the content that Git LFS lacks for these paths of a commit, or of the index if commit is "".
// In the sandbox it has no credentials. If this fails it still tries there, and Git then says what is missing.
func (w *Writer) downloadLFS(ctx context.Context, commit string, listed []string) {
	r := w.repo
	smudges := slices.ContainsFunc(r.config, func(s setting) bool {
		return isLFS(s) && !strings.HasSuffix(s.key, ".clean") && !strings.Contains(s.value, "--skip")
	})
	if !r.confined || !smudges || slices.Contains(r.Env, "GIT_LFS_SKIP_SMUDGE=1") {
		return
	}
	store := filepath.Join(cmp.Or(r.config.get("lfs.storage"), "lfs"), "objects")
	missing := slices.DeleteFunc(r.pointers(ctx, commit, listed), func(p pointer) bool {
		return files.Exists(filepath.Join(resolve(r.Common, store), p.stored))
	})
	if len(missing) == 0 {
		return
	}
	route := w.uses.Route
	if route == nil {
		branch, _, _ := r.Head(ctx) // without one, the remote is origin
		route, _ = r.Route(ctx, "", branch, false)
		if route == nil || !w.uses.MayDownload(route) {
			return
		}
	}
	download := w.downloadFromServer
	if route.Folder != "" {
		download = w.downloadFromFolder
	}
	if err := download(ctx, route, missing, store); err != nil {
		_, _ = fmt.Fprintf(&w.printed, "Not every Git LFS file could be downloaded from %s.\n", route.Remote)
	}
}

// pointers returns those of the listed paths that are under Git LFS.
func (r *Repo) pointers(ctx context.Context, commit string, listed []string) (found []pointer) {
	listed = slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return strings.Contains(name, "\n") })
	for some := range slices.Chunk(listed, maxOutput/maxPointer/2) {
		var names, ids []string
		for _, name := range some {
			names = append(names, cmp.Or(commit, ":0")+":"+name)
		}
		objects, _ := r.objects(ctx, names...) // the checkout itself reports what cannot be read
		for _, o := range objects {
			if o.kind == "blob" && o.size <= maxPointer {
				ids = append(ids, o.id)
			}
		}
		texts, _ := r.smallBlobs(ctx, ids)
		for i, o := range objects {
			_, rest, _ := strings.Cut(texts[o.id], "\noid sha256:")
			hash, _, _ := strings.Cut(rest, "\n")
			if len(hash) == 64 && strings.Trim(hash, "0123456789abcdef") == "" {
				found = append(found, pointer{some[i], texts[o.id], filepath.Join(hash[:2], hash[2:4], hash)})
			}
		}
	}
	return found
}

// downloadFromServer has Git LFS fetch a private commit that holds only the pointers. So it never reads the project's
// .lfsconfig, in which an agent could name any server.
func (w *Writer) downloadFromServer(ctx context.Context, route *Route, missing []pointer, store string) error {
	t, err := w.newTransfer(route)
	if err != nil {
		return err
	}
	defer t.close()
	t.dir = t.private.Top
	var commit strings.Builder
	commit.WriteString("commit refs/heads/wanted\ncommitter Belay <> 0 +0000\ndata 0\n")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, p := range missing {
		fmt.Fprintf(&commit, "M 100644 inline \"%s\"\ndata %d\n%s\n", escape.Replace(p.path), len(p.text), p.text)
	}
	if err := t.run(ctx, commit.String(), "fast-import", "--quiet"); err != nil {
		return err
	}
	err = t.run(ctx, "", "lfs", "fetch", route.Remote, "refs/heads/wanted")
	downloaded := t.private.Abs("lfs/objects")
	if _, none := os.Stat(downloaded); errors.Is(none, fs.ErrNotExist) {
		return err
	}
	return errors.Join(err, w.repo.takeObjects(downloaded, store))
}

func (w *Writer) downloadFromFolder(_ context.Context, route *Route, missing []pointer, store string) error {
	to, err := w.repo.writableObjectFolder(store)
	if err != nil {
		return err
	}
	for _, p := range missing {
		err = errors.Join(err, copyFile(filepath.Join(route.Folder, "lfs", "objects", p.stored), to, p.stored))
	}
	return err
}
