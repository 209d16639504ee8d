package clients

import (
	"errors"
	"fmt"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
)

func nothingChanged(err error) error { return fmt.Errorf("%w. Nothing was changed", err) }

// add writes the entry at s's level and profile. A registration that has both is kept, and so are its sessions.
func (c *connector) add(s inspection) (hostproto.Client, error) {
	r, saved := s.registration, c.records[s.ID]
	fresh := r.ID == "" || r.Level != s.Level || r.Profile != s.Profile
	var err error
	if fresh {
		r, err = c.Registrations.Create(hostproto.Registration{
			Label: s.Name, Level: s.Level, Profile: s.Profile, Client: s.ID,
		})
		if err != nil {
			return s.Client, err
		}
	}
	backup, err := c.editor.Put(s.config, s.argv(r), &saved.Trace)
	if err != nil {
		if fresh {
			err = errors.Join(err, c.Registrations.Revoke(r.ID))
		}
		return s.Client, nothingChanged(err)
	}
	return c.finishChange(s, record{RegistrationID: r.ID, Trace: saved.Trace}, backup)
}

func (c *connector) remove(s inspection) (hostproto.Client, error) {
	if s.State == hostproto.ClientBlocked {
		return s.Client, nothingChanged(errors.New(s.Problem))
	}
	trace := c.records[s.ID].Trace
	// The entry is still where Belay wrote it if a variable has moved the config since.
	if !s.config.HasEntry() && trace.Path != "" {
		if earlier, err := s.client.Read(trace.Path); err == nil && earlier.CheckIsOurs() == nil {
			s.config = earlier
		}
	}
	remove := c.editor.Remove
	if s.fallbackConfig != "" {
		remove = c.editor.RemoveAndExclude
	}
	backup, err := remove(s.config, trace)
	if err != nil {
		return s.Client, nothingChanged(err)
	}
	return c.finishChange(s, record{Declined: true}, backup)
}

// finishChange saves a client's record, and revokes the other registrations that were made for it. One that the
// owner pasted may be in use elsewhere, so only its sessions end.
func (c *connector) finishChange(s inspection, next record, backup string) (hostproto.Client, error) {
	defer c.Host.Changed("state", "clients")
	err := c.save(s.ID, next)
	for _, r := range c.Registrations.All() {
		if r.Client == s.ID && r.ID != next.RegistrationID {
			err = errors.Join(err, c.Sessions.Revoke(r.ID))
		}
	}
	if s.Pasted && s.registration.ID != next.RegistrationID {
		c.Sessions.StopRegistration(s.registration.ID)
	}
	if offer := c.offers[s.ID]; offer != nil {
		offer.Withdraw(errOfferNotNeeded)
	}
	now := c.inspect(s.client).Client
	now.Backup = backup
	return now, err
}

func (c *connector) save(id string, next record) error {
	c.records[id] = next
	return store.Save(c.DB, document, c.records)
}
