package runs

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
	"belay/engine/internal/run/launch"
)

const maxRefusals = 50

// refusals is what was refused during a run.
type refusals struct {
	mu       sync.Mutex
	refused  []string
	withheld []string // as last told to the model
}

// note keeps a sentence for the report, and reports whether it is new.
func (f *refusals) note(format string, args ...any) (sentence string, isNew bool) {
	sentence = fmt.Sprintf(format, args...)
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.refused, sentence) || len(f.refused) >= maxRefusals {
		return sentence, false
	}
	f.refused = append(f.refused, sentence)
	return sentence, true
}

// refused is told of each destination that the program could not reach.
func (r *run) refused(d policy.Destination, err error) {
	why := "it is blocked"
	switch fault.CodeOf(err) {
	case fault.Blocked:
		if r.Rules.Current().Network(r.folder) == policy.NetworkOff {
			why = "the network is off in this folder"
		}
	case fault.UserDenied:
		why = "you did not allow it"
	default:
		why = "its card got no answer"
	}
	if sentence, isNew := r.refusals.note("a connection to %s: %s", d, why); isNew {
		r.tell(hostproto.RunEvent{Kind: hostproto.RunRefused, Refused: "Refused " + sentence + "."})
	}
}

// collect keeps what the sandbox has refused since the program's last command began.
func (r *run) collect() launch.Report {
	found := r.process.Report()
	for _, refusal := range found.Refused {
		if refusal.Code == fault.OutcomeUnknown {
			r.refusals.note("a connection to %s: its card got no answer", refusal.Destination)
		}
	}
	for _, address := range found.Unproxied {
		r.refusals.note("a connection to %s: it did not use the proxy", address)
	}
	for _, path := range found.Stopped {
		r.refusals.note("a write to %s", path)
	}
	for _, path := range found.TakenOut {
		r.refusals.note("the new file %s: it would run by itself, so it was taken out and kept for the review", path)
	}
	return found
}

// noticeForModel says what the sandbox kept from the last tool call, and which of Belay's tools can ask for it.
func (r *run) noticeForModel(found launch.Report) string {
	var sentences []string
	add := func(format string, items []string) {
		if len(items) > 0 {
			sentences = append(sentences, fmt.Sprintf(format, strings.Join(items[:min(len(items), 10)], ", ")))
		}
	}
	r.refusals.mu.Lock()
	if !slices.Equal(found.Withheld, r.refusals.withheld) {
		add("Belay hides these secrets from commands: %s. belay_exec_run with read asks for them.", found.Withheld)
		r.refusals.withheld = found.Withheld
	}
	r.refusals.mu.Unlock()
	for _, refusal := range found.Refused {
		sentences = append(sentences, fmt.Sprintf("Belay refused %s: %s.", refusal.Destination, refusal.Reason))
	}
	add("Only Belay's proxy leads out, and it was not used for %s.", found.Unproxied)
	add("Belay stopped writes to %s. belay_exec_run with write asks for them.", found.Stopped)
	add("Belay took out %s, which would run by itself later. belay_files_write asks for it.", found.TakenOut)
	return strings.Join(sentences, " ")
}

// report says how a run went, once its last turn has ended.
func (r *run) report(exit launch.Exit) *hostproto.RunReport {
	report := &hostproto.RunReport{SessionID: r.session.ID, ExitCode: exit.Code, Problem: r.turnProblem()}
	switch {
	case exit.Revoked:
		report.Stopped = "its rules were tightened"
	case r.session.Life.Err() != nil:
		report.Stopped = "its session was stopped"
	}
	report.Withheld = r.collect().Withheld
	r.refusals.mu.Lock()
	report.Refused = slices.Clone(r.refusals.refused)
	r.refusals.mu.Unlock()
	if err := r.launch.Finish(); err != nil {
		report.Refused = append(report.Refused, "keeping the sign-in for other folders: "+err.Error())
	}
	if err := r.listChanges(report); err != nil && fault.CodeOf(err) != fault.TargetNotFound {
		report.Problem = err.Error()
	}
	return report
}

func (r *run) listChanges(report *hostproto.RunReport) error {
	line, err := r.Undo.Timeline(r.Life, hostproto.TimelineQuery{Project: r.folder, Limit: 1000})
	if err != nil {
		return err
	}
	for _, step := range line.Steps {
		if step.Kind == "between" && step.Time.After(r.turns.firstEnded) {
			report.Between += step.Files
		}
	}
	list, err := r.Undo.List(r.Life, checkpoint.Selection{Session: r.session.ID})
	if err != nil {
		return err
	}
	byChange := map[string]*[]string{"added": &report.Added, "modified": &report.Modified, "deleted": &report.Deleted}
	for _, file := range list.Files {
		*byChange[file.Change] = append(*byChange[file.Change], file.Path)
	}
	report.More = list.More
	report.Git = list.Git
	report.NotKept = list.NotKept
	return nil
}
