package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Pairing is an answer to a pairing request that also holds for the registration's later connections.
type Pairing struct {
	ID            string            `json:"id"`
	Registration  string            `json:"registration"`
	Label         string            `json:"label"`
	Level         Level             `json:"level"`
	Workspaces    []PairedWorkspace `json:"workspaces,omitempty"`
	Permissions   []string          `json:"permissions,omitempty"`
	Contained     bool              `json:"contained,omitempty"`
	Shell         string            `json:"shell,omitempty"`
	Origins       []string          `json:"origins,omitempty"`
	Devices       []string          `json:"devices,omitempty"`
	Packages      []string          `json:"packages,omitempty"`
	Conversations []string          `json:"conversations,omitempty"`
	// Also says what the registration itself stands for, where that gives more than the lists above.
	Also string `json:"also,omitempty"`
}

// PairedWorkspace has the folder too, since a project that is closed and opened again gets a new id.
type PairedWorkspace struct {
	ID     string `json:"id"`
	Folder string `json:"folder"`
}

// Pairing returns a registration's remembered pairing.
func (r *Rules) Pairing(registration string) (Pairing, bool) {
	at := slices.IndexFunc(r.Pairings, func(p Pairing) bool { return p.Registration == registration })
	if at < 0 {
		return Pairing{}, false
	}
	return r.Pairings[at], true
}

// Within reports whether p gives nothing that wider does not.
func (p Pairing) Within(wider Pairing) bool {
	sameAgent := p.Registration == wider.Registration && p.Label == wider.Label
	sameLevel := p.Level == wider.Level && p.Also == wider.Also
	addsContained := p.Contained && !wider.Contained
	addsShell := p.Shell != "" && p.Shell != wider.Shell
	if !sameAgent || !sameLevel || addsContained || addsShell {
		return false
	}
	return subset(p.Workspaces, wider.Workspaces) &&
		subset(p.Permissions, wider.Permissions) &&
		subset(p.Conversations, wider.Conversations) &&
		subsetOrAny(p.Origins, wider.Origins) &&
		subsetOrAny(p.Devices, wider.Devices) &&
		subsetOrAny(p.Packages, wider.Packages)
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

func subsetOrAny(some, all []string) bool { return slices.Contains(all, "*") || subset(some, all) }

// String names all that the pairing gives.
func (p Pairing) String() string {
	var folders, may []string
	for _, w := range p.Workspaces {
		folders = append(folders, w.Folder)
	}
	for _, name := range p.Permissions {
		may = append(may, Permission(name).Title())
	}
	text := fmt.Sprintf("%s at the %s level", p.Label, p.Level)
	add := func(format, separator string, items []string) {
		if len(items) > 0 {
			text += fmt.Sprintf(format, strings.Join(items, separator))
		}
	}
	add(" in %s", ", ", folders)
	if p.Contained {
		text += ", with contained work"
	}
	add(". It may %s", "; ", may)
	add(". Shell: %s", "", strings.Fields(p.Shell))
	add(". Origins: %s", ", ", p.Origins)
	add(". Devices: %s", ", ", p.Devices)
	add(". Packages: %s", ", ", p.Packages)
	add(". Conversations: %s", ", ", p.Conversations)
	if p.Also != "" {
		text += ". " + p.Also
	}
	return text
}
