package runs

import (
	"sync"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/base/store"
	"belay/engine/internal/control/session"
	"belay/engine/internal/policy"
	"belay/engine/internal/project/checkpoint"
)

// toolName stands where the log and the review name a tool.
const toolName = "run"

// turns divides a run into steps that can be undone. The first begins with the program, so with no hooks the whole
// run is one step. With hooks each prompt is one, and what changes between them is left to the owner.
type turns struct {
	mu      sync.Mutex
	step    *checkpoint.Step // nil between two prompts, and where no checkpoint can be taken
	open    bool
	entry   int64 // the open turn's, in the log
	problem string
	// firstEnded is when the turn that began with the program ended, or zero while that is open.
	firstEnded time.Time
	ended      bool
}

// beginTurn ends the open turn, and begins another.
func (r *run) beginTurn(summary string) error {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	r.closeTurn(true)
	return r.openTurn(summary)
}

// needTurn begins a turn for a tool that is called with no prompt before it.
func (r *run) needTurn() error {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	if r.turns.open {
		return nil
	}
	return r.openTurn("go on with no new prompt")
}

// endTurn says that the program now waits for the person.
func (r *run) endTurn() {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	r.closeTurn(true)
}

// endStart says that the program has started and its hooks work. A CLI also says so in the middle of a prompt.
func (r *run) endStart() {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	if r.turns.firstEnded.IsZero() {
		r.closeTurn(true)
	}
}

// endLastTurn says that nothing of the program is left.
func (r *run) endLastTurn() {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	r.turns.ended = true
	r.closeTurn(false)
}

func (r *run) openTurn(summary string) (err error) {
	t := &r.turns
	if t.ended {
		return session.ErrStopped
	}
	by := checkpoint.Author{
		Root: r.folder, Session: r.session.ID, Label: r.launch.Label, Operation: store.NewID("op"), Tool: toolName,
		Summary: redactedLine(summary),
	}
	entry := r.entry(toolName, by.Summary, policy.Execute)
	entry.OperationID, entry.State = by.Operation, "running"
	t.entry, err = r.Activity.NoteBeforeChange(entry)
	if err == nil {
		err = r.Activity.Flush()
	}
	if err != nil {
		return err
	}
	t.problem = ""
	t.step, err = r.Undo.Start(r.session.Life, by)
	if err != nil {
		t.problem = err.Error()
		if err := r.Undo.RecordUnkept(by); err != nil {
			return err
		}
	}
	t.open = true
	return nil
}

func (r *run) closeTurn(runsOn bool) {
	t := &r.turns
	if !t.open {
		return
	}
	if t.step != nil {
		end := t.step.End
		if runsOn {
			end = t.step.EndWithProgramsRunning
		}
		if report := end(); report.Err != nil {
			t.problem = report.Err.Error()
		}
	}
	r.Activity.Update(t.entry, "succeeded", "complete", nil)
	t.step, t.open = nil, false
	if t.firstEnded.IsZero() {
		t.firstEnded = time.Now()
	}
}

// turnProblem says why changes have had no checkpoint, or returns "".
func (r *run) turnProblem() string {
	r.turns.mu.Lock()
	defer r.turns.mu.Unlock()
	return r.turns.problem
}

// redactedLine makes text fit for the log and the review.
func redactedLine(text string) string {
	text, _ = redact.Text(clip.Line(text, 4000))
	return clip.Line(text, 300)
}

func (r *run) entry(tool, summary string, classes ...policy.Class) hostproto.Entry {
	return hostproto.Entry{
		SessionID: r.session.ID, Label: r.session.Registration.Label, Number: r.session.Number, Project: r.folder,
		WorkspaceID: r.workspace.ID, Tool: tool, Summary: summary, Decision: string(policy.Run),
		Classes: policy.ClassNames(classes),
	}
}
