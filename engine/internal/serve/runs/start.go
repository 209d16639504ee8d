package runs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"belay/engine/hostproto"
	"belay/engine/internal/base/discovery"
	"belay/engine/internal/base/paths"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/job"
	"belay/engine/internal/run/launch"
	"belay/engine/internal/serve/door"
)

// TokenVariable holds, inside a run, the token with which Belay's relay and hook find the run's own socket.
const TokenVariable = "BELAY_RUN"

// runToEnd runs an approved program to its end, and reports.
func (r *run) runToEnd(streams []*os.File) error {
	if err := r.launch.Prepare(); err != nil {
		return err
	}
	// The name is no longer than the engine's, whose path may be as long as a socket's can be.
	number := strconv.FormatInt(r.lastSocket.Add(1)%(36*36*36), 36)
	socket := filepath.Join(r.sockets, r.socketStart+number+socketSuffix)
	inside, err := door.OpenInside(r.Parts, r.session, socket, r.answerHook)
	if err != nil {
		return err
	}
	defer inside.Close()

	if err := r.beginTurn("run " + r.commandText()); err != nil {
		return fmt.Errorf("nothing was started, because Belay cannot record it (%w); is the disk full?", err)
	}
	defer r.endLastTurn()
	if problem := r.turnProblem(); problem != "" && !r.approvedWithoutCheckpoint {
		return fmt.Errorf("nothing was started, because %s; run it again to be asked about going on with no way back",
			problem)
	}
	r.process, err = r.Launcher.Start(r.session.Life, r.spec(streams, socket))
	if err != nil {
		return err
	}
	close(r.started)
	closeAll(streams)
	r.tell(hostproto.RunEvent{Kind: hostproto.RunStarted, SessionID: r.session.ID, Notes: r.launch.Notes})

	r.followCards()
	exit := r.process.Wait()
	r.endLastTurn()
	r.tell(hostproto.RunEvent{Kind: hostproto.RunEnded, Report: r.report(exit)})
	return nil
}

func (r *run) spec(streams []*os.File, socket string) launch.Spec {
	registration := r.session.Registration
	token := r.Registrations.Sign(discovery.Claims{
		ID: registration.ID, Label: registration.Label, Level: registration.Level, Profile: registration.Profile,
		Socket: socket,
	})
	spec := launch.Spec{
		Scope: &launch.Scope{
			Session: r.session.ID, Workspace: r.folder, Rules: r.Rules.Current(), Subject: r.subject(),
			Life: r.session.Life, Refused: r.refused,
			Unwanted: func(d policy.Destination) bool { return r.launch.IsUnwanted(d, r.hasCalledATool.Load()) },
		},
		Program:   r.belay,
		Argv:      slices.Concat([]string{r.belay, job.Argument, r.program}, r.launch.Argv),
		Text:      r.commandText(),
		Dir:       r.dir,
		CallerEnv: r.env,
		Env:       append(slices.Clone(r.launch.Env), TokenVariable+"="+token),
		Home:      r.launch.Home,
		Readable:  append(r.programFiles(), r.belay),
		Writable:  []string{socket},
		Files:     streams[3:],
	}
	for _, entry := range r.env {
		// These describe the person's terminal, which the program draws on.
		if strings.HasPrefix(entry, "TERM_PROGRAM") {
			spec.Env = append(spec.Env, entry)
		}
	}
	if r.launch.SignIn != "" {
		spec.Writable = append(spec.Writable, r.launch.SignIn)
	}
	if slices.ContainsFunc(streams[:3], func(stream *os.File) bool { return !isTerminal(stream) }) {
		spec.Stdin = streams[0]
		spec.Stdout = streams[1]
		spec.Stderr = streams[2]
	} else {
		spec.Terminal = streams[0]
	}
	return spec
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && term.IsTerminal(int(file.Fd()))
}

// programFiles returns what must be shown for the program to start. What is in the workspace is there anyway.
func (r *run) programFiles() []string {
	subject := r.subject()
	return slices.DeleteFunc(slices.Clone(r.needs), func(path string) bool {
		return paths.Inside(r.folder, path) || paths.Inside(path, r.folder) || paths.Inside(path, r.UserHome) ||
			subject.Protects(path)
	})
}

// followCards tells belay run which of the session's cards wait, until the program has ended.
func (r *run) followCards() {
	var told []string
	for {
		cards, changed := r.Requests.Summaries(r.session.ID)
		if !slices.Equal(cards, told) {
			r.tell(hostproto.RunEvent{Kind: hostproto.RunWaiting, Cards: cards})
			told = cards
		}
		select {
		case <-changed:
		case <-r.process.Exited():
			return
		}
	}
}
