package browser

import (
	"bytes"
	"fmt"
	"image/png"
	"net/http"
	"regexp"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

func (s scenes) SceneSnapshotGivesRolesNamesAndStates() {
	t := s.show(`<title>Shop</title><nav aria-label=Site><ul><li><a href=/cart>Cart <b>2</b></a></ul></nav>
		<main><h2>Or<i>der</i></h2><p>Some <em>plain</em> text.</p>
		<label>Name <input value=Zoë required></label><label for=n>Note</label><textarea id=n>a
b</textarea><span id=l>Code</span><input aria-labelledby=l disabled><input placeholder=Search type=search>
		<label><input type=checkbox checked> Gift</label><select aria-label=Size><option>S<option selected>M</select>
		<button aria-expanded=false><img alt=Menu></button><div style=cursor:pointer><b>Card</b></div>
		<details><summary>More</summary>folded</details><table><tr><th>A<th>B<tr><td>1<td>2</table>
		<p hidden>unseen</p><p style=visibility:hidden>unseen</p><p aria-hidden=true>unseen</p>
		<input type=hidden value=unseen></main>`)
	want := `navigation "Site"
 list
  link "Cart 2" href="/cart"
main
 heading "Order" level=2
 text: Some plain text.
 textbox "Name" required value="Zoë"
 textbox "Note" value="a\nb"
 textbox "Code" disabled
 searchbox "Search"
 checkbox "Gift" checked
 combobox "Size" value="M" options=["S","M"]
 button "Menu" collapsed
 clickable "Card"
 group
  button "More" collapsed
 table
  row: A | B
  row: 1 | 2`
	if got := regexp.MustCompile(`\[e\d+\] `).ReplaceAllString(t.Text, ""); got != want || t.Title != "Shop" ||
		t.Status != 200 {
		s.Errorf("%q, status %d:\n%s", t.Title, t.Status, got)
	}
}

func (s scenes) ScenePasswordsStayHidden() {
	t := s.show(`<label id=l>Password <input id=p type=password value=hunter2></label>
		<button aria-labelledby="l p" onclick="p.type='text'">Show</button>`)
	t.shows(`textbox "Password" password value=(hidden)`).hides("hunter2")
	t.ok(t.fill("textbox", "swordfish")).ok(t.click("button")).hides("swordfish")
	t.ok(t.look(Query{Find: "sword"})).hides("swordfish")
	if met, _ := t.page.Wait(s.Context(), Condition{Element: "swordfish"}, 0); met {
		s.Error("a password can be guessed by waiting for it")
	}
}

func (s scenes) SceneShadowRootsAndFramesAreReadAndUsed() {
	site := s.site(
		`<x-button><span>Slotted</span></x-button><x-button>Bare</x-button><p id=out></p><div style=height:1500px></div>
		<iframe src=/inner style="border:9px solid;padding:20px"></iframe><script>
		customElements.define("x-button", class extends HTMLElement { connectedCallback() {
			this.attachShadow({mode: "open"}).innerHTML = "<button><slot></slot></button>";
			this.shadowRoot.firstChild.onclick = () => out.append(this.textContent + "!") } })</script>`)
	site.Page("/inner", `<input aria-label=Inner id=i><button onclick="this.textContent='Got '+i.value">Go</button>`)
	t := s.open(site.URL)
	t.ok(t.click(`button "Slotted"`)).ok(t.click(`button "Bare"`)).shows("Slotted!Bare!")
	t.ok(t.fill(`textbox "Inner"`, "x")).ok(t.click(`button "Go"`)).shows(`button "Got x"`)
}

func (s scenes) SceneThePageCannotTouchTheScript() {
	t := s.show(`<button>Real</button><script>JSON.stringify = Element.prototype.getAttribute = () => { throw 1 };
		document.write(typeof belay + typeof belayPost + typeof window.webkit?.messageHandlers?.belay)</script>`)
	t.shows(`button "Real"`, "undefinedundefinedundefined")
}

func (s scenes) SceneABigPageIsCutSearchedAndPaged() {
	var html strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&html, `<tr><td><button onclick="this.append(' done')">röw %d</button>`, i)
	}
	t := s.show("<table>" + html.String() + "</table>")
	t.shows("röw 0", "of 10001;").hides("röw 4999")
	if !t.Truncated || len(t.Text) > clip.Body {
		s.Errorf("truncated is %v with %d bytes", t.Truncated, len(t.Text))
	}
	t.ok(t.look(Query{Line: 10001})).shows("röw 4999")
	t.refuses(fault.InvalidArgument, "10001 lines")(t.look(Query{Line: 10002}))
	t.ok(t.look(Query{Find: "RÖW 4321"})).hides("röw 4320")
	t.ok(t.click("button")).shows("röw 4321 done", "röw 4320")
	t.ok(t.look(Query{Ref: t.ref(`button "röw 4320"`)})).hides("röw 4321")
}

func (s scenes) SceneLongTextCanBeReadWhole() {
	t := s.show("<p>" + strings.Repeat("語語語 ", 9000) + "end</p>")
	if len(t.Text) > clip.Body {
		s.Errorf("%d bytes", len(t.Text))
	}
	t.ok(t.look(Query{Line: t.Lines})).shows("end")
}

func (s scenes) SceneARefLivesAsLongAsItsElement() {
	site := s.site(`<button onclick="this.before(document.createElement('input'))">Grow</button>` +
		`<button onclick=this.remove()>Go</button>`)
	t := s.open(site.URL)
	grow, gone := t.ref(`button "Grow"`), t.ref(`button "Go"`)
	click := func(ref string) (Observation, error) {
		return t.page.Click(s.Context(), t.action(), ref, driver.Pointer{Clicks: 1})
	}
	t.ok(click(grow)).ok(click(grow)).shows("[" + grow + `] button "Grow"`).ok(click(gone))
	t.refuses(fault.StaleSnapshot, gone)(click(gone))
	t.ok(t.visit(site.URL))
	t.refuses(fault.StaleSnapshot, grow)(click(grow))
}

func (s scenes) SceneLogs() {
	t := s.show(
		`<img src=/no.png alt=x><script>console.log("%c%s has", "color:red", "cart", {n: 1});
		console.warn("careful")</script>
		<script>function inner() { missing() }</script><button onclick="inner()">Throw</button>
		<button onclick="Promise.reject(new Error('broken promise')); fetch('/api', {method: 'POST'})">Reject</button>
		<button onclick="for (let i = 0; i < 50000; i++) console.log('spam', i);
			console.error('after')">Flood</button>`)
	t.ok(t.click(`button "Throw"`))
	if t.Errors != 1 {
		s.Errorf("the click reports %d errors", t.Errors)
	}
	t.ok(t.click(`button "Reject"`))
	logs := t.page.Logs(LogQuery{})
	holds(s.T, logs.Text, `[log] cart has {"n":1}`, "[warn] careful", "[exception] ReferenceError", "missing", "inner",
		"[rejection] Error: broken promise", "[request] POST "+t.URL+"api 404", "[request] GET "+t.URL+"no.png")
	if later := t.page.Logs(LogQuery{After: logs.Cursor}); later.Text != "" {
		s.Errorf("after the cursor: %s", later.Text)
	}
	t.ok(t.click(`button "Flood"`))
	if all := t.page.Logs(LogQuery{}); len(all.Text) > clip.Body || all.Omitted == 0 {
		s.Errorf("%d bytes, %d omitted", len(all.Text), all.Omitted)
	}
	holds(s.T, t.page.Logs(LogQuery{Errors: true}).Text, "missing", "[error] after")
}

func (s scenes) SceneWait() {
	release := make(chan struct{})
	site := s.site(`<p>Loading</p><script>new EventSource("/go").onmessage = () => location = "/next?x=1"</script>`)
	site.Page("/next", `<p>All <b>done</b></p><button>Save</button>`)
	site.HandleFunc("/go", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_ = http.NewResponseController(w).Flush()
		select {
		case <-release:
			fmt.Fprint(w, "data: go\n\n")
		case <-r.Context().Done():
		}
	})
	t := s.open(site.URL)
	wait := func(c Condition, limit time.Duration, want bool) {
		s.Helper()
		if met, err := t.page.Wait(s.Context(), c, limit); met != want || err != nil {
			s.Errorf("%+v: %v, %v", c, met, err)
		}
	}
	wait(Condition{Text: "All done"}, 50*time.Millisecond, false)
	close(release)
	wait(Condition{Text: "All done"}, time.Minute, true)
	for _, c := range []Condition{{}, {URL: "next?x"}, {Element: `button "Save"`}, {Text: "Loading", Gone: true}} {
		wait(c, time.Minute, true)
	}
	wait(Condition{Element: `button "Save"`, Gone: true}, 0, false)
}

func (s scenes) SceneCapture() {
	data, err := s.show(`<body style=background:#0f0>`).page.Capture(s.Context())
	if err != nil {
		s.Fatal(err)
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		s.Fatal(err)
	}
	r, g, _, _ := picture.At(600, 700).RGBA()
	if r != 0 || g != 0xffff || picture.Bounds().Dx() != driver.DefaultSize.Width {
		s.Errorf("%v of %v", picture.At(600, 700), picture.Bounds())
	}
}
