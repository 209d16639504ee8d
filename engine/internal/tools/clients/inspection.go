package clients

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"belay/engine/hostproto"
	"belay/engine/internal/integrations/clients"
	"belay/engine/internal/policy"
)

// inspection is the state of a client's entry, with what was read to find out.
type inspection struct {
	hostproto.Client
	client         clients.Client
	config         clients.Config
	registration   hostproto.Registration // with its Command and Args; the zero value if it has none
	fallbackConfig string                 // the config whose entry it uses when it has none of its own
}

// inspectAll inspects the client of this name, or all of them for "".
func (c *connector) inspectAll(name string) (found []inspection, err error) {
	chosen := clients.All()
	if name != "" {
		chosen[0], err = clients.Named(name)
		if err != nil {
			return nil, err
		}
		chosen = chosen[:1]
	}
	for _, client := range chosen {
		found = append(found, c.inspect(client))
	}
	return found, nil
}

func (c *connector) inspect(client clients.Client) inspection {
	s := inspection{client: client}
	s.ID = client.ID()
	s.Name = client.Name
	s.ToolCap = client.ToolCap
	for _, name := range client.Programs {
		if path, err := c.Launcher.LookPath(name); err == nil {
			s.Program = cmp.Or(s.Program, path)
		}
	}
	candidates, err := client.Paths(c.UserHome, c.Launcher.Getenv)
	if err == nil {
		s.config, err = client.Read(candidates...)
	}
	// A token that the owner pasted counts as much as one that Belay wrote.
	_, token, _ := s.config.Launch()
	pasted, _ := c.Registrations.Verify(token)
	s.registration, _ = c.Registrations.Get(cmp.Or(pasted.ID, c.records[s.ID].RegistrationID))
	s.Config = s.config.Path
	s.Pasted = pasted.ID != "" && pasted.Client != s.ID
	s.Level = cmp.Or(s.registration.Level, string(policy.Develop))
	s.Profile = cmp.Or(s.registration.Profile, client.Profile())
	if err = cmp.Or(err, s.config.CheckIsOurs()); err != nil {
		s.State = hostproto.ClientBlocked
		s.Problem = err.Error()
	} else {
		s.State, s.Problem, s.Repairable = s.entryState()
	}
	if _, _, known := c.Rules.Current().ProfileTools(s.Profile); !known && s.State == hostproto.ClientReady {
		s.State = hostproto.ClientRevoked
		s.Problem = fmt.Sprintf("its profile, %s, no longer exists; add Belay again", s.Profile)
		s.Profile = client.Profile()
	}
	if s.Program != "" || s.config.HasEntry() {
		c.findFallbackConfig(&s)
	}
	needsEntry := []string{hostproto.ClientAbsent, hostproto.ClientRevoked, hostproto.ClientBorrowed}
	s.Eligible = s.Program != "" && slices.Contains(needsEntry, s.State)
	return s
}

// findFallbackConfig notes whether the client can start Belay with another client's token.
func (c *connector) findFallbackConfig(s *inspection) {
	for _, config := range s.config.FallbackConfigs(c.UserHome, c.Launcher.Getenv) {
		_, token, _ := config.Launch()
		lent, _ := c.Registrations.Verify(token)
		if lent.ID == "" {
			continue
		}
		s.fallbackConfig = config.Path
		borrowing := fmt.Sprintf("it uses the entry in %s, and so connects as %s at the %s level",
			config.Path, lent.Label, lent.Level)
		switch s.State {
		case hostproto.ClientAbsent:
			s.State = hostproto.ClientBorrowed
			s.Problem = borrowing + "; add Belay to give it a level of its own, or remove Belay to stop that"
		case hostproto.ClientMissing:
			s.Problem += "; meanwhile " + borrowing
		}
		return
	}
}

func (s inspection) entryState() (state, problem string, repairable bool) {
	registered := s.registration.ID != ""
	switch {
	case !registered && !s.config.HasEntry():
		return hostproto.ClientAbsent, "", false
	case !registered:
		return hostproto.ClientRevoked, "the token was revoked, or is another Belay's; add Belay again", false
	case !s.config.HasEntry():
		return hostproto.ClientMissing, "the entry is gone from " + s.Config, true
	case s.config.SwitchedOff():
		return hostproto.ClientOff, "the entry is switched off in " + s.Config, true
	case !s.startsThisBelay():
		return hostproto.ClientOutdated, "the entry no longer starts this Belay with its token", true
	}
	if problem, repairable := s.config.Exclusion(); problem != "" {
		return hostproto.ClientOff, problem, repairable
	}
	return hostproto.ClientReady, "", false
}

// startsThisBelay does not expect a pasted entry to have the optional fields that Belay would write.
func (s inspection) startsThisBelay() bool {
	argv := s.argv(s.registration)
	if s.Pasted {
		return s.config.StartsByDefault(argv)
	}
	return s.config.Starts(argv)
}

// argv returns what the entry should start. A link to this program that it names already stays.
func (s inspection) argv(r hostproto.Registration) []string {
	program, _, _ := s.config.Launch()
	named, _ := os.Stat(program)
	if own, _ := os.Stat(r.Command); !os.SameFile(named, own) || program[0] != '/' {
		program = r.Command
	}
	return append([]string{program}, r.Args...)
}

func (s inspection) detail() hostproto.Detail {
	return hostproto.Detail{
		Label: s.Name, Text: fmt.Sprintf("%s\nLevel: %s\nProfile: %s", s.Config, s.Level, s.Profile),
	}
}

// checks has a line for each client that is installed or set up.
func (c *connector) checks() (checks []hostproto.Check) {
	c.mu.Lock()
	defer c.mu.Unlock()
	all, _ := c.inspectAll("")
	for _, s := range all {
		check := hostproto.Check{
			Name: s.ID, Text: s.Problem, Optional: s.registration.ID == "" || s.State == hostproto.ClientOff,
		}
		switch {
		case s.State == hostproto.ClientReady:
			check.OK = true
			check.Text = "set up in " + s.Config
		case s.Repairable:
			check.Text += "; run belay clients repair " + s.ID
		case s.Program == "" && s.registration.ID == "":
			continue
		case s.State == hostproto.ClientAbsent:
			check.Text = "installed, but not set up; run belay clients add " + s.ID
		}
		checks = append(checks, check)
	}
	return checks
}
