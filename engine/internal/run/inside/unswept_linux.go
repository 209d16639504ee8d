package inside

import (
	"slices"
	"sync"

	"belay/engine/internal/run/guard"
)

// unswept holds a view's reports until the engine has acted on them. If the engine is killed first, this process
// takes out what would run by itself.
type unswept struct {
	handover guard.Handover

	mu              sync.Mutex
	reports         []unsweptReport // oldest first
	newRepositories []string
}

type unsweptReport struct {
	*Wrote
	masks Masks // as they were then
}

func (v *view) currentMasks() Masks {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.masks
}

func (v *view) keepUntilSwept(report *Wrote) {
	u := &v.unswept
	u.mu.Lock()
	defer u.mu.Unlock()
	u.reports = append(u.reports, unsweptReport{report, v.currentMasks()})
}

func (v *view) forgetSwept(swept Swept) {
	u := &v.unswept
	u.mu.Lock()
	defer u.mu.Unlock()
	u.reports = slices.DeleteFunc(u.reports, func(r unsweptReport) bool { return r.Number <= swept.Number })
	u.newRepositories = swept.NewRepositories
}

func (v *view) finishSweep() {
	u := &v.unswept
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.reports)+len(u.newRepositories) == 0 {
		return
	}
	var writes []guard.Unswept
	for _, r := range u.reports {
		writes = append(writes, guard.Unswept{Made: r.Made, Moved: r.Moved, Closed: r.masks.paths()})
	}
	u.handover.Sweep(writes, u.newRepositories, v.currentMasks().paths())
}

func (m Masks) paths() map[string]bool {
	all := map[string]bool{}
	for path := range m {
		all[path] = true
	}
	return all
}
