package chat

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/e2e/ui"
	"belay/engine/internal/integrations/chat"
	"belay/engine/internal/integrations/chat/chattest"
	"belay/engine/internal/integrations/chat/exchange"
)

func open(t *testing.T, format string) (*rig.Rig, *ui.Page, *chattest.Provider) {
	rig.Build(t, exchange.Program)
	provider, r := chattest.Start(t, format), rig.Prepare(t)
	return r, ui.Open(r), provider
}

// chatting returns a page that shows a new chat with a provider that is set up, and the chat's id.
func chatting(t *testing.T) (*rig.Rig, *ui.Page, *chattest.Provider, string) {
	r, p, provider := open(t, exchange.Anthropic)
	r.Host("chat.provider.save", provider.Settings())
	id := r.Host("chat.open", rig.Args{"workspaceId": r.Workspace})["conversationId"].(string)
	p.See("Ask about this project")
	return r, p, provider, id
}

func typed(p *ui.Page, text string) {
	p.Wait("the draft "+text, `document.querySelector(".composer textarea")?.value === `+strconv.Quote(text))
}

func send(p *ui.Page, text string) {
	p.Fill("Message", text)
	p.Click("Send")
}

func TestAChatsToolCallRaisesACard(t *testing.T) {
	r, p, provider := open(t, exchange.OpenAI)
	p.Click("New chat")
	p.Find("Add a provider…")
	p.Picture("chat-unset")
	p.Click("Add a provider…")
	p.Choose("Service", "Other")
	p.Fill("Name", "Local")
	p.Fill("Endpoint", strings.TrimPrefix(provider.Endpoint, "http://"))
	p.Fill("API key", chattest.Key)
	p.Fill("Models", chattest.Model+"\nscripted-2")
	p.Click("Save")
	p.See("starts with https://")
	p.Picture("chat-provider")
	p.Fill("Endpoint", provider.Endpoint)
	p.Click("Save")
	p.Choose("Model", "Local: scripted-2")
	rig.Until(t, "the model to be chosen", func() bool {
		return rig.Get[struct{ Conversations []chat.Heading }](r, "chat.list", nil).
			Conversations[0].Model == "scripted-2"
	})

	first := chattest.Calls("files_write", `{"path":"NOTES.md","text":"# Notes\n\nCheck the knot.\n"}`)
	first.Text, first.Hold = []string{"I will write ", "the file."}, make(chan struct{})
	provider.Script(first,
		chattest.Says("I wrote **NOTES.md**:\n\n- a heading\n- one `reminder`\n\n```sh\ncat NOTES.md\n```\n\n| File "+
			"| Lines |\n|---|--:|\n| NOTES.md | 3 |"))
	p.Fill("Message", "Start a notes file")
	p.Type("\r", chromedp.ModifierShift)
	p.Type("with a reminder")
	p.Return()
	p.See("I will write the file.")
	typed(p, "")
	close(first.Hold)
	p.See("Chat with scripted-2 wants to connect")
	p.Picture("chat-pairing")
	p.Click("Contained work")
	p.Click("Approve")
	p.See("Check the knot.")
	if card := r.Card(); card.Tool != "belay_files_write" || r.Exists("NOTES.md") {
		t.Fatalf("got %+v", card)
	}
	p.Wait("the call to wait", `document.querySelector(".called").innerText.includes("Waiting for you")`)
	p.Picture("chat-card")
	p.Click("Once")
	p.Wait("Markdown", `document.querySelector(".reply .markdown strong")?.textContent === "NOTES.md"`)
	p.Wait("the turn's tokens", `document.querySelector(".messages").innerText.includes("200 tokens in, 40 out")`)
	p.Click("files_write*")
	p.See(`"status":"ok"`)
	p.Picture("chat")
	if got := provider.Last(); !strings.Contains(r.Read("NOTES.md"), "knot") || got.Key != chattest.Key ||
		got.Said[0] != "user: Start a notes file\nwith a reminder" {
		t.Errorf("the provider got %q", got.Said)
	}

	p.Show("settings/chat")
	p.See("Key saved")
	p.Picture("chat-settings")
	p.Click("Change…")
	p.Fill("Endpoint", chattest.Start(t, exchange.OpenAI).Endpoint)
	p.See("belongs to the old endpoint")
	p.Click("More options")
	p.Picture("chat-change")
	p.Click("Save")
	p.See("No key")
}

func TestTheDraftOutlastsWhateverHappens(t *testing.T) {
	r, p, provider, id := chatting(t)
	p.Picture("chat-new")
	held := chattest.Answer{Text: []string{"A long answer"}, Hold: make(chan struct{})}
	provider.Script(chattest.Refuses(429, "Too many requests", "Retry-After", "20"),
		chattest.Answer{Text: []string{"Half an"}, Fault: "drop"}, held)
	send(p, "Explain belaying")
	p.See("send again in 20 s")
	typed(p, "Explain belaying")
	p.Click("Send")
	p.See("stopped before its end")
	p.See("Half an")
	p.Gone("send again in 20 s")
	typed(p, "Explain belaying")
	p.Picture("chat-failed")

	send(p, "Go on")
	p.See("A long answer")
	p.Click("Message")
	p.Type("typed meanwhile")
	p.Return()
	p.Click("Stop")
	p.See("Stopped")
	typed(p, "typed meanwhile")
	p.Fill("Message", strings.Repeat("long ", chat.MaxMessage/4))
	p.See("a message has at most")
	p.Fill("Message", "For tomorrow")
	p.Gone("a message has at most")
	rig.Until(t, "the draft to be saved", func() bool {
		return rig.Get[struct{ Conversation chat.Conversation }](r, "chat.get", rig.Args{"conversationId": id}).
			Conversation.Draft == "For tomorrow"
	})

	p.Click("Close Explain belaying")
	p.Click("New chat")
	p.Click("History")
	p.Find("Open Explain belaying")
	p.Picture("chat-history")
	p.Click("Open Explain belaying")
	p.See("A long answer")
	typed(p, "For tomorrow")

	p.Click("More for this chat")
	p.Click("Export as Markdown")
	p.See("Saved as")
	if text, err := os.ReadFile(filepath.Join(r.User, "Downloads", "Explain-belaying.md")); !strings.Contains(
		string(text), "A long answer") {
		t.Errorf("got %q, %v", text, err)
	}
	p.Click("More for this chat")
	p.Click("Delete…")
	p.Click("Delete")
	p.Gone("A long answer")
}

func TestAnAgentsDraftAndMessageShow(t *testing.T) {
	r, p, provider, id := chatting(t)
	a := r.Agent("develop", "auto", rig.Args{"conversations": []string{id}})
	a.Call("chat_draft", rig.Args{"conversationId": id, "text": "Is this plan sound?"}).OK()
	typed(p, "Is this plan sound?")
	r.Mode("smart")
	provider.Script(chattest.Says("It is."))
	sending := a.Start("chat_send", rig.Args{"conversationId": id})
	p.See("Scripted at " + provider.Endpoint)
	p.Picture("chat-send-card")
	p.Click("Once")
	sending().OK()
	p.See("It is.")
	p.Wait("the agent's name", `document.querySelector(".from-agent").innerText.includes("Test agent")`)
	typed(p, "")
}

func TestAModelsTextStaysText(t *testing.T) {
	_, p, provider, _ := chatting(t)
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Error("the page fetched", r.URL)
	}))
	defer site.Close()
	provider.Script(
		chattest.Says("<h1>Raw</h1>\n\n<img src=\""+site.URL+"/a.png\"> ![A chart]("+site.URL+
			"/b.png) [a link](javascript:void(0)) <button>Once</button>"),
		chattest.Says(strings.Repeat(">", 20_000)+" deep down"), chattest.Says("Still *here*"),
	)
	send(p, "<b>Bold</b>?")
	p.See("<button>Once</button>")
	p.See("<b>Bold</b>?")
	p.See("A chart")
	if made := ui.Eval[int](p, `document.querySelectorAll(".messages :is(img, h1, b, a, button)").length`); made != 0 {
		t.Error("elements made from text:", made)
	}
	send(p, "Nest")
	p.See("deep down")
	send(p, "And?")
	p.See("Still here")
}
