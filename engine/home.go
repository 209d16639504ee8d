package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/paths"
	"belay/engine/internal/base/secret"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/host"
)

// undoFolders hold copies of the owner's files, which are deleted once no row of the database names them.
var undoFolders = []string{"undo", "checkpoints"}

// keys are the engine's own.
type keys struct {
	integrity []byte // signs the rules and the activity log
	discovery []byte // signs the agents' tokens
}

// openHome opens the database and the keys. What is damaged or missing is replaced, with a notice.
func (e *Engine) openHome() error {
	p := e.parts
	unlock, err := e.home.Lock()
	if err != nil {
		return err
	}
	e.atClose(unlock)
	if user, err := os.UserHomeDir(); err == nil {
		p.UserHome, _ = paths.Canonical(user) // an engine does not need one
	}
	// A first start makes the database, then the keys, then the rules. So if the rules are there, all should be.
	e.usedBefore = slices.ContainsFunc(append([]string{"rules.json", "rules.last-good.json"}, undoFolders...),
		func(name string) bool {
			_, err := os.Lstat(filepath.Join(p.Home, name))
			return err == nil
		})
	notice, err := e.openDatabase()
	if err != nil {
		return err
	}
	e.atClose(func() { _ = p.DB.Close() })
	p.Notices, err = host.OpenNotices(p.DB, p.Host)
	if err != nil {
		return err
	}
	if notice != "" {
		p.Notices.Add(notice)
	}
	return e.openKeys()
}

// databasePath is not beside the rules file, whose watcher would wake at the database's every write.
func (e *Engine) databasePath() string { return filepath.Join(e.home.Path, "data", "belay.db") }

func (e *Engine) openDatabase() (notice string, err error) {
	p, path := e.parts, e.databasePath()
	open := store.Open
	if e.usedBefore {
		open = store.OpenExisting
	}
	p.DB, err = open(p.Life, path)
	damage, damaged := errors.AsType[*store.Damage](err)
	if !damaged {
		return "", err
	}
	now := time.Now()
	aside := filepath.Join(p.Home, "damaged-"+now.UTC().Format("20060102-150405.000"))
	recovered := false
	if err = linkUndoCopies(p.Home, aside); err == nil {
		recovered, err = store.Repair(p.Life, path, aside)
	}
	if err != nil {
		_ = os.RemoveAll(aside) // it holds only second links to files that are still in place
		return "", fmt.Errorf("%w, and could not be repaired: %w", damage, err)
	}
	outcome := "It started a new one, " +
		"without your registered agents, projects, activity, unsaved text and undo history."
	if recovered {
		outcome = "It copied what it could read into a new one. " +
			"Some registered agents, projects, activity, unsaved text or undo history may be missing."
	}
	p.DB, err = store.Open(p.Life, path)
	return fmt.Sprintf("On %s Belay found that its database %s. %s Your rules are not affected. "+
		"What was left of the old database, and the undo copies, are kept aside in %s. "+
		"Add any missing agents again, or quit Belay and restore %s from a backup.",
		now.Format("2 Jan at 15:04:05"), damage.Problem, outcome, aside, path), err
}

// linkUndoCopies gives every undo copy a second name in a new folder, where nothing prunes it. That takes no space.
func linkUndoCopies(home, aside string) error {
	link := func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(filepath.Join(aside, name), 0o700)
		}
		return os.Link(filepath.Join(home, name), filepath.Join(aside, name))
	}
	err := os.Mkdir(aside, 0o700)
	for _, folder := range undoFolders {
		err = errors.Join(err, fs.WalkDir(os.DirFS(home), folder, link))
	}
	return err
}

func (e *Engine) openKeys() (err error) {
	p := e.parts
	p.Secrets, err = secret.Open(p.Home, !e.home.Moved)
	if err != nil {
		return err
	}
	e.keys.integrity, err = e.openKey("integrity", "its rules and activity log",
		"Set again what you had allowed; the activity from before can no longer be verified.")
	if err != nil {
		return err
	}
	e.keys.discovery, err = e.openKey("discovery", "the agents' tokens",
		"The agents cannot connect until you run belay clients repair, or add them again.")
	return err
}

func (e *Engine) openKey(name, signs, nextStep string) ([]byte, error) {
	secrets := e.parts.Secrets
	key, found, err := secrets.Key(name)
	if err != nil {
		return nil, fmt.Errorf("cannot use the key in %s: %w", secrets.Place(name), err)
	}
	if found == secret.Damaged || found == secret.Missing && e.usedBefore {
		e.parts.Notices.Add(fmt.Sprintf("On %s Belay found that the key that signs %s is %s, and made a new one. "+
			"%s If you have a backup, you can instead quit Belay and restore %s and the rules files.",
			time.Now().Format("2 Jan at 15:04:05"), signs, found, nextStep, secrets.Place(name)))
	}
	return key, nil
}

// minFreeSpace is less than a start may need.
const minFreeSpace = 1 << 20

// explain adds the next step to an error that stopped the start. SQLite often calls a full disk an I/O error.
func (e *Engine) explain(err error) error {
	var disk unix.Statfs_t
	full := unix.Statfs(e.home.Path, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFreeSpace
	_, damaged := errors.AsType[*store.Damage](err)
	switch {
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EDQUOT), full && store.IsDatabaseError(err):
		return fmt.Errorf("there is no space left on the disk of %s; free some and start again (%w)", e.home.Path, err)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EROFS):
		return fmt.Errorf("%w; make it yours and writable, or choose another home with --home", err)
	case errors.Is(err, unix.EISDIR):
		return fmt.Errorf("%w; move it aside, since Belay keeps a file there", err)
	case damaged, store.IsDatabaseError(err):
		return fmt.Errorf("%w; restore %s from a backup, or move it aside and Belay starts a new one",
			err, e.databasePath())
	}
	return err
}
