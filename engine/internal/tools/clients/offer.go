package clients

import (
	"context"
	"errors"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/clients"
)

var errOfferNotNeeded = errors.New("the offer is no longer needed")

// offer asks whether to add Belay to a client that the owner has started without a working entry. It asks
// once a run, and after a no, never again.
func (c *connector) offer(program string) {
	client, err := clients.Named(program)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.offers == nil || c.offers[client.ID()] != nil || c.records[client.ID()].Declined {
		return
	}
	s := c.inspect(client)
	summary := s.Name + " has started without Belay. Add Belay to it at the " + s.Level + " level?"
	if s.State == hostproto.ClientMissing || s.State == hostproto.ClientOutdated {
		summary = s.Name + " has started, but Belay's entry in its config is " + s.State + ". Repair it?"
	} else if s.State != hostproto.ClientAbsent {
		return
	}
	pending, err := c.Approver.Post(c.Life, hostproto.Request{
		Kind: hostproto.KindCommand, Summary: summary, Choices: []string{hostproto.Deny, hostproto.Once},
		Details: []hostproto.Detail{
			s.detail(), {Label: "Afterwards", Text: "Start " + s.Name + " again, so that it reads the entry."},
		},
	}, func(context.Context, hostproto.Answer) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		_, err := c.addOne(addParams{oneClient{s.ID}, access{s.Level, s.Profile}})
		return err
	})
	if err != nil {
		return // too much is waiting already
	}
	c.offers[s.ID] = pending
	c.watching.Go(func() {
		if fault.CodeOf(pending.Err()) == fault.UserDenied && time.Now().Before(pending.Expires) {
			c.mu.Lock()
			defer c.mu.Unlock()
			declined := c.records[s.ID]
			declined.Declined = true
			_ = c.save(s.ID, declined) // at worst the offer comes again
		}
	})
}

func (c *connector) closeOffers() {
	c.mu.Lock()
	for _, pending := range c.offers {
		pending.Withdraw(errOfferNotNeeded)
	}
	c.offers = nil
	c.mu.Unlock()
	c.watching.Wait()
}
