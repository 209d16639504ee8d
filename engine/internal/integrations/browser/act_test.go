package browser

import (
	"fmt"
	"net/http"
	"time"

	"belay/engine/hostproto"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

func (s scenes) SceneFillEveryKindOfField() {
	t := s.show(`<form oninput="out.textContent = JSON.stringify([...new FormData(this)].flat())">
		<input name=a aria-label=Text value=old maxlength=9><textarea name=b aria-label=Long></textarea>
		<select name=c aria-label=One><option value=1>Red<option value=2>Green</select>
		<select name=d aria-label=Many multiple><option>x<option>y<option>z</select>
		<label><input name=e type=checkbox style=display:none> Styled</label><input name=f type=radio aria-label=Radio>
		<input name=g type=number aria-label=Count><input aria-label=Fixed readonly></form>
		<div contenteditable aria-label=Rich><p>old <b>words</b></p></div><button>Plain</button><p id=out></p>`)
	for _, entry := range [][2]string{
		{`textbox "Text"`, `é"東京</b>`}, {`textbox "Long"`, "1\n2"}, {"combobox", "Green"}, {"listbox", "x\nz"},
		{"checkbox", "true"}, {"checkbox", "true"}, {"radio", "true"}, {"spinbutton", "42"},
		{`textbox "Rich"`, "new words"},
	} {
		t.ok(t.fill(entry[0], entry[1]))
	}
	t.shows(`["a","é\"東京</b>","b","1\n2","c","2","d","x","d","z","e","on","f","on","g","42"]`, `value="new words"`)
	t.ok(t.fill("checkbox", "false")).hides(`"e"`).ok(t.fill(`textbox "Rich"`, "")).hides("words")
	t.refuses(fault.InvalidArgument, `["Red","Green"]`)(t.fill("combobox", "Blue"))
	t.refuses(fault.InvalidArgument, "a number")(t.fill("spinbutton", "many"))
	t.refuses(fault.InvalidArgument, "at most 9")(t.fill(`textbox "Text"`, "far too long"))
	t.refuses(fault.InvalidArgument, "not a field")(t.fill("button", "x"))
	t.refuses(fault.TargetBusy, "read-only")(t.fill(`textbox "Fixed"`, "x"))
	t.ok(t.look(Query{})).shows(`value="42"`)
}

func (s scenes) SceneKeysTypeMoveAndSubmit() {
	site := s.site(`<form action=/sent><input name=q aria-label=First><input name=r aria-label=Second></form>
		<form action=/sent><input name=s aria-label=Third><button name=by value=button>Send</button></form>`)
	site.HandleFunc("/sent", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<p>got ", r.URL.RawQuery) })
	t := s.open(site.URL)
	t.ok(t.press(t.ref(`textbox "First"`), "a", "b", "c", "Backspace", "left", "Shift+x", "Tab", "z", "ctrl_a", "é"))
	t.shows(`"First" value="aXb"`, `"Second" focused value="é"`)
	t.ok(t.page.Fill(s.Context(), t.action(), t.ref(`textbox "Third"`), "hi", true)).shows("got s=hi&by=button")
}

func (s scenes) SceneMouseGestures() {
	t := s.show(`<p id=out></p><p ondblclick="out.append('twice ')" oncontextmenu="out.append('right '); return false"
		onmouseenter="out.append('over ')">Target</p>`)
	ref := t.ref("text: Target")
	for _, gesture := range []driver.Pointer{{}, {Clicks: 2}, {Clicks: 1, Right: true}} {
		t.ok(t.page.Click(s.Context(), t.action(), ref, gesture))
	}
	t.shows("over", "twice", "right")
}

func (s scenes) SceneWhatCannotBeClickedSaysWhy() {
	t := s.show(`<button disabled>Off</button><button onclick="this.append('!')">Under</button>
		<div id=veil style="position:fixed;inset:0" onclick=this.remove()>Cookies?</div>`)
	t.refuses(fault.TargetBusy, `button "Off" is disabled`)(t.click(`button "Off"`))
	t.refuses(fault.TargetBusy, "covered by ["+t.ref("clickable")+`] div#veil "Cookies?"`)(t.click(`button "Under"`))
	t.ok(t.click("clickable")).ok(t.click(`button "Under"`)).shows("Under!")
}

func (s scenes) SceneAnActionWaitsForItsOwnWork() {
	site := s.site(
		`<p id=out></p><script>(function poll() { setTimeout(poll, 50) })();
		(function draw() { requestAnimationFrame(draw) })()</script>
		<button onclick="setTimeout(async () => { out.textContent = await (await fetch('/slow')).text();
			setTimeout(() => out.remove(), 60000) }, 200)">Load</button>
		<button onclick="import('/lazy.js')">Import</button><a href=/slow>Next</a>`)
	site.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300 * time.Millisecond)
		fmt.Fprint(w, "slow answer")
	})
	site.HandleFunc("/lazy.js", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(300 * time.Millisecond)
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `out.textContent = "imported"`)
	})
	t := s.open(site.URL)
	t.ok(t.click(`button "Load"`)).shows("slow answer")
	if t.Unsettled {
		s.Error("the page's own loops kept it from settling")
	}
	if !s.webKit { // only Chromium tells of scripts on their way
		t.ok(t.click(`button "Import"`)).shows("imported")
	}
	t.ok(t.click("link")).shows("slow answer").hides("Load")
}

func (s scenes) SceneHistory() {
	site := s.site(
		`<a href=/two>Two</a><a href=#part>Part</a><script>onbeforeunload = e => e.preventDefault()</script>`)
	site.Page("/two", `second`)
	t := s.open(site.URL)
	t.refuses(fault.InvalidArgument, "no page to go back to")(t.move(hostproto.PageBack))
	holds(s.T, t.ok(t.click(`link "Part"`)).URL, "#part")
	t.ok(t.click(`link "Two"`)).shows("second").ok(t.move(hostproto.PageBack)).shows(`link "Two"`)
	t.ok(t.move(hostproto.PageForward)).shows("second").ok(t.move(hostproto.PageReload)).shows("second")
	t.ok(t.visit(site.URL + "/none"))
	if t.Status != http.StatusNotFound {
		s.Errorf("status %d", t.Status)
	}
}

func (s scenes) SceneScroll() {
	t := s.show(
		`<div style="height:100px;overflow:auto"><p style=height:900px>Pane</p></div>
		<div style=height:3000px></div><p id=end>End</p>
		<script>new IntersectionObserver(([e]) => e.isIntersecting && end.append(" seen")).observe(end)</script>`)
	scroll := func(ref, direction string, pixels int) Position {
		observed, position, err := t.page.Scroll(s.Context(), t.action(), ref, direction, pixels)
		t.ok(observed, err)
		return position
	}
	if at := scroll(t.ref("text: Pane"), "down", 250); at.Y != 250 || at.MaxY > 900 {
		s.Errorf("the pane is at %+v", at)
	}
	if at := scroll("", "bottom", 0); at.Y != at.MaxY || at.Y < 2000 {
		s.Errorf("the page is at %+v", at)
	}
	if met, err := t.page.Wait(s.Context(), Condition{Text: "End seen"}, time.Minute); !met {
		s.Errorf("the end never came into view: %v", err)
	}
}

func (s scenes) SceneDialogs() {
	site := s.site(`<p id=out></p><button onclick="alert('Saved'); out.append('alerted ')">Alert</button>
		<button onclick="out.append(confirm('Sure?') + ' ')">Confirm</button>
		<button onclick="out.append(prompt('Name?'))">Prompt</button>
		<button onclick="for (;;) alert('again')">Loop</button>`)
	site.Page("/onload", `<script>document.write(confirm("Enter?"))</script>`)
	t := s.open(site.URL)
	dialog := func(kind, text string, open bool) {
		s.Helper()
		if d := t.Dialog; d == nil || d.Type != kind || d.Text != text || d.Open != open {
			s.Fatalf("the dialog is %+v", d)
		}
	}
	other := t.ok(t.click(`button "Alert"`)).shows("alerted").ref(`button "Alert"`)
	dialog("alert", "Saved", false)
	t.ok(t.click(`button "Confirm"`)).ok(t.look(Query{}))
	dialog("confirm", "Sure?", true)
	t.refuses(fault.TargetBusy, "dialog")(t.page.Click(s.Context(), t.action(), other, driver.Pointer{Clicks: 1}))
	t.refuses(fault.TargetBusy, "dialog")(t.page.Capture(s.Context()))
	t.ok(t.click(`button "OK"`)).ok(t.click(`button "Confirm"`)).ok(t.press("", "Escape"))
	t.ok(t.click(`button "Prompt"`)).ok(t.fill("textbox", "Zoë")).shows("alerted true false Zoë")
	t.ok(t.click(`button "Loop"`))
	dialog("alert", "again", true)
	t.ok(t.visit(site.URL + "/onload"))
	dialog("confirm", "Enter?", true)
	t.ok(t.click(`button "OK"`)).shows("true")
	t.ok(t.move(hostproto.PageReload)).ok(t.visit(site.URL)).shows("Alert")
}

// impatient shortens one of the waits until the returned function is called.
func (s scenes) impatient(wait *time.Duration, short time.Duration) (restore func()) {
	usual := *wait
	*wait = short
	return func() { *wait = usual }
}

func (s scenes) SceneAHungPageAnswersAndComesBack() {
	t := s.show(`<button onclick="console.log('last words'); for (;;);">Hang</button>`)
	restore := s.impatient(&s.browsers.timeouts.answer, time.Second)
	t.refuses(fault.TargetBusy, "did not answer")(t.click("button"))
	t.refuses(fault.TargetBusy, "did not answer")(t.look(Query{}))
	restore()
	t.ok(t.move(hostproto.PageReload)).shows("Hang")
}

func (s scenes) SceneAnAddressIsAwaitedThoughTheBrowserIsSlowToStart() {
	defer s.impatient(&s.browsers.timeouts.start, 0)()
	site := s.site(`home`)
	t := s.open(site.URL + "/#top")
	t.shows("home")
	t.ok(t.visit(s.site(`away`).URL)).shows("away")
}

func (s scenes) SceneAServerThatFailsIsNamed() {
	site := s.site(`home`)
	site.HandleFunc("/silent", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	site.HandleFunc("/rude", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	t := s.open(site.URL)
	t.refuses(fault.Failed, "did not load")(t.visit(site.URL + "/rude"))
	t.ok(t.visit(site.URL)).shows("home")
	restore := s.impatient(&s.browsers.timeouts.server, time.Second)
	t.refuses(fault.TargetBusy, "did not answer")(t.visit(site.URL + "/silent"))
	restore()
	t.ok(t.visit(site.URL)).shows("home")
}
