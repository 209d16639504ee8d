package browser

import (
	"bytes"
	"image/png"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/integrations/browser/driver"
)

func (s scenes) SceneDrag() {
	t := s.show(`<p draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</p>
		<p ondragover="return false" ondrop="this.append(' has ', event.dataTransfer.getData('text/plain'))">Done</p>
		<p onpointerdown="window.held = true">Handle</p>
		<p onpointermove="window.moved = event.buttons" onpointerup="this.append(' ', held, moved)">Slot</p>
		<p draggable=true>Bare</p><p ondragover="return false" ondrop="this.append(' full')">Box</p>
		<p style=margin-top:3000px>Far</p>`)
	drag := func(from, to string) (Observation, error) {
		return t.page.Drag(s.Context(), t.action(), t.ref("text: "+from), t.ref("text: "+to))
	}
	t.ok(drag("Card", "Done")).shows("Done has card")
	t.ok(drag("Bare", "Box")).shows("Box full")
	t.ok(drag("Handle", "Slot")).shows("Slot true1")
	t.refuses(fault.TargetBusy, "not in view together")(drag("Card", "Far"))
}

func (s scenes) SceneSizeAndWholePicture() {
	site := s.site(`<body style=margin:0><div id=out style=height:3000px></div>
		<script>(onresize = () => out.textContent = 'is ' + innerWidth + 'x' + innerHeight)()</script>`)
	t := s.blank()
	if err := t.page.SetSize(s.Context(), driver.Size{Width: 390, Height: 700}); err != nil {
		s.Fatal(err)
	}
	t.ok(t.visit(site.URL)).shows("is 390x700")
	resized, err := t.page.Resize(s.Context(), t.action(), driver.Size{Width: 600, Height: 500})
	data, cut, wholeErr := t.page.CaptureWhole(s.Context())
	if s.webKit {
		t.refuses(fault.Unsupported, "belay_browser_open")(resized, err)
		t.refuses(fault.Unsupported, "in view")(data, wholeErr)
		return
	}
	t.ok(resized, err).shows("is 600x500")
	if size, _ := png.DecodeConfig(bytes.NewReader(data)); size.Width != 600 || size.Height != 3000 || cut {
		s.Errorf("the picture is %d by %d, cut %t: %v", size.Width, size.Height, cut, wholeErr)
	}
	t.ok(t.look(Query{})).shows("is 600x500")
}

func (s scenes) SceneAFieldThatIsMadeOnClick() {
	t := s.show(`<input type=file aria-label=Other onchange="out.append('wrong field')"><p id=out></p><script>
		const show = async (how, [file]) => out.append(how + ' ' + await file.text() + ';');
		function make(how) {
			const field = Object.assign(document.createElement('input'), {type: 'file'});
			field.onchange = () => show(how, field.files);
			return field;
		}</script>
		<button onclick="make('click').click()">Click</button>
		<button onclick="make('event').dispatchEvent(new MouseEvent('click'))">Event</button>
		<button onclick="make('picker').showPicker()">Picker</button>
		<button onclick="const f = document.body.appendChild(make('brief')); f.click(); f.remove()">Brief</button>
		<button onclick="setTimeout(() => make('late').click(), 50); this.remove()">Late</button>
		<div role=region aria-label=Drop ondragover="return false"
			ondrop="show('drop', event.dataTransfer.files); return false">here</div>`)
	files := []File{{Name: "a.txt", Type: "text/plain", Data: []byte("figures")}}
	for _, words := range []string{
		`button "Click"`, `button "Event"`, `button "Picker"`, `button "Brief"`, `button "Late"`, `region "Drop"`,
	} {
		t.ok(t.page.Upload(s.Context(), t.action(), t.ref(words), files))
		t.waitFor(strings.ToLower(strings.Split(words, `"`)[1]) + " figures;")
	}
	t.ok(t.look(Query{})).hides("wrong field")
}

func (t *tab) waitFor(text string) {
	t.Helper()
	if met, err := t.page.Wait(t.Context(), Condition{Text: text}, 30*time.Second); !met {
		t.Fatalf("%q never came (%v) in\n%s", text, err, t.ok(t.look(Query{})).Text)
	}
}

func (s scenes) SceneAPromptKeepsItsDefault() {
	t := s.show(`<button onclick="this.append(prompt('Name?', 'Ada'))">Ask </button>`)
	t.ok(t.click("button")).shows(`value="Ada"`)
	t.ok(t.press("", "Enter")).shows("Ask Ada")
}

func (s scenes) SceneTheOwnerPicks() {
	t := s.show(`<body style=margin:0><select style=width:200px;height:40px onchange="out.append('size ' + value)">
		<option>S<option disabled>M<option>L</select><p id=out></p>`)
	t.ok(t.click("combobox"))
	if t.page.Picker(s.Context()) != nil {
		s.Error("an agent's click shows the owner a list")
	}
	if err := t.page.Send(s.Context(), driver.Input{Pointer: &driver.Pointer{X: 20, Y: 20, Clicks: 1}}); err != nil {
		s.Fatal(err)
	}
	t.await(func(now state) bool { return now.owner.picking })
	picker := t.page.Picker(s.Context())
	if picker == nil || len(picker.Options) != 3 || !picker.Options[1].Disabled {
		s.Fatalf("the picker is %+v", picker)
	}
	t.refuses(fault.StaleSnapshot, "no longer")(nil, t.page.Pick(s.Context(), Pick{ID: picker.ID - 1, Value: new("0")}))
	if err := t.page.Pick(s.Context(), Pick{ID: picker.ID, Value: &picker.Options[2].Value}); err != nil {
		s.Fatal(err)
	}
	t.waitFor("size L")
}

// The stand-in for the Mac's web views writes to a page's log when the page reaches the desktop.
func (s scenes) SceneAHiddenPageLeavesTheDesktopAlone() {
	t := s.show(`<input id=field value=text><select id=list><option>a<option>b</select><p id=out></p>
		<button onclick="field.select(); document.execCommand('copy')">Old</button>
		<button onclick="navigator.clipboard.writeText('x').finally(() => out.append('written'))">New</button>
		<button onclick="const frame = document.body.appendChild(document.createElement('iframe')); field.select();
			frame.contentDocument.execCommand.call(document, 'copy')">Frame</button>
		<button onclick="list.showPicker?.()">Picker</button>`)
	for _, words := range []string{`button "Old"`, `button "New"`, `button "Frame"`, `button "Picker"`, "combobox"} {
		t.ok(t.click(words))
	}
	t.waitFor("written")
	if log := t.page.Logs(LogQuery{Find: "the hidden page"}).Text; log != "" {
		s.Error(log)
	}
}

func (s scenes) SceneAFailureNamesItsCause() {
	site := s.site("")
	site.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	site.HandleFunc("/rude", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	gone := httptest.NewServer(nil)
	gone.Close()
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<h1>Dev server</h1>"))
	}))
	defer secure.Close()
	s.granted.set("127.0.0.1:*")
	for address, cause := range map[string]string{
		gone.URL: "nothing listens", site.URL + "/loop": "redirects in a loop", site.URL + "/rude": "without an answer",
		strings.Replace(site.URL, "http", "https", 1): "write http://",
	} {
		t := s.blank()
		t.refuses(fault.Failed, cause)(t.visit(address))
	}
	if t := s.blank(); s.webKit {
		t.refuses(fault.Failed, "certificate is not trusted")(t.visit(secure.URL))
	} else {
		t.ok(t.visit(secure.URL)).shows("Dev server")
	}
}
