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

func (s scenes) SceneAWaitLooksIntoFramesThatNoSnapshotShowed() {
	if s.webKit {
		return // it cannot read them, as SceneAFrameOfAnotherOrigin shows
	}
	innermost := browsertest.NewSite(s.T, `<p>Enter the code</p>`)
	inner := browsertest.NewSite(s.T, `<button>Pay now</button><iframe src=`+innermost.URL+`></iframe>`)
	closed := browsertest.NewSite(s.T, "secret")
	site := s.site(`<p>Basket</p><script>onresize = () => {
		if (innerWidth === 900) document.body.innerHTML += "<iframe src=` + closed.URL + `></iframe>" +
			"<iframe src=` + inner.URL + `></iframe>"
	}</script>`)
	s.granted.set(site.URL, inner.URL, innermost.URL)
	t := s.open(site.URL).hides("iframe")
	if err := t.page.SetSize(s.Context(), driver.Size{Width: 900, Height: 700}); err != nil {
		s.Fatal(err)
	}
	t.waitFor("Enter the code")
	expect := func(want bool, condition Condition) {
		s.Helper()
		if met, err := t.page.Wait(s.Context(), condition, 0); met != want || err != nil {
			s.Errorf("%+v: met is %v (%v)", condition, met, err)
		}
	}
	expect(true, Condition{Text: "Basket", Element: `button "Pay now"`})
	expect(true, Condition{Text: "Enter the code", Element: `button "Pay now"`, URL: site.URL})
	expect(false, Condition{Text: "Enter the code", URL: innermost.URL})
	expect(false, Condition{Text: "Enter the code", Gone: true})
	expect(true, Condition{Text: "Paid", URL: inner.URL, Gone: true})
	expect(false, Condition{Text: "secret"})
	s.granted.set(site.URL)
	expect(false, Condition{Text: "Pay now"})
}
