package inside

import "time"

const (
	reportDelay = 100 * time.Millisecond // lets a command finish a file, and a report gather many
	maxReported = 2000                   // paths in one report
)

// beginWrite returns the command that made a call, or nil. Until endWrite, no flush passes and the command does not
// count as ended. So the engine cannot find a command's file before it has been told whose that is.
func (cs *commands) beginWrite(from *call) *command {
	cs.writing.RLock()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c := cs.commandOf(int(from.thread))
	if c == nil {
		cs.writing.RUnlock()
		return nil
	}
	c.writes++
	return c
}

func (cs *commands) endWrite(c *command) {
	cs.mu.Lock()
	c.writes--
	overdue := c.endsAfterWrites
	cs.mu.Unlock()
	cs.writing.RUnlock()
	if overdue {
		cs.collect()
	}
}

// note records a write for the next report.
func (cs *commands) note(c *command, w *write) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	next := c.nextReport()
	if w.bringsFolder() {
		next.Moved = append(next.Moved, w.target.path)
	} else {
		next.Made = append(next.Made, w.target.path)
	}
	if w.exchanges() {
		next.Moved = append(next.Moved, w.source.path)
	}
	if w.action == makeHardLink && w.source.unnamed == "" { // it can be written through its new name
		next.Made = append(next.Made, w.source.path)
	}
	cs.reportSoon(c)
}

// noteStopped records a path where a command has no right to write.
func (cs *commands) noteStopped(from *call, path string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.commandOf(int(from.thread)); c != nil {
		next := c.nextReport()
		next.Stopped = append(next.Stopped, path)
		cs.reportSoon(c)
	}
}

func (c *command) nextReport() *Wrote {
	if c.wrote == nil {
		c.wrote = &Wrote{Command: c.id}
	}
	return c.wrote
}

func (cs *commands) reportSoon(c *command) {
	if len(c.wrote.Made)+len(c.wrote.Moved)+len(c.wrote.Stopped) >= maxReported {
		cs.report(c)
	} else if !cs.reportDue {
		cs.reportDue = true
		time.AfterFunc(reportDelay, cs.flush)
	}
}

// flush reports all writes that have taken effect.
func (cs *commands) flush() {
	cs.writing.Lock()
	defer cs.writing.Unlock()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.reportDue = false
	for _, c := range cs.byID {
		cs.report(c)
	}
}

func (cs *commands) report(c *command) {
	if c.wrote != nil {
		cs.reports++
		c.wrote.Number = cs.reports
		c.view.keepUntilSwept(c.wrote)
		cs.line.Notify(*c.wrote)
		c.wrote = nil
	}
}
