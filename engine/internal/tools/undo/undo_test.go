package undo_test

import (
	"bytes"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
)

type args = rig.Args

func TestASessionIsTakenBackAndOnlyItsOwn(t *testing.T) {
	r := rig.New(t)
	agent, other := r.Agent("develop", "auto"), r.Agent("develop", "auto")
	r.File("a", "one")
	r.File("d/b", "two")
	agent.Call("session_undo", nil).OK("restored", []string{})
	agent.Call("files_edit", args{"path": "a", "old": "one", "new": "1"}).OK()
	agent.Call("files_mutate", args{"action": "move", "path": "d", "to": "e"}).OK()
	agent.Call("files_mutate", args{"action": "trash", "path": "e/b"}).OK()
	theirs := other.Call("files_write", args{"path": "c", "text": "3"}).OK().Text("operationId")
	agent.Call("session_undo", args{"operationId": theirs}).Refused("TARGET_NOT_FOUND")
	agent.Call("session_undo", args{"operationId": "op_none"}).Refused("TARGET_NOT_FOUND")
	for _, blank := range []any{"", []string{}} {
		agent.Call("session_undo", args{"operationId": blank}).Refused("INVALID_ARGUMENT")
	}

	block := r.Rule("block.add", args{"class": "change", "pattern": "d/b"})
	agent.Call("session_undo", nil).Refused("BLOCKED")
	r.Rule("block.remove", args{"id": block})
	r.Mode("smart")
	reply := agent.Start("session_undo", nil)
	if card := r.Answer("once"); !strings.Contains(card.Diff, "\n-1\n") {
		t.Fatal(card.Diff)
	}
	reply().OK()
	if r.Read("a")+r.Read("d/b")+r.Read("c") != "onetwo3" || r.Exists("e") {
		t.Fatal("it was not taken back")
	}
}

func TestNewerEditsAndUnsavedTextStopAnUndo(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	agent.Call("files_write", args{"path": "a", "text": "1"}).OK()
	agent.Call("files_write", args{"path": "b", "text": "2"}).OK()
	r.File("a", "mine")
	agent.Call("session_undo", nil).Refused("REVISION_CONFLICT").Has("effectState", "none")
	agent.Call("editor_apply_edits", args{"path": "b", "edits": []args{{"old": "2", "new": "3"}}}).OK()
	agent.Call("session_undo", args{"partial": true}).Refused("TARGET_BUSY")
	r.Host("editor.revert", args{"path": r.Project + "/b"})
	agent.Call("session_undo", args{"partial": true}).OK("removed", []string{"b"}, "effectState", "partial")
	if r.Read("a") != "mine" || r.Exists("b") {
		t.Fatal("the wrong file was undone")
	}
}

func TestUndoWorksAfterACrashByEveryDoor(t *testing.T) {
	r := rig.New(t)
	agent := r.Agent("develop", "auto")
	operations := map[string]string{}
	for _, name := range []string{"tool", "host", "running", "stopped"} {
		r.File(name, "old")
		operations[name] = agent.Call("files_write", args{"path": name, "text": "new"}).OK().Text("operationId")
	}
	r.Kill()
	r.Start()
	r.Agent("develop", "auto").Call("session_undo", args{"operationId": operations["tool"]}).OK()
	r.Host("undo.apply", args{"operationId": operations["host"]})
	for _, params := range []args{{}, {"operationId": operations["host"]}, {"sessionId": "none"}} {
		if r.Try("undo.apply", params, nil) == nil {
			t.Fatal("accepted", params)
		}
	}

	command := r.Command("undo", operations["running"])
	rig.Must(t, command.Start())
	rig.Until(t, "the owner to be asked", func() bool { return len(r.State().Requests) > 0 })
	if r.Read("running") != "new" {
		t.Fatal("the command line did not wait for the owner")
	}
	r.Host("request.answer", args{"id": r.State().Requests[0].ID, "choice": "once"})
	rig.Must(t, command.Wait())

	r.Stop()
	if list, err := r.Command("undo").Output(); err != nil || !bytes.Contains(list, []byte(operations["stopped"])) {
		t.Fatalf("%s%v", list, err)
	}
	rig.Must(t, r.Command("undo", operations["stopped"]).Run())
	for name := range operations {
		if r.Read(name) != "old" {
			t.Errorf("%s was not taken back", name)
		}
	}
}
