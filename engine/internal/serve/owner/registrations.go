package owner

import (
	"context"
	"fmt"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/control/area"
)

func registrationOf(in hostproto.NewRegistration) hostproto.Registration {
	return hostproto.Registration{
		Label: in.Label, Level: in.Level, Profile: in.Profile, Roots: in.Roots, Automation: in.Automation,
	}
}

func (o owner) register(_ context.Context, in hostproto.NewRegistration) (hostproto.Registration, error) {
	defer o.Host.Changed("state")
	return o.Registrations.Create(registrationOf(in))
}

func (o owner) askToRegister(in hostproto.NewRegistration) (string, []hostproto.Detail, error) {
	r, err := o.Registrations.Check(registrationOf(in))
	details := []hostproto.Detail{{Label: "Profile", Text: r.Profile}}
	if len(r.Roots) > 0 {
		details = append(details, hostproto.Detail{Label: "Also reaches", Text: strings.Join(r.Roots, "\n")})
	}
	if r.Automation {
		details = append(details, hostproto.Detail{
			Label: "Automation", Text: "One pairing serves every script until Belay quits.",
		})
	}
	return fmt.Sprintf("register %s at the %s level", r.Label, r.Level), details, err
}

type registrationList struct {
	Registrations []hostproto.Registration `json:"registrations"`
}

func (o owner) registrations(context.Context, area.None) (registrationList, error) {
	return registrationList{o.Registrations.All()}, nil
}

func (o owner) revoke(_ context.Context, in byID) (namedResult, error) {
	defer o.Host.Changed("registrations")
	r, _ := o.Registrations.Get(in.ID) // Revoke refuses an unknown id
	return namedResult{r.Label}, o.Sessions.Revoke(in.ID)
}
