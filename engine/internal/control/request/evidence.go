package request

import (
	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
)

// Limits of the evidence, in bytes.
const (
	// MaxEvidence is how much all waiting requests hold together.
	MaxEvidence = 64 << 20
	// maxListed is how much of it Waiting returns, so that the state stays small however much waits.
	maxListed = 512 << 10
	// alwaysListed is the size up to which a request is listed whole in any case.
	alwaysListed = 2 << 10
)

func evidenceSize(r *hostproto.Request) int {
	size := len(r.Diff) + len(r.Grants) + len(r.Remembers)
	for _, detail := range r.Details {
		size += len(detail.Label) + len(detail.Text)
	}
	return size
}

// Waiting returns the requests, oldest first. Past a limit they come without their evidence; Get has it.
func (q *Queue) Waiting() []hostproto.Request {
	q.mu.Lock()
	defer q.mu.Unlock()
	requests := make([]hostproto.Request, len(q.waiting))
	room := maxListed
	for i, p := range q.waiting {
		r := p.Request
		if size := evidenceSize(&r); size <= room || size <= alwaysListed {
			room -= size
		} else {
			r.Diff = ""
			r.Details = nil
			r.EvidenceLeftOut = true
			r.Grants = clip.Line(r.Grants, alwaysListed/2)
			r.Remembers = clip.Line(r.Remembers, alwaysListed/2)
		}
		requests[i] = r
	}
	return requests
}

// Get returns a waiting request with all its evidence.
func (q *Queue) Get(id string) (hostproto.Request, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p, err := q.find(id)
	if err != nil {
		return hostproto.Request{}, err
	}
	return p.Request, nil
}
