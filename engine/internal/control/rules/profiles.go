package rules

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/policy"
	"belay/profiles"
)

// ownProfiles is the kind of Rules.Profiles.
type ownProfiles struct{}

func (p ownProfiles) ops() []op {
	return []op{
		{name: "profile.add", params: "name tools", edit: p.add},
		{name: "profile.set", params: "name newName tools", edit: p.set},
		{name: "profile.remove", params: "name", edit: p.remove},
	}
}

func checkProfileName(name string) error {
	if _, builtin := profiles.Agents()[name]; builtin || name == profiles.All || !isName(name) {
		return errors.New("a profile's name must be one word, and not that of a built-in profile")
	}
	return nil
}

func deleteProfile(r *policy.Rules, name string) {
	r.Profiles = slices.DeleteFunc(r.Profiles, func(p policy.Profile) bool { return p.Name == name })
}

func (p ownProfiles) add(o *Op, r *policy.Rules) error {
	if _, _, taken := r.ProfileTools(o.Name); taken && o.Name != "" {
		return fmt.Errorf("there is already a profile called %s; choose another name", o.Name)
	}
	return p.save(o, r)
}

// set replaces a profile, or adds it. With a new name, the old one goes.
func (p ownProfiles) set(o *Op, r *policy.Rules) error {
	if o.NewName == "" || o.NewName == o.Name {
		return p.save(o, r)
	}
	if users := o.usersOf(o.Name); len(users) > 0 {
		return fmt.Errorf("the profile %s cannot be renamed while %s uses it", o.Name, strings.Join(users, ", "))
	}
	if err := p.remove(o, r); err != nil {
		return err
	}
	renamed := *o
	renamed.Name = o.NewName
	o.Done = fmt.Sprintf("renamed the profile %s to %s: %s", o.Name, o.NewName, strings.Join(o.Tools, ", "))
	return p.add(&renamed, r)
}

func (ownProfiles) save(o *Op, r *policy.Rules) error {
	if err := checkProfileName(o.Name); err != nil {
		return err
	}
	// Without these an agent could neither pair nor wait for an answer.
	tools := map[string]bool{
		"status": true, "diagnostics": true, "connect": true, "operation_get": true, "operation_cancel": true,
	}
	for _, written := range o.Tools {
		name, err := o.tool(written)
		if err != nil {
			return err
		}
		tools[name] = true
	}
	deleteProfile(r, o.Name)
	r.Profiles = append(r.Profiles, policy.Profile{Name: o.Name, Tools: slices.Sorted(maps.Keys(tools))})
	o.Done = fmt.Sprintf("saved the profile %s: %s", o.Name, strings.Join(o.Tools, ", "))
	return nil
}

func (ownProfiles) remove(o *Op, r *policy.Rules) error {
	if err := checkProfileName(o.Name); err != nil {
		return err
	}
	if _, _, known := r.ProfileTools(o.Name); !known {
		return fmt.Errorf("there is no profile %q", o.Name)
	}
	if users := o.usersOf(o.Name); len(users) > 0 {
		return fmt.Errorf("the profile %s is used by %s; change or remove that agent first",
			o.Name, strings.Join(users, ", "))
	}
	deleteProfile(r, o.Name)
	o.Done = "removed the profile " + o.Name
	return nil
}

// usersOf returns the labels of the registrations that have a profile.
func (o *Op) usersOf(profile string) (labels []string) {
	for _, reg := range o.Registrations {
		if reg.Profile == profile {
			labels = append(labels, reg.Label)
		}
	}
	return labels
}

func (ownProfiles) loosens(before, after *policy.Rules) (lines []string) {
	for _, profile := range after.Profiles {
		had, _, _ := before.ProfileTools(profile.Name)
		gained := slices.DeleteFunc(slices.Clone(profile.Tools), func(tool string) bool {
			return slices.Contains(had, tool)
		})
		if len(gained) > 0 {
			lines = append(lines,
				fmt.Sprintf("Give the profile %s these tools: %s", profile.Name, strings.Join(gained, ", ")))
		}
	}
	return lines
}

func (ownProfiles) keepRestrictions(_, _ *policy.Rules) {}

func (ownProfiles) resetFolder(*policy.Rules, string) {}

func (ownProfiles) count(r *policy.Rules) int { return len(r.Profiles) }

func (ownProfiles) copyList(r *policy.Rules) { r.Profiles = slices.Clone(r.Profiles) }

func (ownProfiles) fill(page *hostproto.RulesPage, r *policy.Rules, _ string) {
	for _, own := range r.Profiles {
		page.Profiles = append(page.Profiles, hostproto.Profile{Name: own.Name, Tools: own.Tools})
	}
}
