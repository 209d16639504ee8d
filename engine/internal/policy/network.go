package policy

import (
	"fmt"
	"strings"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/paths"
)

// Network is what sandboxed commands in a folder can reach.
type Network string

// The three settings.
const (
	NetworkOff      Network = "off"      // only their own loopback
	NetworkFiltered Network = "filtered" // what Belay's proxy lets through
	NetworkOpen     Network = "open"     // all that the owner can
)

// Network returns the setting that holds in a folder.
func (r *Rules) Network(folder string) Network {
	switch {
	case !r.Networked(folder):
		return NetworkOff
	case r.NetworkOpened(folder):
		return NetworkOpen
	}
	return NetworkFiltered
}

// NetworkOpened reports whether a folder's network bypasses the proxy while it is on.
func (r *Rules) NetworkOpened(folder string) bool {
	open := inherited(r, folder, func(f Folder) *bool { return f.NetworkOpen }, stricterSwitch(false))
	return open != nil && *open
}

// DestinationRule allows or blocks destinations.
type DestinationRule struct {
	ID      string `json:"id"`
	Folder  string `json:"folder,omitempty"` // "" for all folders
	Pattern string `json:"pattern"`          // a DestinationPattern's String
}

func (r DestinationRule) String() string { return r.Pattern + " " + inFolder(r.Folder) }

// destinationIndex holds rules by the name in their pattern.
type destinationIndex map[string][]indexedRule

type indexedRule struct {
	DestinationRule
	pattern DestinationPattern
}

func indexDestinations(rules []DestinationRule) destinationIndex {
	index := destinationIndex{}
	for _, rule := range rules {
		if pattern, err := ParseDestinationPattern(rule.Pattern); err == nil {
			index[pattern.Name] = append(index[pattern.Name], indexedRule{rule, pattern})
		}
	}
	return index
}

// find returns a rule that holds in the folder and covers d. One for the full name comes before a wildcard.
func (index destinationIndex) find(
	folder string, inside func(folder, path string) bool,
	d Destination, covers func(DestinationPattern, Destination) bool,
) *indexedRule {
	for name, more := d.Name, true; more; _, name, more = strings.Cut(name, ".") {
		for i, rule := range index[name] {
			if covers(rule.pattern, d) && (rule.Folder == "" || inside(rule.Folder, folder)) {
				return &index[name][i]
			}
		}
	}
	return nil
}

// DecideDestination judges a connection that one of the subject's sandboxed commands wants to open.
func DecideDestination(b *CompiledRules, s *Subject, d Destination) Decision {
	decision := b.decideDestination(s, d)
	decision.Classes = []Class{External}
	return decision
}

func (b *CompiledRules) decideDestination(s *Subject, d Destination) Decision {
	if !s.Paired {
		return deny(BySession, fault.ControlRevoked, "the session has ended, or no longer holds this workspace")
	}
	switch b.Network(s.Folder) {
	case NetworkOff:
		return deny(BySwitch, fault.Blocked,
			"the network is off in this folder; only the owner can turn it on, under Tools & Security")
	case NetworkOpen:
		return Decision{
			Verdict: Run, Precedence: BySwitch, Reason: "the folder's network is open, so nothing is filtered",
		}
	}
	if denial := b.BlockDestination(s, d); denial.Verdict == Deny {
		return denial
	}
	if b.YOLO {
		return Decision{Verdict: Run, Precedence: ByYOLO, Reason: "YOLO is on"}
	}
	for _, g := range s.Grants {
		if g.Destination == d && g.Folder == s.Folder {
			return Decision{Verdict: Run, Precedence: BySmart, Rule: g.ID, Reason: "a session grant covers it"}
		}
	}
	if rule := b.allowedDestinations.find(s.Folder, paths.Inside, d, DestinationPattern.Allows); rule != nil {
		return Decision{
			Verdict: Run, Precedence: BySmart, Rule: rule.ID, Wildcard: rule.pattern.Wildcard,
			Reason: fmt.Sprintf("the owner allows connections to %s", rule.DestinationRule),
		}
	}
	return Decision{
		Verdict: Ask, Precedence: ByAlwaysAsk, Reason: "a new destination asks in every mode but YOLO",
		Offer: Offer{Grants: []SessionGrant{{Folder: s.Folder, Class: External, Destination: d}}},
	}
}

// BlockDestination denies a destination that a block covers: its own, or one on all that leaves the machine.
func (b *CompiledRules) BlockDestination(s *Subject, d Destination) Decision {
	if rule := b.blockedDestinations.find(s.Folder, paths.InsideFolded, d, DestinationPattern.Blocks); rule != nil {
		denial := deny(ByBlock, fault.Blocked,
			"the owner blocks connections to %s; only the owner can remove a block", rule.DestinationRule)
		denial.Rule = rule.ID
		return denial
	}
	if rule := b.Block(s, "", External, s.Folder); rule != nil && d.Name != Localhost {
		denial := deny(ByBlock, fault.Blocked, "the owner blocks %s; only the owner can remove a block", rule)
		denial.Rule = rule.ID
		return denial
	}
	return Decision{Verdict: Run}
}
