//go:build stress && linux

package stress

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/engine/internal/e2e/rig"
)

// worker is one agent of the crowd. It knows what its own file and buffer must hold.
type worker struct {
	*rig.Agent
	r            *rig.Rig
	dice         *rand.Rand
	folder       string
	file, buffer string
	terminal     string
	calls        int
	additions    int // to the file that all share
}

func (w *worker) call(tool string, arguments args) rig.Reply {
	w.calls++
	return w.Call(tool, arguments)
}

func (w *worker) fresh() string { return fmt.Sprintf("%s step %09d\n", w.folder, w.calls) }

func (w *worker) expect(reply rig.Reply, body string) {
	if !strings.Contains(reply.OK().Body, body) {
		w.r.T.Fatalf("%s: want %q in %v", w.folder, body, reply)
	}
}

// errands are what a worker does, each with its share in a thousand.
var errands = []struct {
	share int
	do    func(w *worker)
}{
	{330, func(w *worker) { w.expect(w.call("files_read", args{"path": w.folder + "/file"}), w.file) }},
	{100, func(w *worker) { w.expect(w.call("files_list", args{"path": w.folder}), "buffer") }},
	{100, func(w *worker) {
		w.call("files_search", args{"path": w.folder, "pattern": "step", "glob": "file"}).OK("total", 1)
	}},
	{80, func(w *worker) {
		w.file = w.fresh()
		write := args{"path": w.folder + "/file", "text": w.file, "requestKey": w.file}
		w.call("files_write", write).OK("operationId", w.call("files_write", write).Text("operationId"))
	}},
	{80, func(w *worker) {
		old := w.file
		w.file = w.fresh()
		w.call("files_edit", args{"path": w.folder + "/file", "old": old, "new": w.file}).OK()
	}},
	{10, func(w *worker) {
		made := w.call("files_write", args{"path": w.folder + "/file", "text": "a mistake"}).OK()
		w.call("session_undo", args{"operationId": made.Text("operationId")}).OK()
	}},
	{20, func(w *worker) {
		w.call("files_edit", args{"path": "shared", "old": "end", "new": "+end"}).OK()
		w.additions++
	}},
	{30, func(w *worker) {
		path, old := w.folder+"/buffer", w.buffer
		w.buffer = w.fresh()
		edited := w.call("editor_apply_edits", args{"path": path, "edits": []args{{"old": old, "new": w.buffer}}}).OK()
		w.call("editor_save", args{"path": path, "expectedRevision": edited.Text("revision")}).OK()
	}},
	{40, func(w *worker) { w.call("files_read", args{"path": "blocked/file"}).Refused("BLOCKED") }},
	{30, func(w *worker) { w.call("files_read", args{"path": 7}).Refused("INVALID_ARGUMENT") }},
	{60, func(w *worker) { w.call("status", nil).OK("phase", "connected") }},
	{30, func(w *worker) { w.call("events_read", args{"waitMs": 0}).OK() }},
	{30, func(w *worker) {
		w.call("policy_explain", args{"tool": "files_read", "arguments": args{"path": "shared"}}).OK("decision", "run")
	}},
	{10, func(w *worker) {
		asked := w.call("files_write", args{"path": "asking/" + w.folder, "text": w.fresh(), "waitMs": 0}).
			Has("state", "awaiting_user")
		w.r.Host("request.answer", args{"id": asked.Text("requestId"), "choice": "once"})
		w.call("operation_get", args{"operationId": asked.Text("operationId")}).OK()
	}},
	{30, func(w *worker) {
		w.expect(w.call("terminal_run", args{"terminalId": w.terminal, "command": "echo $((6*7))"}), "42")
	}},
	{10, func(w *worker) {
		w.expect(w.call("exec_run", args{"argv": []string{"cat", w.folder + "/file"}}), w.file)
	}},
	{7, func(w *worker) { w.expect(w.call("git_history", args{"limit": 1}), "first") }},
	{3, func(w *worker) {
		spare := w.call("terminal_create", nil).OK().Text("terminalId")
		w.call("panel_close", args{"panelId": spare}).OK()
	}},
}

func (w *worker) work(until int) {
	for w.calls < until && !w.r.T.Failed() {
		roll := w.dice.IntN(1000)
		for _, errand := range errands {
			roll -= errand.share
			if roll < 0 {
				errand.do(w)
				break
			}
		}
	}
}

func hire(r *rig.Rig, number int) *worker {
	w := &worker{Agent: r.Agent("develop", "auto"), r: r, dice: dice(number), folder: fmt.Sprint("agent", number)}
	w.file, w.buffer = w.fresh(), w.fresh()
	r.File(w.folder+"/file", w.file)
	r.File(w.folder+"/buffer", w.buffer)
	w.call("editor_open", args{"path": w.folder + "/buffer"}).OK()
	w.terminal = w.call("terminal_create", nil).OK().Text("terminalId")
	return w
}

const rounds = 10

// runCrowd has agents share some calls. While they are still there, atEnd is given what the engine held after each
// round, and its processor time for the round.
func runCrowd(t *testing.T, agents, allCalls int, atEnd func(r *rig.Rig, held []holdings, used []time.Duration)) {
	r := rig.Prepare(t)
	r.File("shared", "end")
	r.File("blocked/file", "not for agents")
	r.File("asking/file", "a folder where the owner is asked")
	r.Repository()
	r.Start(r.Project, r.Project+"/asking")
	r.Rule("block.add", args{"class": "read", "pattern": "blocked"})
	r.Rule("mode.set", args{"workspaceId": r.State().Workspaces[1].ID, "mode": "ask"})
	alone := holdingsOf(r).Goroutines
	var crowd []*worker
	for number := range agents {
		crowd = append(crowd, hire(r, number))
	}

	var held []holdings
	var used []time.Duration
	began, pid := time.Now(), r.Engine.Process.Pid
	for round := 1; round <= rounds; round++ {
		var working sync.WaitGroup
		before := processorTime(t, pid)
		for _, w := range crowd {
			working.Go(func() { w.work(allCalls * round / rounds / agents) })
		}
		working.Wait()
		if t.Failed() {
			return
		}
		held, used = append(held, holdingsOf(r)), append(used, processorTime(t, pid)-before)
		t.Logf("round %2d: processor %v, %v; a relay %d MiB",
			round, used[round-1], held[round-1], memory(t, crowd[0].Relay.Process.Pid, "VmRSS")/mib)
	}
	calls, additions := 0, 0
	for _, w := range crowd {
		calls, additions = calls+w.calls, additions+w.additions
	}
	t.Logf("%d calls in %v", calls, time.Since(began).Round(time.Second))

	atEnd(r, held, used)
	if got := strings.Count(r.Read("shared"), "+"); got != additions {
		t.Errorf("%d edits of the shared file succeeded, and it holds %d", additions, got)
	}
	chainIsWhole(r)
	for _, w := range crowd {
		w.Close()
	}
	// A few goroutines start with the first call of their kind, and stay. A session has more than that.
	rig.Until(t, "the sessions to end", func() bool { return holdingsOf(r).Goroutines <= alone+4 })
	t.Logf("with the agents gone: %v", holdingsOf(r))
}

func TestCrowd(t *testing.T) {
	runCrowd(t, 32, scaled(100_000), func(r *rig.Rig, held []holdings, used []time.Duration) {
		// The sessions' tables (operations, events, retry keys) are still filling, which is what the allowance is for.
		half := held[rounds/2-1]
		last := returnsTo(r, half, 12*mib)
		if last.resident > half.resident+40*mib || used[rounds-1] > 2*used[1]+time.Second {
			t.Errorf("the engine grew from %v to %v, and a round's time from %v to %v",
				half, last, used[1], used[rounds-1])
		}
	})
}

// TestMillionCalls shows that nothing grows without end. Its agents are few, so that their tables are soon full.
// The table of copies is the last to fill: it follows the steps that are kept for undo, up to their limit.
func TestMillionCalls(t *testing.T) {
	runCrowd(t, 2, scaled(1_000_000), func(r *rig.Rig, held []holdings, used []time.Duration) {
		half := held[rounds/2-1]
		last := returnsTo(r, half, 6*mib)
		early, late := used[1]+used[2]+used[3], used[rounds-3]+used[rounds-2]+used[rounds-1]
		if last.resident > half.resident+20*mib || late > early*5/4+time.Second {
			t.Errorf("the engine grew from %v to %v, and three rounds' time from %v to %v", half, last, early, late)
		}
	})
}

// TestComingAndGoing shows that a session leaves nothing behind.
func TestComingAndGoing(t *testing.T) {
	r := rig.New(t)
	r.File("file", "text")
	r.Rule("switch.set", args{"name": "shell", "on": true})
	r.Mode("auto")
	registration := r.Register("develop")
	visit := func() {
		a := r.Pair(r.Launch(registration))
		a.Call("artifact_import", args{"path": "file"}).OK()
		a.Call("files_search", args{"pattern": "text"}).OK()
		a.Call("files_write", args{"path": "note", "text": time.Now().String(), "requestKey": "once"}).OK()
		a.Call("terminal_run", args{"command": "echo up; sleep 600", "until": "up"}).Has("state", "running")
		a.Close()
		rig.Until(t, "the session to end", func() bool { return len(r.State().Sessions) == 0 })
	}
	visit()
	rig.Until(t, "the terminal to end", func() bool { return len(panels(r)) == 0 })
	before := holdingsOf(r)
	for range scaled(300) {
		visit()
	}
	t.Logf("after one session: %v", before)
	t.Logf("after %d more: %v", scaled(300), returnsTo(r, before, mib/2))
}
