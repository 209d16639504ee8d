package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/project/files"
	"belay/engine/internal/run/launch"
)

// transfer is one exchange with a remote. It needs the owner's credentials, so Git runs outside the sandbox. Git works
// there on a private repository with a copy of the config and the refs, and opens no path that a command can change.
type transfer struct {
	*Writer
	private *Repo
	route   *Route
	env     []string
	dir     string // Git's working folder

	refs        []Ref  // as they were copied
	shallow     []byte // the same
	sharedFiles []*os.File
}

// Fetch fetches from a remote: what its config says, or else one ref, whose commit it then returns.
func (w *Writer) Fetch(ctx context.Context, route *Route, ref string) (commit string, err error) {
	args := []string{"fetch", "--no-recurse-submodules", "--", route.Remote}
	if ref != "" {
		if err := w.repo.checkName(ctx, ref); err != nil {
			return "", err
		}
		args = append(args, ref)
	}
	t, err := w.newTransfer(route)
	if err != nil {
		return "", err
	}
	defer t.close()
	if err := t.copyIn(ctx); err != nil {
		return "", err
	}
	err = t.run(ctx, "", args...)
	if err == nil && ref != "" {
		commit, err = t.private.Commit(ctx, "FETCH_HEAD")
	}
	if err == nil && ref != "" {
		err = t.fetchMissingFiles(ctx, commit)
	}
	if ctx.Err() != nil {
		return "", cmp.Or(err, ctx.Err())
	}
	// A fetch that fails for one ref has still moved the others.
	return commit, cmp.Or(t.copyOut(ctx, "fetch "+route.Remote), err)
}

// fetchMissingFiles gets the files that a partial clone lacks for a move from HEAD to a commit.
func (t *transfer) fetchMissingFiles(ctx context.Context, commit string) error {
	config := t.repo.config
	if !config.on("remote."+t.route.Remote+".promisor") && config.get("extensions.partialclone") != t.route.Remote {
		return nil
	}
	_, from, err := t.repo.Head(ctx)
	if err == nil && from == "" {
		from, err = t.private.read(ctx, "hash-object", "-t", "tree", os.DevNull)
	}
	if err != nil {
		return err
	}
	// To count the lines, Git fetches them all at once.
	return t.run(ctx, "", "diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv", "--no-renames",
		"--output="+os.DevNull, strings.TrimSpace(from), commit)
}

// Push sends one ref, never by force. It sets no upstream.
func (w *Writer) Push(ctx context.Context, route *Route, s PushPlan) error {
	t, err := w.newTransfer(route, "pre-push")
	if err != nil {
		return err
	}
	defer t.close()
	if err := t.copyIn(ctx); err != nil {
		return err
	}
	if now, err := t.private.lookUp(ctx, s.From); err != nil || now != s.Commit {
		return cmp.Or(err, fault.RevisionConflict.Errorf("%s has just moved; call again", s.From))
	}
	err = t.run(ctx, "", "push", "--no-follow-tags", "--recurse-submodules=no", "--no-signed",
		"--", route.Remote, s.From+":"+s.To)
	if ctx.Err() == nil {
		if failed := t.updateRefs(ctx, "update by push"); failed != nil {
			_, _ = fmt.Fprintf(&w.printed, "The remote-tracking branch is out of date; fetch: %v\n", failed)
		}
	}
	return err
}

// newTransfer makes the private repository, with its config but with no refs or objects.
func (w *Writer) newTransfer(route *Route, hooks ...string) (*transfer, error) {
	r := w.repo
	private, err := r.privateRepository(nil)
	if err != nil {
		return nil, err
	}
	t := &transfer{Writer: w, private: private, route: route, dir: r.Top}
	if err := t.configure(hooks); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *transfer) close() {
	for _, file := range t.sharedFiles {
		_ = file.Close() // only read
	}
	t.private.remove()
}

func (t *transfer) configure(hooks []string) (err error) {
	r, scripts := t.repo, t.private.Abs("hooks")
	if err := os.Mkdir(scripts, 0o700); err != nil {
		return err
	}
	var inside []string
	if uses := (Uses{Hooks: hooks}); len(r.hooks(uses))+len(r.sandboxedCommands(uses)) > 0 {
		inside, err = t.enter(r.Common)
		if err != nil {
			return err
		}
	}
	overrides, err := t.hookOverrides(scripts, hooks, inside)
	if err != nil {
		return err
	}
	overrides = slices.Concat(overrides, r.writingOverrides(), r.withoutFilters())
	// A command can write refs/replace, and so make any push look like a fast-forward.
	overrides.set("core.useReplaceRefs", "false", "fetch.writeCommitGraph", "false")
	t.env = slices.Concat(t.private.environment(overrides), neverAsk, onlyGlobalConfig(os.DevNull),
		[]string{"GIT_WORK_TREE"})

	settings := t.withoutOtherRemotes(r.config.only(appliesToTransfer))
	settings.set("core.bare", "true")
	if t.route.Folder != "" {
		settings, err = t.throughSandbox(settings)
	}
	return errors.Join(err, t.private.writeFile("config", settings.text()))
}

// withoutOtherRemotes leaves Git no address but the one that was judged. A partial clone would turn to the others.
func (t *transfer) withoutOtherRemotes(settings config) (kept config) {
	for _, s := range settings {
		section, remote, name := s.parts()
		switch {
		case section != "remote" || remote == "" || remote == t.route.Remote:
			kept = append(kept, s)
		case name == "promisor":
			kept.set(s.key, s.value, "remote."+remote+".url", "file://"+os.DevNull)
		}
	}
	return kept
}

// throughSandbox has the other side of a remote on this machine run in the sandbox. It reads that repository, which
// a command may have written, and runs its hooks.
func (t *transfer) throughSandbox(settings config) (config, error) {
	inside, err := t.enter(t.route.Folder)
	if err != nil {
		return nil, err
	}
	key := "remote." + t.route.Remote + "."
	settings = settings.only(func(s setting) bool {
		return !slices.Contains([]string{key + "url", key + "pushurl", key + "uploadpack", key + "receivepack"}, s.key)
	})
	// Given a plain path, Git would look there itself, for a bundle.
	settings.set(key+"url", (&url.URL{Scheme: "file", Path: t.route.Folder}).String())
	for _, side := range []string{"upload", "receive"} {
		script := t.private.Abs(side)
		if err := t.script(script, inside, t.repo.Program, side+"-pack"); err != nil {
			return nil, err
		}
		settings.set(key+side+"pack", quote(script))
	}
	return settings, nil
}

// enter returns the words that start a program in the sandbox, where it can also write one Git folder.
func (t *transfer) enter(folder string) ([]string, error) {
	prefix, release, err := t.repo.Launcher.Prefix(t.repo.Scope, folder)
	if err == nil {
		t.releases = append(t.releases, release)
	}
	return prefix, err
}

func (t *transfer) run(ctx context.Context, input string, args ...string) error {
	return t.launch(ctx, launch.Spec{
		Scope: t.repo.Scope, Place: launch.Outside, Argv: append([]string{t.repo.Program}, args...),
		Dir: t.dir, Env: t.env, Stdin: strings.NewReader(input),
	})
}

// copyIn gives the private repository the refs, the current branch and the objects.
func (t *transfer) copyIn(ctx context.Context) (err error) {
	r := t.repo
	if err := cmp.Or(r.checkNoLinks(), r.checkConfig(ctx)); err != nil {
		return err
	}
	t.refs, err = r.Refs(ctx, "refs/")
	if err != nil {
		return err
	}
	branch, _, err := r.Head(ctx)
	if branch != "" {
		err = errors.Join(err, t.private.writeFile("HEAD", []byte("ref: refs/heads/"+branch+"\n")))
	}
	var packed []byte
	for _, ref := range t.refs {
		if ref.Target == "" {
			packed = fmt.Appendf(packed, "%s %s\n", ref.ID, ref.Name)
		} else {
			err = errors.Join(err, t.private.writeFile(ref.Name, []byte("ref: "+ref.Target+"\n")))
		}
	}
	if shallow := filepath.Join(r.Common, "shallow"); err == nil && files.Exists(shallow) {
		t.shallow, err = files.Load(files.At(shallow), maxOutput)
		err = errors.Join(err, t.private.writeFile("shallow", t.shallow))
	}
	return errors.Join(err, t.private.writeFile("packed-refs", packed), t.shareObjects(ctx))
}

// copyOut brings what was fetched into the real repository: first the objects, and then what points to them.
func (t *transfer) copyOut(ctx context.Context, reason string) error {
	r := t.repo
	if err := r.takeObjects(t.private.Abs("objects"), "objects"); err != nil {
		return fmt.Errorf("cannot store what was fetched: %w", err)
	}
	if shallow, _ := os.ReadFile(t.private.Abs("shallow")); len(shallow) > 0 && !slices.Equal(shallow, t.shallow) {
		if err := copyFile(t.private.Abs("shallow"), r.Common, "shallow"); err != nil {
			return err
		}
	}
	if files.Exists(t.private.Abs("FETCH_HEAD")) {
		if err := copyFile(t.private.Abs("FETCH_HEAD"), r.Dir, "FETCH_HEAD"); err != nil {
			return err
		}
	}
	return t.updateRefs(ctx, reason)
}

// updateRefs has Git in the sandbox make the changes that the private repository's refs have had.
func (t *transfer) updateRefs(ctx context.Context, reason string) error {
	now, err := t.private.Refs(ctx, "refs/")
	if err != nil {
		return err
	}
	old := map[string]Ref{}
	for _, ref := range t.refs {
		old[ref.Name] = ref
	}
	var updates, deletions strings.Builder
	var changed []string
	var links []step
	for _, ref := range now {
		before, existed := old[ref.Name]
		delete(old, ref.Name)
		switch {
		case ref.Target != before.Target && ref.Target != "":
			links = append(links, step{args: []string{"symbolic-ref", "-m", reason, ref.Name, ref.Target}})
		case ref.Target != "" || ref.ID == before.ID:
		case existed:
			fmt.Fprintf(&updates, "update %s %s %s\n", ref.Name, ref.ID, before.ID)
			changed = append(changed, ref.Name)
		default:
			fmt.Fprintf(&updates, "create %s %s\n", ref.Name, ref.ID)
		}
	}
	for name, ref := range old {
		if ref.Target == "" {
			fmt.Fprintf(&deletions, "delete %s %s\n", name, ref.ID)
			changed = append(changed, name)
		}
	}
	if err := t.repo.checkNotCheckedOut(ctx, changed); err != nil {
		return err
	}
	var steps []step
	for _, input := range []string{deletions.String(), updates.String()} { // a/b can come only once a has gone
		if input != "" {
			args := []string{"update-ref", "-m", reason, "--no-deref", "--stdin"}
			steps = append(steps, step{args: args, input: input})
		}
	}
	for _, s := range append(steps, links...) {
		if err := t.Writer.run(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// checkNotCheckedOut refuses to move a branch away from under a working tree, as a remote's refspec can ask.
func (r *Repo) checkNotCheckedOut(ctx context.Context, refs []string) error {
	if !slices.ContainsFunc(refs, func(name string) bool { return strings.HasPrefix(name, "refs/heads/") }) {
		return nil
	}
	listing, err := r.read(ctx, "for-each-ref", "--format=%(if)%(worktreepath)%(then)%(refname)%(end)", "refs/heads/")
	for name := range strings.FieldsSeq(listing) {
		if slices.Contains(refs, name) {
			return fault.Failed.Errorf("the remote's fetch setting would move %s, which is checked out; "+
				"have it fetch into refs/remotes", name)
		}
	}
	return err
}
