package runs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/control/approval"
	"belay/engine/internal/control/request"
	"belay/engine/internal/policy"
	"belay/engine/internal/tool"
	"belay/profiles"
)

const maxCommandText = 4000

// registration stands for all that a remembered answer covers, so that a run which would get more asks again.
func (r *run) registration() hostproto.Registration {
	program := r.program
	if r.launch.Known {
		program = r.launch.Label // its path changes with each update
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", program, r.folder, r.launch.Keys, r.destinations()))
	return hostproto.Registration{
		ID: fmt.Sprintf("%s%.12x", hostproto.RunRegistration, sum), Label: clip.Line(r.launch.Label, 60),
		Level: string(policy.Develop), Profile: profiles.All,
	}
}

func (r *run) destinations() (names []string) {
	for _, d := range r.launch.Destinations {
		names = append(names, d.String())
	}
	return names
}

// approve returns nil once the run's session is paired.
func (r *run) approve() error {
	rules := r.Rules.Current()
	_, remembered := rules.Pairing(r.session.Registration.ID)
	problem := r.Undo.Problem(r.folder)
	r.approvedWithoutCheckpoint = problem != "" || rules.YOLO
	asks := !rules.YOLO && (!remembered || problem != "")
	if asks {
		if err := r.ask(problem); err != nil {
			return err
		}
	}
	if err := r.openWorkspace(); err != nil {
		return err
	}
	if asks || rules.YOLO {
		r.session.PairAsAnswered(r.Sessions.RunGrant(r.workspace.ID))
	} else if !r.session.PairIfRemembered() {
		return errors.New("nothing was started, because the remembered answer was forgotten just now; run it again")
	}
	var grants []policy.SessionGrant
	for _, d := range r.launch.Destinations {
		grants = append(grants, policy.SessionGrant{Folder: r.folder, Class: policy.External, Destination: d})
	}
	r.session.Allow(grants)
	return r.check()
}

func (r *run) openWorkspace() error {
	space, err := r.Layout.OpenProject(r.folder)
	if err == nil {
		r.workspace = tool.Workspace{ID: space.ID, Name: space.Name, Path: space.Path}
	}
	return err
}

// ask raises the card. problem says why there will be no checkpoint, if that is known.
func (r *run) ask(problem string) error {
	entry := r.entry(toolName, "start "+r.commandText(), policy.Execute)
	_, err := r.Approver.Ask(r.session.Life, approval.Question{
		Card:    r.card(problem),
		Entry:   &entry,
		Raised:  func(string) { r.tell(hostproto.RunEvent{Kind: hostproto.RunAsking}) },
		Recheck: func(context.Context) error { return r.check() },
		Save: func(ctx context.Context, answer hostproto.Answer) error {
			if answer.Choice != hostproto.Remember {
				return nil
			}
			space, err := r.Layout.OpenProject(r.folder)
			if err != nil {
				return err
			}
			return r.session.RememberAnswer(ctx, r.Sessions.RunGrant(space.ID), r.extras())
		},
	})
	switch {
	case errors.Is(err, request.ErrExpired):
		return fmt.Errorf("nothing was started, because the request got no answer within %v", request.Lifetime)
	case err != nil:
		return errors.New("nothing was started, because the request was not approved in Belay")
	}
	return nil
}

// extras says what a run gets beside its grant.
func (r *run) extras() string {
	text := fmt.Sprintf("belay run starts %s with any arguments", r.launch.Label)
	if names := r.destinations(); len(names) > 0 {
		text += ". It connects to " + strings.Join(names, ", ")
	}
	if len(r.launch.Keys) > 0 {
		text += ". It can read " + strings.Join(r.launch.Keys, ", ")
	}
	return text
}

func (r *run) commandText() string {
	text, _ := redact.Text(policy.QuoteArgv(r.argv))
	return text
}

func (r *run) card(problem string) hostproto.Request {
	s := r.session
	card := hostproto.Request{
		Kind:      hostproto.KindRun,
		Summary:   fmt.Sprintf("%s wants to work in %s, inside the sandbox", s.Registration.Label, r.folder),
		Choices:   []string{hostproto.Deny, hostproto.ForSession, hostproto.Remember},
		SessionID: s.ID, Label: s.Registration.Label, Level: s.Registration.Level, Chain: s.Chain,
		Grants:    "it edits and runs commands there without asking, with its own tools or Belay's. You can undo that",
		Remembers: "the same whenever belay run starts it in this folder, with any arguments",
	}
	add := func(label, text string) {
		if text != "" {
			card.Details = append(card.Details, hostproto.Detail{Label: label, Text: text})
		}
	}
	command, cut := clip.Lines(r.commandText(), maxCommandText)
	if cut {
		command += " […]"
	}
	add("Runs", command)
	switch rules := r.Rules.Current(); rules.Network(r.folder) {
	case policy.NetworkOpen:
		add("Connects to", "anywhere, since this folder's network is open")
	case policy.NetworkOff:
		add("Connects to", "nothing, since this folder's network is off")
	case policy.NetworkFiltered:
		if names := r.destinations(); len(names) > 0 {
			add("Connects to", strings.Join(names, ", ")+". Any other destination asks")
		} else {
			add("Connects to", "only the destinations that you allow")
		}
	}
	secrets := slices.Clone(r.launch.Keys)
	if r.launch.Known {
		secrets = append(secrets, "the sign-in that you make inside")
	}
	add("It and its commands can read", strings.Join(secrets, ", "))
	add("Belay's tools", "files, commands, terminals, Git and the browser, in this folder")
	add("Program", r.program)
	if r.Rules.Current().Mode(r.folder) == policy.AlwaysAsk {
		card.Grants = "it works there. Its tool calls ask where its hooks report them"
	}
	if problem != "" {
		card.Grants = "it works there, with no way back"
		card.Classes = []string{string(policy.Overwrite)}
		add("No way back", problem)
	}
	return card
}
