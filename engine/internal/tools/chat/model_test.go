package chat_test

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/integrations/chat/chattest"
	"belay/engine/internal/integrations/chat/exchange"
)

// The wait of 0 shows that a model waits for its card however long that takes.
var writesNote = chattest.Calls("files_write", `{"path":"note.txt","text":"hi","waitMs":0}`)

var done = chattest.Says("Done")

func TestTheModelPairsAndPassesTheGate(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		d.send("Write a note", writesNote, chattest.Calls("files_write", `{"path":"note.txt","text":"hi"}`), done)
		pairing := d.pairModel(rig.Args{"permissions": []string{"files.read", "files.write"}})
		card := d.Answer("deny")
		if pairing.Label != "Chat with scripted-1" || card.SessionID != pairing.SessionID ||
			card.Tool != "belay_files_write" || d.Exists("note.txt") {
			t.Errorf("got %+v, then %+v", pairing, card)
		}
		d.Answer("once")
		s := d.ended()
		contains(t, d.provider.Requests()[1].Result(), "USER_DENIED")
		if d.Read("note.txt") != "hi" || len(s.Messages) != 4 || !s.Messages[1].Calls[0].Failed ||
			s.Conversation.Usage.Input != 300 {
			t.Errorf("got %+v", s)
		}

		d.File("long.txt", strings.Repeat("A line of some length, to fill the file.\n", 5000))
		d.Rule("block.add", rig.Args{"class": "read", "pattern": "private/**"})
		s = d.send("Try these", chattest.Answer{Calls: []chattest.Call{
			{Tool: "files_read", Arguments: `{"path":"note.txt"}`},
			{Tool: "files_read", Arguments: `{"path":"private/a"}`},
			{Tool: "git_status", Arguments: `{}`}, {Tool: "no such", Arguments: `{}`},
			{Tool: "files_read", Arguments: `[1]`},
			{Tool: "files_read", Arguments: `{"path":"long.txt","lines":5000}`},
		}}, done).ended()
		for i, want := range []string{"}\nhi", "BLOCKED", "SCOPE_DENIED", "no tool", "one JSON object", "A line"} {
			contains(t, s.Messages[5].Calls[i].Result, want)
			if len(s.Messages[5].Calls[i].Result) > chat.MaxResult+100 {
				t.Error("a result was not cut")
			}
		}
		contains(t, strings.Join(d.provider.Last().Said, "\n"), "user: Write a note\ncall: belay_files_write",
			"call: belay_no_such {}")

		d.Host("panel.close", rig.Args{"panelId": d.panel})
		rig.Until(t, "the session to end", func() bool { return len(d.State().Sessions) == 0 })
		d.open()
		d.project("in-front")
		form := d.send("Again", writesNote).Request(hostproto.KindPairing).Suggested
		if !slices.Equal(form.Permissions, []string{"files.read", "files.write"}) ||
			!slices.Equal(form.WorkspaceIDs, []string{d.Workspace}) {
			t.Errorf("the form is filled in with %+v", form)
		}
	})
}

func TestARefusedPairingIsNotAskedAgainInTheTurn(t *testing.T) {
	d := newDesk(t, exchange.Anthropic)
	d.send("Write", writesNote, writesNote, done)
	d.Host("request.answer", rig.Args{"id": d.Request(hostproto.KindPairing).ID, "choice": "deny"})
	contains(t, d.ended().Messages[2].Calls[0].Result, "USER_DENIED")
	if d.Exists("note.txt") {
		t.Error("the note was written")
	}
}

func TestStoppingWithdrawsWhatTheModelAsks(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		stop := func() {
			d.Host("chat.stop", d.about())
			rig.Until(t, "the request to go", func() bool { return len(d.State().Requests) == 0 })
		}
		twice := chattest.Answer{Calls: slices.Repeat(writesNote.Calls, 2)}
		d.send("One", twice).Request(hostproto.KindPairing)
		stop()
		d.send("Two", twice).pairModel(nil)
		d.Card()
		stop()
		if s := d.send("Three", done).ended(); s.last().Text != "Done" || d.Exists("note.txt") {
			t.Errorf("got %+v", s)
		}
		contains(t, d.provider.Last().Result(), "ended before this call")
		stopped := d.get().Messages[3].Calls[0]
		contains(t, stopped.Result, `"status":"error"`, "stopped before this call finished; nothing was done")
	})
}

func TestADefaultModelNeverReplacesAChosenOne(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.Host("chat.provider.save", d.settings(rig.Args{"models": []string{chattest.Model, "other"}}))
	d.Host("chat.model", d.about("model", "other"))
	d.Host("chat.provider.save", d.settings(rig.Args{"models": []string{chattest.Model}}))
	d.Host("chat.model", d.about())
	if model := d.get().Conversation.Model; model != "other" {
		t.Errorf("the model became %q", model)
	}
}

func TestAnotherModelOrLevelPairsAnew(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	status := chattest.Calls("status", "")
	d.send("One", status, done).pairModel(nil)
	d.ended()
	d.Host("chat.provider.save", d.settings(rig.Args{"models": []string{chattest.Model, "other"}}))
	d.Host("chat.model", d.about("providerId", d.providerID, "model", "other"))
	if request := d.send("Two", status, done).pairModel(nil); request.Label != "Chat with other" {
		t.Errorf("got %+v", request)
	}
	d.ended()
	d.Host("chat.provider.save",
		d.settings(rig.Args{"models": []string{"other"}, "level": "observe", "profile": "coding"}))
	d.send("Three", writesNote, done).pairModel(nil)
	d.ended()
	if got := d.provider.Last(); !strings.Contains(got.Result(), "LEVEL_DENIED") || len(got.Tools) > 40 ||
		len(d.State().Sessions) != 1 {
		t.Errorf("got %q with %d tools", got.Result(), len(got.Tools))
	}

	d.Host("chat.provider.save", d.settings(rig.Args{"models": []string{"other"}, "level": ""}))
	d.send("Four", writesNote, done).ended()
	contains(t, d.provider.Last().Result(), "TOOL_OFF")
	if got := d.provider.Last(); got.Tools != nil || got.Said[1] != "assistant: Done" {
		t.Errorf("got %q with %d tools", got.Said, len(got.Tools))
	}
}

func TestWithTheServerOffTheModelTalksButCannotAct(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.Host("server.set", rig.Args{"running": false})
	if s := d.send("Write", writesNote, done).ended(); s.last().Text != "Done" {
		t.Errorf("got %+v", s)
	}
	contains(t, d.provider.Last().Result(), "APP_UNAVAILABLE")
}

func TestAPictureReachesTheModelInItsTurnOnly(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		var picture bytes.Buffer
		rig.Must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 4, 4))))
		d.File("a.png", picture.String())
		d.Rule("yolo.set", rig.Args{"on": true})
		imported := d.send("Keep", chattest.Calls("artifact_import", `{"path":"a.png"}`), done).ended().
			Messages[1].Calls[0].Result
		d.send("Look",
			chattest.Calls("artifact_read", `{"artifactId":"`+regexp.MustCompile(`art_\w+`).FindString(imported)+`"}`),
			done).ended()
		d.send("Thanks", done).ended()
		if got := d.provider.Requests()[2:]; !slices.Contains(got[1].Said, "picture") ||
			slices.Contains(got[2].Said, "picture") {
			t.Errorf("got %q, then %q", got[1].Said, got[2].Said)
		}
	})
}

func TestATurnHasSoManySteps(t *testing.T) {
	rig.NotQuick(t, "it fills a limit")
	d := newDesk(t, exchange.OpenAI)
	d.Rule("yolo.set", rig.Args{"on": true})
	d.send("Loop", slices.Repeat([]chattest.Answer{chattest.Calls("workspace_list", "{}")}, chat.MaxAnswers)...)
	for step := range chat.MaxAnswers {
		rig.Until(t, "the next step", func() bool { return len(d.provider.Requests()) > step })
	}
	contains(t, d.ended().last().Problem, "50 times in a row")
}
