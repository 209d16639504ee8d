package proxy

import (
	"context"
	"slices"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
)

// command is what a link knows of the command that runs now.
type command struct {
	text      string // for cards and the log
	questions map[policy.Destination]*question
	logged    map[logEntry]bool
	ended     bool
}

type logEntry struct {
	destination policy.Destination
	allowed     bool
}

// question is one card, shared by all of a command's connections to one destination. It stays when they give up,
// so that a late answer counts for their next try.
type question struct {
	withdraw context.CancelFunc
	waiting  int
	answered chan struct{}
	// These are set before answered is closed.
	err  error
	once bool
}

func (q *question) isAnswered() bool {
	select {
	case <-q.answered:
		return true
	default:
		return false
	}
}

// admission says why a connection is allowed.
type admission struct {
	destination policy.Destination
	decision    policy.Decision
	once        bool // the owner allowed it for this command
}

// Refusal is a destination that a command could not reach.
type Refusal struct {
	Destination string // "name:port"
	Code        fault.Code
	Reason      string
}

var errTooManyTried = fault.LimitExceeded.Errorf("one command may try %d destinations", MaxTried)

// admit judges a destination, and waits for the owner where it must.
func (l *Link) admit(ctx context.Context, d policy.Destination) (admission, error) {
	p := admission{destination: d, decision: l.decider.Decide(d)}
	switch p.decision.Verdict {
	case policy.Run:
		return p, nil
	case policy.Ask:
	default:
		return p, l.refuse(d, p.decision)
	}
	once, err := l.awaitAnswer(ctx, d)
	if err != nil {
		l.noteRefusal(d, err)
		return p, err
	}
	p.once = once
	p.decision = l.decider.Decide(d)
	if p.decision.Verdict == policy.Deny {
		return p, l.refuse(d, p.decision)
	}
	return p, nil
}

func (l *Link) awaitAnswer(ctx context.Context, d policy.Destination) (once bool, err error) {
	l.mu.Lock()
	c := l.command
	q, err := l.questionFor(c, d)
	if err != nil {
		l.mu.Unlock()
		return false, err
	}
	q.waiting++
	l.mu.Unlock()

	select {
	case <-q.answered:
	case <-ctx.Done():
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	q.waiting--
	if q.isAnswered() {
		return q.once, q.err
	}
	if c.ended && q.waiting == 0 {
		q.withdraw()
	}
	return false, errUnanswered(d)
}

func errUnanswered(d policy.Destination) error {
	return fault.OutcomeUnknown.Errorf("the owner had not answered the card for %s when the command stopped waiting", d)
}

// questionFor returns the command's question about d, and raises it if it is new. The caller holds the lock.
func (l *Link) questionFor(c *command, d policy.Destination) (*question, error) {
	if q := c.questions[d]; q != nil {
		return q, nil
	}
	if len(c.questions) >= MaxTried {
		return nil, errTooManyTried
	}
	if len(c.unanswered()) >= MaxWaiting {
		return nil, fault.LimitExceeded.Errorf(
			"cards for %d other destinations are waiting; try %s again when the owner has answered", MaxWaiting, d)
	}
	ctx, withdraw := context.WithCancel(l.asking)
	q := &question{withdraw: withdraw, answered: make(chan struct{})}
	if c.questions == nil {
		c.questions = map[policy.Destination]*question{}
	}
	c.questions[d] = q
	go l.ask(ctx, c, c.text, d, q)
	return q, nil
}

func (l *Link) ask(ctx context.Context, c *command, text string, d policy.Destination, q *question) {
	defer q.withdraw()
	err := l.decider.Ask(ctx, d, text)
	if err != nil && ctx.Err() != nil {
		err = errUnanswered(d)
	}
	// A rule or a grant that covers it now decides from here on, so that withdrawing that one takes effect.
	covered := l.decider.Decide(d).Verdict != policy.Ask

	l.mu.Lock()
	defer l.mu.Unlock()
	q.err = err
	q.once = err == nil && !covered
	if covered {
		delete(c.questions, d)
	}
	c.markLogged(logEntry{d, err == nil})
	close(q.answered)
}

func (c *command) unanswered() (destinations []policy.Destination) {
	for d, q := range c.questions {
		if !q.isAnswered() {
			destinations = append(destinations, d)
		}
	}
	return destinations
}

func (c *command) markLogged(entry logEntry) {
	if c.logged == nil {
		c.logged = map[logEntry]bool{}
	}
	c.logged[entry] = true
}

// record logs a decision, once for each command and destination.
func (l *Link) record(d policy.Destination, decision policy.Decision) error {
	// The lock is held while the log is written, so that no second connection gets ahead of the entry.
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := logEntry{d, decision.Verdict != policy.Deny}
	if l.command.logged[entry] {
		return nil
	}
	if len(l.command.logged) >= MaxTried {
		return errTooManyTried
	}
	if err := l.decider.Record(d, l.command.text, decision); err != nil {
		return err
	}
	l.command.markLogged(entry)
	return nil
}

// recordAllowed logs a connection that is about to be made.
func (l *Link) recordAllowed(p admission) error {
	if !p.once {
		if err := l.record(p.destination, p.decision); err != nil {
			l.noteRefusal(p.destination, err)
			return err
		}
	}
	// An earlier try may have given up before the owner answered.
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refused = slices.DeleteFunc(l.refused, func(r Refusal) bool {
		return r.Code == fault.OutcomeUnknown && r.Destination == p.destination.String()
	})
	return nil
}

// refuse logs a denial, and returns it as an error.
func (l *Link) refuse(d policy.Destination, denial policy.Decision) error {
	_ = l.record(d, denial) // it is refused either way
	l.noteRefusal(d, denial.Err())
	return denial.Err()
}

func (l *Link) noteRefusal(d policy.Destination, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	refusal := Refusal{Destination: d.String(), Code: fault.CodeOf(err), Reason: err.Error()}
	i := slices.IndexFunc(l.refused, func(r Refusal) bool { return r.Destination == refusal.Destination })
	switch {
	case i >= 0:
		l.refused[i] = refusal
	case len(l.refused) < MaxNamed:
		l.refused = append(l.refused, refusal)
	}
}

// TakeRefused returns the first MaxNamed destinations that were refused since the last call. Call it when a command
// has ended: those whose cards still wait count too.
func (l *Link) TakeRefused() []Refusal {
	l.mu.Lock()
	unanswered := l.command.unanswered()
	l.mu.Unlock()
	for _, d := range unanswered {
		l.noteRefusal(d, errUnanswered(d))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	refused := l.refused
	l.refused = nil
	slices.SortFunc(refused, func(a, b Refusal) int { return strings.Compare(a.Destination, b.Destination) })
	return refused
}

// Waiting returns the destinations whose cards the owner has not answered yet.
func (l *Link) Waiting() (destinations []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, d := range l.command.unanswered() {
		destinations = append(destinations, d.String())
	}
	slices.Sort(destinations)
	return destinations
}

// SetCommand gives the command's text, which its cards and its entries in the log show.
func (l *Link) SetCommand(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.command.text = text
}

// NextCommand says that a terminal's next command begins. Answers for the last one no longer count, and its cards
// are withdrawn once no connection waits for them. Open connections stay.
func (l *Link) NextCommand() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.command.ended = true
	for _, q := range l.command.questions {
		if q.waiting == 0 {
			q.withdraw()
		}
	}
	l.command = &command{}
}
