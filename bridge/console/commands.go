package console

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"belay/engine/hostproto"
)

const help = `once N, session N, remember N   approve request N; a pairing takes the last two, and then any of
                        contained=on|off  workspaces=NAME,…  permissions=…  shell=bash|zsh
                        origins=…  devices=…  packages=…
contained N             approve it, and allow contained work for the session
deny N [REASON]         refuse it; the agent is told the reason
show                    the whole of the request on show
clients                 which agent CLIs are installed and set up
add CLIENT [LEVEL] [PROFILE]   write Belay into an agent CLI's config; remove CLIENT takes it out
repair [CLIENT]         write missing or outdated entries again
connect [LEVEL] [LABEL] register an agent, and print the entry to paste
open FOLDER             open a project
sessions, stop          list the sessions; end them all
undo                    list what can be taken back
undo [since] ID [PATH]  preview taking back an operation or a session; then undo yes
start, pause            serve agents, or not
rules                   what agents may do in the project in front
mode smart|ask|auto     how readily that project asks
block CLASS PATTERN     block a class there; unblock ID removes a block
forget ID               forget a remembered pairing; rules lists them
shell, python, yolo, sandbox, network   followed by on or off
destination allow|block PATTERN   for commands there, as in example.com or localhost:5432
destination remove ID   take such a rule out again
network open|filtered   let commands there reach anything, or only allowed destinations
link                    a new link to the web interface
quit`

func (c *Console) runCommand(ctx context.Context, words []string) error {
	if len(words) == 0 {
		return nil
	}
	word := func(i int) string {
		if i >= len(words) {
			return ""
		}
		return words[i]
	}
	switch words[0] {
	case hostproto.Once, hostproto.ForSession, hostproto.Remember, hostproto.Deny, containedAnswer:
		return c.answer(ctx, words)
	case "confirm":
		return errors.New("no change is waiting for a confirmation")
	case "show":
		if c.card == nil {
			return errors.New("no request is waiting")
		}
		printEvidence(c.out, *c.card, -1)
	case "clients", "add", "remove", "repair":
		return c.clients(ctx, words[0], hostproto.ClientChange{Client: word(1), Level: word(2), Profile: word(3)})
	case "connect":
		return c.connect(ctx, words[1:])
	case "open":
		folder := strings.Join(words[1:], " ")
		if abs, err := filepath.Abs(folder); err == nil && !strings.HasPrefix(folder, "~") {
			folder = abs
		}
		return c.do(ctx, "project.open", map[string]string{"path": folder}, "Opened.")
	case "sessions":
		state, err := c.state(ctx)
		for _, s := range state.Sessions {
			fmt.Fprintf(c.out, "%s  %s  %s\n", s.ID, s.Level, Visible(s.Label))
		}
		fmt.Fprintf(c.out, "%d in all.\n", len(state.Sessions))
		return err
	case "stop":
		return c.do(ctx, "sessions.stop", map[string]string{"id": word(1)}, "Stopped.")
	case "start", "pause":
		return c.do(ctx, "server.set", map[string]bool{"running": words[0] == "start"}, "Done.")
	case "rules", "mode", "block", "unblock", "forget", "shell", "python", "yolo", "sandbox", "network", "destination":
		return c.rules(ctx, words[0], word(1), strings.Join(words[min(2, len(words)):], " "))
	case "undo":
		return c.undo(ctx, words[1:])
	case "link":
		if c.Link == nil {
			return errors.New("the web interface is off; start Belay with --host auto or web")
		}
		fmt.Fprintln(c.out, c.Link())
	default:
		fmt.Fprintln(c.out, help)
	}
	return nil
}

func (c *Console) do(ctx context.Context, method string, params any, done string) error {
	err := c.call(ctx, method, params, nil)
	if err == nil {
		fmt.Fprintln(c.out, done)
	}
	return err
}

// answer wants the request's number, so that a line typed for one request never answers the next.
func (c *Console) answer(ctx context.Context, words []string) error {
	if c.card == nil {
		return errors.New("no request is waiting")
	}
	if len(words) < 2 || words[1] != strconv.Itoa(c.number) {
		return fmt.Errorf("name the request: %s %d", words[0], c.number)
	}
	answer, err := c.readAnswer(ctx, words[0], words[2:])
	if err != nil {
		return err
	}
	var result struct{ Void bool }
	if err := c.call(ctx, "request.answer", answer, &result); err != nil {
		return err
	}
	if result.Void {
		fmt.Fprintf(c.out, "[%d] Nothing was done: a file or rule changed while it waited.\n", c.number)
	} else {
		fmt.Fprintf(c.out, "[%d] answered: %s.\n", c.number, words[0])
	}
	c.card = nil
	return nil
}

// containedAnswer is typed for the choice session with contained work.
const containedAnswer = "contained"

func (c *Console) readAnswer(ctx context.Context, choice string, rest []string) (hostproto.Answer, error) {
	answer := hostproto.Answer{ID: c.card.ID, Choice: choice}
	if choice == hostproto.Deny {
		answer.Reason = strings.Join(rest, " ")
		return answer, nil
	}
	if c.card.Suggested != nil {
		answer.Grant = *c.card.Suggested
	}
	if choice == containedAnswer {
		answer.Choice, answer.Contained = hostproto.ForSession, true
	}
	for _, setting := range rest {
		if err := c.changeGrant(ctx, &answer.Grant, setting); err != nil {
			return answer, err
		}
	}
	return answer, nil
}

func (c *Console) changeGrant(ctx context.Context, g *hostproto.Grant, setting string) error {
	name, value, _ := strings.Cut(setting, "=")
	items := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	lists := map[string]*[]string{
		"workspaces":  &g.WorkspaceIDs,
		"permissions": &g.Permissions,
		"origins":     &g.Origins,
		"devices":     &g.Devices,
		"packages":    &g.Packages,
	}
	switch {
	case name == "shell":
		g.Shell = value
		return nil
	case name == "contained" && (value == "on" || value == "off"):
		g.Contained = value == "on"
		return nil
	case name == "contained":
		return errors.New("type contained=on, or contained=off")
	case lists[name] == nil:
		return fmt.Errorf("%q is not part of a pairing; see help", name)
	}
	*lists[name] = items
	state, err := c.state(ctx)
	for _, w := range state.Workspaces {
		if at := slices.Index(g.WorkspaceIDs, w.Name); at >= 0 {
			g.WorkspaceIDs[at] = w.ID
		}
	}
	return err
}

func (c *Console) connect(ctx context.Context, words []string) error {
	r := hostproto.NewRegistration{Label: "Agent"}
	if len(words) > 0 && slices.Contains([]string{"observe", "develop", "full"}, words[0]) {
		r.Level, words = words[0], words[1:]
	}
	if len(words) > 0 {
		r.Label = strings.Join(words, " ")
	}
	var created hostproto.Registration
	err := c.call(ctx, "registration.create", r, &created)
	if err == nil {
		PrintEntry(c.out, created)
	}
	return err
}
