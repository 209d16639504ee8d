package gate

import (
	"fmt"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
)

// Limits of what a card shows. It says where something was left out.
const (
	maxCardText  = 256 << 10
	maxCardPaths = 200
)

func (a *attempt) card(q question) hostproto.Request {
	reg, offer := a.caller.Registration, a.decision.Offer
	card := hostproto.Request{
		Kind: hostproto.KindCall, Summary: a.caller.Name() + " wants to " + clip.Line(q.summary, 300),
		Choices:   []string{hostproto.Deny, hostproto.Once},
		SessionID: a.caller.ID, Label: reg.Label, Number: a.caller.Number, Level: reg.Level, Chain: a.caller.Chain,
		Tool: tool.Prefix + a.tool.Name, Classes: policy.ClassNames(q.classes), WorkspaceID: a.call.Workspace.ID,
		Reason: a.decision.Reason, Diff: q.evidence.Diff, Unisolated: q.effect.Unisolated,
	}
	if len(offer.Grants) > 0 {
		card.Choices = append(card.Choices, hostproto.ForSession)
		card.Grants = sentence(offer.Grants)
	}
	if len(offer.Remember) > 0 {
		card.Choices = append(card.Choices, hostproto.Remember)
		card.Remembers = sentence(offer.Remember)
		card.Remembers += ", for every agent from now on"
	}
	card.OffersContained = offer.Contained && a.caller.CanContain(a.call.Subject.Folder)
	card.Destructive = destructiveParts(q.effect.Commands)
	add := func(label string, lines ...string) {
		text := clip.LinesWithNote(strings.Join(lines, "\n"), maxCardText)
		if text != "" && !slices.ContainsFunc(card.Details, func(d hostproto.Detail) bool { return d.Text == text }) {
			card.Details = append(card.Details, hostproto.Detail{Label: label, Text: text})
		}
	}
	add("No way back", q.noCheckpointReason)
	for _, detail := range q.evidence.Details {
		add(detail.Label, detail.Text)
	}
	var commands []string
	folder := a.call.Subject.Folder
	for _, c := range q.effect.Commands {
		commands = append(commands, policy.QuoteArgv(c.Argv))
	}
	if len(commands) > 0 {
		folder = q.effect.Commands[0].Dir
	}
	add("Runs", commands...)
	add("Folder", folder)
	add("Paths", a.paths(q.effect.Paths)...)
	return card
}

// destructiveParts says, a sentence each, what the first few commands that destroy something would do.
func destructiveParts(commands []policy.Command) string {
	const most = 3
	var sentences []string
	for _, c := range commands {
		if does := policy.Destructive(c.Argv); does != "" && len(sentences) < most {
			command := clip.Line(policy.QuoteArgv(c.Argv), 80)
			sentences = append(sentences, fmt.Sprintf("`%s` %s.", command, clip.Line(does, 160)))
		}
	}
	return strings.Join(sentences, " ")
}

func (a *attempt) paths(accesses []policy.Access) (lines []string) {
	for _, access := range accesses[:min(len(accesses), maxCardPaths)] {
		line := string(access.Class) + " " + policy.QuoteArgv([]string{a.call.Name(access.Written)})
		if access.Real != access.Written {
			line += " → " + policy.QuoteArgv([]string{a.call.Name(access.Real)})
		}
		lines = append(lines, line)
	}
	if more := len(accesses) - maxCardPaths; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func sentence[T fmt.Stringer](items []T) string {
	var parts []string
	for _, item := range items {
		if text := item.String(); !slices.Contains(parts, text) {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, ", and ")
}
