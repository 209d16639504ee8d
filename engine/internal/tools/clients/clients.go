// Package clients serves the host methods that connect agent CLIs: it keeps each one's config entry and its
// registration in step. Agents get no tools here.
package clients

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/area"
	"belay/engine/internal/control/request"
	"belay/engine/internal/integrations/clients"
)

const document = "clients"

type connector struct {
	*area.Parts
	editor   clients.Editor
	watching sync.WaitGroup

	mu      sync.Mutex // held through each change
	records map[string]record
	offers  map[string]*request.Pending // those of this run, answered or not
}

// record is what Belay remembers about a client.
type record struct {
	RegistrationID string             `json:"registrationId,omitempty"`
	Trace          clients.EditRecord `json:"trace,omitzero"`
	Declined       bool               `json:"declined,omitempty"` // the owner wants no offer
}

// New returns the area.
func New(p *area.Parts) (area.Area, error) {
	c := &connector{
		Parts: p, editor: clients.Editor{Backups: filepath.Join(p.Home, "backups")},
		records: map[string]record{}, offers: map[string]*request.Pending{},
	}
	p.Started = c.offer
	p.Checks = append(p.Checks, c.checks)
	connected := area.Area{Name: "Agent CLIs", Methods: c.methods(), Close: c.closeOffers}
	return connected, store.Load(p.DB, document, &c.records)
}

type oneOrAll struct {
	Client string `json:"client,omitempty" help:"without it, all"`
}

type oneClient struct {
	Client string `json:"client"`
}

type access struct {
	Level   string `json:"level,omitempty" enum:"Level"`
	Profile string `json:"profile,omitempty"`
}

type addParams struct {
	oneClient
	access
}

func (c *connector) methods() []area.HostMethod {
	return []area.HostMethod{
		area.Method[oneOrAll, hostproto.Clients]{
			Name:        "clients.status",
			Description: "Gives the state of Belay's entry in each agent CLI's config.",
			Serve:       locked(c, c.status),
			Unlogged:    true,
			CommandLine: true,
		},
		area.Method[addParams, hostproto.Client]{
			Name:        "clients.add",
			Description: "Writes Belay's entry into an agent CLI's config.",
			Serve:       locked(c, c.addOne),
			Log:         func(_ addParams, out hostproto.Client) string { return written("added Belay to", out) },
			CommandLine: true,
			Ask:         ask(c, "add Belay to %s", c.named),
		},
		area.Method[oneClient, hostproto.Client]{
			Name:        "clients.remove",
			Description: "Removes that entry, and revokes its registration.",
			Serve:       locked(c, c.removeOne),
			Log:         func(_ oneClient, out hostproto.Client) string { return "removed Belay from " + out.Name },
			CommandLine: true,
		},
		area.Method[access, hostproto.Clients]{
			Name:        "clients.setup",
			Description: "Adds Belay to every installed agent CLI that lacks it. One that failed is `blocked`.",
			Serve:       locked(c, c.setUp),
			Log: func(_ access, out hostproto.Clients) string {
				return written("added Belay to", out.Clients...)
			},
			CommandLine: true,
			Ask:         ask(c, "add Belay to %s", c.eligible),
		},
		area.Method[oneOrAll, hostproto.Clients]{
			Name:        "clients.repair",
			Description: "Writes missing or outdated entries again. One that failed is `blocked`.",
			Serve:       locked(c, c.repair),
			Log: func(_ oneOrAll, out hostproto.Clients) string {
				return written("repaired Belay's entry for", out.Clients...)
			},
			CommandLine: true,
			Ask:         ask(c, "repair Belay's entry for %s", c.broken),
		},
	}
}

// written says, for the activity log, which configs a method wrote to.
func written(action string, tried ...hostproto.Client) string {
	var done []string
	for _, client := range tried {
		if client.State != hostproto.ClientBlocked {
			done = append(done, fmt.Sprintf("%s at the %s level, in %s", client.Name, client.Level, client.Config))
		}
	}
	if len(done) == 0 {
		return ""
	}
	return action + " " + strings.Join(done, "; ")
}

func locked[In, Out any](c *connector, serve func(In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(_ context.Context, in In) (Out, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		return serve(in)
	}
}

func (c *connector) status(in oneOrAll) (hostproto.Clients, error) {
	found, err := c.inspectAll(in.Client)
	var result hostproto.Clients
	for _, s := range found {
		result.Clients = append(result.Clients, s.Client)
	}
	return result, err
}

func (c *connector) addOne(in addParams) (hostproto.Client, error) {
	chosen, err := c.named(in)
	if err != nil {
		return hostproto.Client{}, err
	}
	return c.add(chosen[0])
}

func (c *connector) removeOne(in oneClient) (hostproto.Client, error) {
	client, err := clients.Named(in.Client)
	if err != nil {
		return hostproto.Client{}, err
	}
	return c.remove(c.inspect(client))
}

func (c *connector) setUp(in access) (hostproto.Clients, error) {
	return c.addAll(c.eligible(in))
}

func (c *connector) repair(in oneOrAll) (hostproto.Clients, error) {
	return c.addAll(c.broken(in))
}

// addAll goes on after a client that fails, and reports it as blocked.
func (c *connector) addAll(chosen []inspection, err error) (hostproto.Clients, error) {
	result := hostproto.Clients{Clients: []hostproto.Client{}}
	for _, s := range chosen {
		added, err := c.add(s)
		if err != nil {
			added = s.Client
			added.State = hostproto.ClientBlocked
			added.Problem = err.Error()
		}
		result.Clients = append(result.Clients, added)
	}
	return result, err
}

// A choice returns the clients that a method would write to, each with the level and profile it would get.
type choice[In any] func(In) ([]inspection, error)

func (c *connector) named(in addParams) ([]inspection, error) {
	client, err := clients.Named(in.Client)
	if err != nil {
		return nil, err
	}
	s := c.inspect(client)
	if s.State == hostproto.ClientBlocked {
		return nil, nothingChanged(errors.New(s.Problem))
	}
	return c.withAccess(in.access, []inspection{s})
}

func (c *connector) eligible(in access) ([]inspection, error) {
	all, _ := c.inspectAll("")
	return c.withAccess(in, slices.DeleteFunc(all, func(s inspection) bool { return !s.Eligible }))
}

// broken keeps each registration as it is: a repair grants nothing new.
func (c *connector) broken(in oneOrAll) ([]inspection, error) {
	all, err := c.inspectAll(in.Client)
	switch {
	case err != nil:
		return nil, err
	case len(all) == 1 && !all[0].Repairable && all[0].Problem != "":
		return nil, nothingChanged(errors.New(all[0].Problem))
	case len(all) == 1 && all[0].State == hostproto.ClientAbsent:
		return nil, fmt.Errorf("there is nothing to repair: Belay has not been added to %s", all[0].Name)
	}
	return slices.DeleteFunc(all, func(s inspection) bool { return !s.Repairable }), nil
}

func (c *connector) withAccess(in access, chosen []inspection) ([]inspection, error) {
	if _, err := c.Registrations.Check(
		hostproto.Registration{Label: "Agent", Level: in.Level, Profile: in.Profile}); err != nil {
		return nil, err
	}
	for i, s := range chosen {
		chosen[i].Level = cmp.Or(in.Level, s.Level)
		chosen[i].Profile = cmp.Or(in.Profile, s.Profile)
	}
	return chosen, nil
}

// ask describes, for a card, what the command line wants.
func ask[In any](c *connector, sentence string, choose choice[In]) func(In) (string, []hostproto.Detail, error) {
	return func(in In) (string, []hostproto.Detail, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		chosen, err := choose(in)
		if err == nil && len(chosen) == 0 {
			err = errors.New("no client needs that")
		}
		var names []string
		var details []hostproto.Detail
		for _, s := range chosen {
			names = append(names, fmt.Sprintf("%s (%s level)", s.Name, s.Level))
			details = append(details, s.detail())
		}
		return fmt.Sprintf(sentence, strings.Join(names, ", ")), details, err
	}
}
