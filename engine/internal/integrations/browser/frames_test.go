package browser

import (
	"strings"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/browsertest"
	"belay/engine/internal/integrations/browser/driver"
)

// at returns the action for an element, which may be in a frame.
func (t *tab) at(words string) (Action, string) {
	t.Helper()
	action, ref := t.action(), t.ref(words)
	on, err := t.page.OriginOf(ref)
	if err != nil {
		t.Fatal(err)
	}
	action.On = on
	return action, ref
}

func (s scenes) SceneAFrameOfAnotherOrigin() {
	inner := browsertest.NewSite(s.T, `<input aria-label=Card><input type=checkbox aria-label=Save>
		<div style=height:900px></div><button onclick="this.textContent = 'Paid'">Pay now</button>`)
	closed := browsertest.NewSite(s.T, "secret")
	// Chromium keeps another port in the page's process, and gives another host a process of its own.
	for _, address := range []string{inner.URL, strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)} {
		site := s.site(`<div style=height:1500px></div><iframe title=Checkout src=` + address + `/></iframe>
			<iframe title=Other src=` + closed.URL + `></iframe><p>End</p>`)
		s.granted.set(site.URL, address)
		t := s.open(site.URL).shows(address, closed.URL+" is not among").hides("secret")
		if s.webKit {
			t.shows("cannot read a frame of another origin; belay_browser_open opens " + address)
			return
		}
		action, ref := t.at(`textbox "Card"`)
		if action.On.String() != address {
			s.Errorf("the field is taken to be on %s", action.On)
		}
		t.refuses(fault.StaleSnapshot, "another origin")(t.page.Fill(s.Context(), t.action(), ref, "1", false))
		t.ok(t.page.Fill(s.Context(), action, ref, "4242", false)).shows(`value="4242"`)
		t.ok(t.page.Fill(s.Context(), action, t.ref("checkbox"), "true", false)).shows(`"Save" checked`)
		t.ok(t.page.Click(s.Context(), action, t.ref(`button "Pay now"`), driver.Pointer{Clicks: 1})).shows("Paid")
		if met, err := t.page.Wait(s.Context(), Condition{Text: "Paid"}, time.Minute); !met {
			s.Error("the wait did not look into the frame", err)
		}
		if met, _ := t.page.Wait(s.Context(), Condition{Text: "Paid", Gone: true}, 0); met {
			s.Error("what the frame shows is taken to be gone")
		}
		t.ok(t.look(Query{Find: "paid"})).shows(`button "Paid"`).hides("Card")
		s.granted.set(site.URL)
		t.ok(t.look(Query{})).shows("End").hides("Paid")
		t.refuses(fault.ScopeDenied, address)(t.page.OriginOf(ref))
	}
}

func (s scenes) SceneASandboxedFrame() {
	t := s.show(`<iframe sandbox=allow-scripts srcdoc="<button onclick='this.append(2)'>Try</button>"></iframe>`)
	if s.webKit {
		t.shows("not shown")
		return
	}
	t.waitFor("Try") // its process may start after the page has loaded
	t.ok(t.look(Query{}))
	t.ok(t.click(`button "Try"`)).shows("Try2")
}
