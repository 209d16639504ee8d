package chat

import (
	"testing"

	"belay/engine/internal/integrations/chat/chattest"
)

func TestAStoppedCallAndADeniedOneSaySo(t *testing.T) {
	r, p, provider, _ := chatting(t)
	p.Resize(1000, 700)
	outcomes := func(want string) {
		t.Helper()
		p.Wait(want, `[...document.querySelectorAll(".called .badge")].map((badge) => badge.innerText).join() === "`+
			want+`"`)
	}
	writes := chattest.Calls("files_write", `{"path":"a.txt","text":"a"}`)
	provider.Script(writes, writes)
	send(p, "Write a file")
	p.Click("Contained work")
	p.Click("Approve")
	outcomes("Waiting for you")
	p.See("wants to write a.txt") // until then, Deny belongs to the pairing's card
	p.Click("Deny")
	outcomes("Denied,Waiting for you")

	// The drawer is open beside the chat, and neither it nor its handle covers Stop.
	p.Picture("chat-narrow")
	p.Click("Stop")
	outcomes("Denied,Stopped")
	p.Click("Hide")
	p.Picture("chat-stopped")
	if r.Exists("a.txt") {
		t.Error("the file was written")
	}
}
