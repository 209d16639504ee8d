package launch

import (
	"slices"
	"strings"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/run/proxy"
	"belay/engine/internal/tool"
)

const (
	maxNamed      = 20 // how many paths or addresses of one kind a result names
	maxNamedAgain = 3  // how many secrets it names if the session knows of them, and nothing has gone wrong
)

// sandboxEvents is what the sandbox has done to a command.
type sandboxEvents struct {
	stopped, incidental, takenOut []string // real paths
	unproxied                     []string
	refused                       []proxy.Refusal
	toldWithheld                  bool
	lines                         int // how many commands a shell has been given, this one included
	lineEnded                     bool
}

// Report is what the sandbox has kept from a command. Paths in the workspace are relative to it.
type Report struct {
	Withheld  []string // the secrets that it could not read
	Stopped   []string // where it could not write
	TakenOut  []string // new files that would have run by themselves
	Refused   []proxy.Refusal
	Waiting   []string // destinations whose cards are not answered yet
	Unproxied []string // addresses that it tried without the proxy

	incidental []string // like Stopped
}

func addNamed(names []string, name string) []string {
	if len(names) >= maxNamed || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (p *Process) record(change func(*sandboxEvents)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.events)
}

func (p *Process) recordStopped(all []string) {
	for _, path := range all {
		incidental := p.isIncidental(path)
		p.record(func(h *sandboxEvents) {
			if incidental {
				h.incidental = addNamed(h.incidental, path)
			} else {
				h.stopped = addNamed(h.stopped, path)
			}
		})
	}
}

// isIncidental reports whether a path is one that programs write for their own use and do not need, such as a
// history or the date of the last look for updates. It is named only if the program reports an error.
func (p *Process) isIncidental(path string) bool {
	r, d := p.request, p.view.description
	switch {
	case paths.Inside(r.Subject.Folder, path) && !d.HoldsHome:
		return false
	case r.Rules.RunsByItself(r.Subject, path), r.Rules.IsSensitive(r.Subject, path), r.Subject.Protects(path):
		return false
	}
	name := strings.TrimPrefix(path, d.Guard.Home)
	return containsAny(name, []string{"/.", "/__pycache__", "/_tmp_"}) || paths.Inside("/sys", path)
}

// commandEnded takes out what a command has left that would run by itself, and notes what it could not reach.
func (p *Process) commandEnded() {
	if p.view == nil {
		return
	}
	p.view.sweep(p.command)
	if p.link == nil {
		return
	}
	for _, refusal := range p.link.TakeRefused() {
		p.record(func(h *sandboxEvents) {
			known := func(other proxy.Refusal) bool { return other.Destination == refusal.Destination }
			if len(h.refused) < proxy.MaxNamed && !slices.ContainsFunc(h.refused, known) {
				h.refused = append(h.refused, refusal)
			}
		})
	}
}

// NextCommand is for a program that runs one command after another, as a shell does. It hides the secrets that have
// been saved meanwhile, and starts a new Report. text is the command as cards show it.
func (p *Process) NextCommand(text string) error {
	if p.view == nil || p.hasEnded() {
		return nil
	}
	masked := p.view.flushAndCheck()
	p.commandEnded()
	p.record(func(h *sandboxEvents) { *h = sandboxEvents{lines: h.lines + 1} })
	if p.link != nil {
		p.link.NextCommand()
		p.link.SetCommand(clip.Line(text, maxCommandText))
	}
	if err := p.view.refresh(true); err != nil || masked {
		return err
	}
	return p.view.restoreMasks()
}

// EndCommand is for such a program too. It completes the Report, and takes out what would run by itself.
func (p *Process) EndCommand() {
	if p.view != nil && !p.hasEnded() {
		p.view.flush()
		p.view.afterCommand(p)
		p.commandEnded()
		p.record(func(h *sandboxEvents) { h.lineEnded = true })
	}
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Report returns what the sandbox has kept from the program, or from its command since NextCommand.
func (p *Process) Report() (r Report) {
	if p.view == nil {
		return r
	}
	r.Withheld = p.names(p.view.currentMasks().Withheld)
	if !p.request.ReadOnly { // a search names only what it has skipped
		r.Withheld = append(r.Withheld, p.view.description.Withheld...)
	}
	if p.link != nil && !p.hasEnded() {
		r.Waiting = p.link.Waiting()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	h := &p.events
	r.Stopped, r.TakenOut = p.names(h.stopped), p.names(slices.Sorted(slices.Values(h.takenOut)))
	r.incidental = slices.Clone(h.incidental)
	r.Refused = slices.Clone(h.refused)
	r.Unproxied = slices.Clone(h.unproxied)
	return r
}

// names returns paths as results show them, with those in the workspace first.
func (p *Process) names(all []string) []string {
	var near, far []string
	for _, path := range all {
		if rel, inside := paths.Below(p.request.Subject.Folder, path); inside && rel != "" {
			near = append(near, rel)
		} else {
			far = append(far, path)
		}
	}
	return append(near, far...)
}

// AddReport adds withheld, refusedDestinations and hint to a command's result. It may still be running.
func (p *Process) AddReport(fields tool.Fields, output string, failed bool) {
	if p.view == nil {
		return
	}
	r := p.Report()
	matters := p.isNewToSession(r.Withheld) || p.runsOnOrIsFirstLine() ||
		containsAny(strings.ToLower(output), deniedSigns)
	// A program can look for a secret, work without it and print no error. So each result names the workspace's, in
	// short.
	withheld, limit := r.Withheld, maxNamed
	if !matters && !failed {
		withheld = p.names(p.view.currentMasks().Withheld)
		limit = maxNamedAgain
	}
	if len(withheld) > 0 {
		fields["withheld"] = withheld[:min(len(withheld), limit)]
	}
	if len(withheld) > limit {
		fields["moreWithheld"] = len(withheld) - limit
	}
	if !matters {
		r.Withheld = nil // the session has had the hint
	}
	var destinations []string
	for _, refusal := range r.Refused {
		destinations = append(destinations, refusal.Destination)
	}
	if len(destinations) > 0 {
		fields["refusedDestinations"] = destinations
	}
	if hint := p.hint(&r, output, failed); hint != "" {
		fields["hint"] = hint
	}
}

// runsOnOrIsFirstLine reports whether a command is left running, as a server is, or is the first of a new shell.
func (p *Process) runsOnOrIsFirstLine() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.events.lines == 1 || !p.events.lineEnded && !p.hasEnded()
}

// isNewToSession reports whether the session had not been told of these secrets before this command.
func (p *Process) isNewToSession(withheld []string) bool {
	s := p.view.shared
	news := p.request.ReadOnly
	s.mu.Lock()
	if !news && !slices.Equal(s.toldWithheld, withheld) {
		s.toldWithheld, news = withheld, true
	}
	s.mu.Unlock()
	p.record(func(h *sandboxEvents) {
		h.toldWithheld = h.toldWithheld || news
		news = h.toldWithheld
	})
	return news
}
