package chat_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/integrations/chat/chattest"
	"belay/engine/internal/integrations/chat/exchange"
)

func TestAConversationStreamsAndOutlastsARestart(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		answer := holding("Hello, ", "wörld")
		d.send("Greet me\nplease", answer).sees("Hello, wörld")
		d.refused("chat.send", d.saying("Next"), "still answering")
		d.refused("panel.close", rig.Args{"panelId": d.panel}, "is being answered")
		close(answer.Hold)
		if s := d.ended(); s.Conversation.Draft != "Next" || s.last().State != "" || len(d.State().Requests) != 0 {
			t.Errorf("got %+v", s)
		}
		d.Stop()
		d.Start()
		s := d.send(d.get().Conversation.Draft, chattest.Says("Again")).ended()
		got := d.provider.Last()
		if !slices.Equal(got.Said, []string{"user: Greet me\nplease", "assistant: Hello, wörld", "user: Next"}) ||
			got.Key != chattest.Key || len(got.Tools) != 80 {
			t.Errorf("the provider got %q and %d tools", got.Said, len(got.Tools))
		}
		panel := rig.Get[hostproto.Layout](d.Rig, "layout.get", nil).Projects[0].Workspaces[0].Panels[0]
		if v := s.Conversation; v.Usage != (exchange.Usage{Input: 200, Output: 40}) || v.Draft != "" ||
			v.Title != "Greet me…" || panel.Title != v.Title {
			t.Errorf("got %+v in %+v", v, panel)
		}
	})
}

func TestFailuresKeepTheDraftAndThePartialAnswer(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		for _, c := range []struct {
			answer        chattest.Answer
			text, problem string
		}{
			{chattest.Refuses(429, "Slow down"), "", "rate limit"},
			{chattest.Says(), "", "was empty"},
			{chattest.Answer{Text: []string{"Half an"}, Fault: "drop"}, "Half an", "before its end"},
		} {
			s := d.send("Question", c.answer).ended()
			if m := s.last(); len(s.Messages) != 2 || s.Conversation.Draft != "Question" || m.State != chat.Failed ||
				m.Text != c.text {
				t.Errorf("got %+v", s)
			}
			contains(t, s.last().Problem, c.problem)
		}
		d.send("Never answered", chattest.Refuses(500, "Oops")).ended()
		late := holding("More")
		late.Fault = "error"
		d.send("Go on", late).sees("More")
		d.Host("chat.draft", d.about("text", "Typed meanwhile"))
		close(late.Hold)
		s := d.ended()
		if said := d.provider.Last().Said; s.Conversation.Draft != "Typed meanwhile" ||
			!slices.Equal(said, []string{"user: Question", "assistant: Half an", "user: Go on"}) {
			t.Errorf("got %+v after %q", s.Conversation, said)
		}
	})
}

func TestEveryWayToStopEndsTheRequest(t *testing.T) {
	d := newDesk(t, exchange.Anthropic)
	for name, stop := range map[string]func(){
		"stop":     func() { d.Host("chat.stop", d.about()) },
		"sessions": func() { d.Host("sessions.stop", rig.Args{}) },
		"close":    func() { d.Host("panel.close", rig.Args{"panelId": d.panel, "force": true}) },
		"level":    func() { d.Host("chat.provider.save", d.settings(rig.Args{"level": "observe"})) },
		"quit":     func() { d.Stop(); d.Start() },
	} {
		d.open()
		d.send("Talk", holding(name)).sees(name)
		stop()
		rig.Until(t, "the request to end", d.provider.Idle)
		if s := d.ended(); s.last().State != chat.Stopped || s.last().Text != name || s.Conversation.Draft != "" {
			t.Errorf("%s: got %+v", name, s)
		}
	}
}

func TestACrashKeepsTheMessageAndLeavesNoProcess(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.send("Talk", holding("So")).sees("So")
	d.Kill()
	rig.Until(t, "the request to end", d.provider.Idle)
	d.Start()
	if s := d.get(); s.Messages[0].Text != "Talk" || s.last().State != chat.Failed || s.Conversation.TurnID != "" {
		t.Errorf("got %+v", s)
	}
	if s := d.send("Talk", chattest.Says("Whole")).ended(); s.last().Text != "Whole" {
		t.Errorf("got %+v", s)
	}
}

// holdingKey returns the files in Belay's home that hold the key.
func (d *desk) holdingKey() (names []string) {
	rig.Must(d.T, filepath.WalkDir(d.Home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), chattest.Key) {
				names = append(names, strings.TrimPrefix(path, d.Home))
			}
		}
		return nil
	}))
	return names
}

func TestTheKeyStaysInTheKeyStore(t *testing.T) {
	inEachFormat(t, func(t *testing.T, d *desk) {
		answer := holding("Your key is "+chattest.Key[:9], chattest.Key[9:]+".")
		answer.Fault = "error"
		d.send("Hi", answer).sees("Your key is [redacted].")
		contains(t, d.Run("ps", "axeww"), exchange.Program)
		everywhere := []any{d.Run("ps", "axeww")}
		close(answer.Hold)
		d.ended()
		everywhere = append(everywhere, d.send("Hi", chattest.Refuses(401, "Bad key "+chattest.Key)).ended(),
			d.Host("chat.providers", nil), d.Host("activity.list", rig.Args{"limit": 50}), d.Log())
		if strings.Contains(fmt.Sprint(everywhere...), chattest.Key) {
			t.Error("the key shows in a process, a result or the log")
		}
		if files := d.holdingKey(); len(files) != 1 || !strings.HasPrefix(files[0], "/keys/") {
			t.Error("the key is in", files)
		}
		d.Host("chat.provider.remove", rig.Args{"providerId": d.providerID})
		d.refused("chat.send", d.saying("Anyone?"), "no model")
		if files := d.holdingKey(); files != nil || d.get().Conversation.Draft != "Anyone?" {
			t.Error("the draft is lost, or the key is still in", files)
		}
	})
}

func TestAKeyNeverFollowsAnEndpoint(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.Host("chat.provider.save", d.settings(rig.Args{"name": "Renamed", "endpoint": " " + d.provider.Endpoint + "/"}))
	d.send("One", chattest.Says("A")).ended()
	if d.provider.Last().Key != chattest.Key {
		t.Error("the same endpoint lost its key")
	}
	first := d.provider
	for _, d.provider = range []*chattest.Provider{chattest.Start(t, exchange.OpenAI), first} {
		saved := d.Host("chat.provider.save", d.settings(nil))
		d.send("Two", chattest.Says("B")).ended()
		if saved["hasKey"] != false || d.provider.Last().Header.Get("Authorization") != "" || d.holdingKey() != nil {
			t.Errorf("saved %v and sent %v", saved, d.provider.Last().Header)
		}
	}
}

func TestBadSettingsAndMessagesChangeNothing(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	before := fmt.Sprint(d.Host("chat.providers", nil))
	for why, change := range map[string]rig.Args{
		"name must":        {"name": " "},
		"format":           {"format": "soap"},
		"https://":         {"endpoint": "localhost:11434"},
		"models":           {"models": []string{" "}},
		"no user":          {"endpoint": "http://me:pw@localhost/v1"},
		"query":            {"endpoint": "http://localhost/v1?key=k"},
		"level":            {"level": "root"},
		"profile":          {"profile": "none"},
		"tokens":           {"maxTokens": -1},
		"already":          {"id": ""},
		"no such provider": {"id": "pv_gone"},
		"copy it again":    {"key": "one\ntwo"},
		"only to an https": {"endpoint": "http://models.invalid/v1", "key": "k"},
		"at most 2048":     {"key": strings.Repeat("k", 3000)},
	} {
		d.refused("chat.provider.save", d.settings(change), why)
	}
	d.Host("chat.draft", d.about("text", "Mine"))
	d.refused("chat.send", d.saying(strings.Repeat("a", chat.MaxMessage+1)), "at most 131072")
	d.refused("chat.send", d.about("text", "Mine", "workspaceId", "ws_gone"), "ws_gone")
	d.refused("chat.rename", d.about("title", "two\nlines"), "one line")
	d.refused("chat.model", d.about("model", "other"), "no such provider and model")
	d.refused("chat.export", d.about("format", "pdf"), "markdown or json")
	if s := d.get(); fmt.Sprint(d.Host("chat.providers", nil)) != before || s.Conversation.Draft != "Mine" ||
		len(s.Messages) != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.Stop()
	alone := filepath.Join(d.Root, "belay")
	d.Run("cp", rig.Binary(t), alone)
	d.Program = alone
	d.Start()
	d.refused("chat.send", d.saying("Hi"), alone+"-chat, which is missing")
	if s := d.get(); s.Conversation.Draft != "Hi" || len(s.Messages) != 0 {
		t.Errorf("got %+v", s)
	}
}

func TestExportAndDelete(t *testing.T) {
	d := newDesk(t, exchange.OpenAI)
	d.send("../Ask", chattest.Says("**Answer** <b>")).ended()
	export := func(format, name string) string {
		path := d.Host("chat.export", d.about("format", format))["path"].(string)
		text, err := os.ReadFile(path)
		if err != nil || path != filepath.Join(d.User, "Downloads", name) {
			t.Fatal(path, err)
		}
		return string(text)
	}
	if text := export("", "Ask.md"); text != "# ../Ask\n\n## Owner\n\n../Ask\n\n## scripted-1\n\n**Answer** <b>\n" ||
		export("markdown", "Ask-2.md") != text {
		t.Errorf("got %q", text)
	}
	var whole shown
	if err := json.Unmarshal([]byte(export("json", "Ask.json")), &whole); err != nil ||
		whole.last().Usage.Output != 20 {
		t.Errorf("got %+v, %v", whole, err)
	}
	d.send("More", holding("Under way")).sees("Under way")
	d.Host("chat.delete", d.about())
	d.open()
	d.Host("panel.close", rig.Args{"panelId": d.panel})
	panels := rig.Get[hostproto.Layout](d.Rig, "layout.get", nil).Projects[0].Workspaces[0].Panels
	if left := d.Host("chat.list", nil)["conversations"].([]any); len(left) != 0 || len(panels) != 0 {
		t.Error("left over:", left, panels)
	}
}
