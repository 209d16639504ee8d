package checkpoint

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"belay/engine/internal/base/store"
)

// assignToSteps turns what a scan found into steps. It is the work of the commands that were running. With none,
// it is the owner's, or that of a program that was left running, and an undo of the session leaves it alone.
func (t *tree) assignToSteps(updates []update, ending *Step) (steps []*step) {
	if len(t.running) == 0 && !t.used {
		return nil
	}
	byStep := map[*Step][]change{}
	edited := t.store.beingEdited()
	for i := range updates {
		u := &updates[i]
		if c, counts := t.changeOf(u); counts && !edited(c.path) {
			author := t.likelyAuthor(u, ending)
			byStep[author] = append(byStep[author], c)
		}
	}
	if changes := byStep[nil]; changes != nil {
		steps = append(steps, t.stepBetweenCalls(t.backgroundAuthor(), changes))
	}
	for _, running := range t.running {
		if byStep[running] == nil {
			continue
		}
		st := newStep(kindCommand, running.by, byStep[running])
		for _, other := range t.running {
			if other != running {
				st.heading.Beside = append(st.heading.Beside, peer{other.by.Session, other.by.Operation})
			}
		}
		steps = append(steps, st)
	}
	return steps
}

func (t *tree) changeOf(u *update) (c change, counts bool) {
	if !u.isChange() {
		return c, false
	}
	c = change{path: t.absolute(u.rel), before: u.old, after: u.state}
	return c, u.old.sameContent(u.state) || !t.store.equivalent(u.rel, u.old, u.state)
}

// likelyAuthor chooses among commands that ran at once, since the system does not say who wrote a file.
// It takes the one that started last, unless the change is nearer in time to the end of the one that ends.
func (t *tree) likelyAuthor(u *update, ending *Step) *Step {
	if len(t.running) == 0 {
		return nil
	}
	newest := t.running[len(t.running)-1]
	if ending == nil || ending == newest {
		return newest
	}
	when := u.when
	for dir := filepath.Dir(t.absolute(u.rel)); when == 0 && dir != "/"; dir = filepath.Dir(dir) {
		var stat unix.Stat_t
		if unix.Lstat(dir, &stat) == nil {
			when = stat.Ctim.Nano()
		}
	}
	if ending.stopped.UnixNano()-when < when-newest.began.UnixNano() {
		return ending
	}
	return newest
}

// backgroundAuthor returns the author of the last program that was left running, if there is one.
func (t *tree) backgroundAuthor() (by Author) {
	t.store.mu.Lock()
	defer t.store.mu.Unlock()
	if n := len(t.background); n > 0 {
		return t.background[n-1].by
	}
	return by
}

// stepBetweenCalls returns a step for changes that no call made. The timeline lists it only if a program was left
// running or a file was deleted, since the rest is the owner's ordinary work.
func (t *tree) stepBetweenCalls(background Author, changes []change) *step {
	by := Author{
		Root: t.root, Session: background.Session, Label: background.Label, Operation: store.NewID("op"),
		Summary: "changes while no call was running",
	}
	st := newStep(kindBetween, by, changes)
	if background.Operation != "" {
		st.heading.Summary = shortened("changes by you, or by a program that was left running: " + background.Summary)
		st.heading.Beside = []peer{{background.Session, background.Operation}}
	}
	st.unlisted = !slices.ContainsFunc(changes, func(c change) bool {
		deletesFile := c.isFile() && !c.after.exists()
		mayBeAProgramsWork := background.Operation != "" && !isGitNote(c.path)
		return deletesFile || mayBeAProgramsWork
	})
	return st
}
