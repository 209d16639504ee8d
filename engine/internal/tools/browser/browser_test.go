package browser_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/base/picture"
	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/integrations/browser/browsertest"
)

const form = `<title>Form</title><form onsubmit="out.textContent = 'hello ' + who.value; return false">
	<label>Name <input id=who></label><button>Add</button></form><p id=out></p>
	<button onclick="missing()">Break</button><button onclick="out.append(confirm('Sure?'))">Ask</button>
	<a href=/two target=_blank>Tab</a><a href=/file.txt>File</a><div style=height:2000px></div>
	<input type=file onchange="this.files[0].text().then(text => out.textContent = this.files[0].name + ':' + text)">`

// page is an agent's open page.
type page struct {
	*rig.Rig
	agent *rig.Agent
	site  *browsertest.Site
	id    string
	first rig.Reply
}

func start(t *testing.T) *rig.Rig {
	rig.Need(t, "chromium")
	return rig.New(t)
}

func open(r *rig.Rig, level, mode string) page {
	r.T.Helper()
	site := browsertest.NewSite(r.T, form)
	site.Page("/two", "second page")
	site.HandleFunc("/file.txt", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "content") })
	agent := r.Agent(level, mode, rig.Args{"origins": []string{site.URL}})
	first := agent.Call("browser_open", rig.Args{"url": site.URL}).OK("title", "Form", "untrusted", true)
	return page{r, agent, site, first.Text("pageId"), first}
}

// start calls a tool on the page. Further arguments come as name, value; a ref is given by its line's words.
func (p page) start(tool string, pairs ...any) func() rig.Reply {
	p.T.Helper()
	args := rig.Args{"pageId": p.id}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0].(string)] = pair[1]
	}
	if words, ok := args["at"].(string); ok {
		delete(args, "at")
		args["ref"] = browsertest.Ref(p.T, p.first.Body, words)
	}
	return p.agent.Start("browser_"+tool, args)
}

func (p page) call(tool string, pairs ...any) rig.Reply {
	p.T.Helper()
	return p.start(tool, pairs...)()
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in\n%s", part, text)
		}
	}
}

// useEveryTool runs under both drivers.
func useEveryTool(t *testing.T, r *rig.Rig) {
	p := open(r, "develop", "auto")
	p.call("fill", "at", "textbox", "text", "Zoë").OK()
	holds(t, p.call("click", "at", `button "Add"`).OK().Body, "hello Zoë")
	holds(t, p.call("key", "at", "textbox", "keys", []string{"End", "!", "Enter"}).OK().Body, "hello Zoë!")
	if waited := p.call("wait", "text", "hello").OK("met", true); waited.Body != "" {
		t.Errorf("a wait has a body: %s", waited.Body)
	}
	p.call("wait", "text", "never", "waitMs", 0).OK("met", false)
	p.call("snapshot", "find", "hello").OK("lines", 1)
	p.call("click", "at", `button "Break"`).OK("newErrors", 1)
	holds(t, p.call("logs", "errors", true).OK().Body, "missing")
	holds(t, p.call("click", "at", `button "Ask"`).OK().String(), "confirm", "Sure?")
	p.call("click", "at", `button "Add"`).Refused("TARGET_BUSY")
	holds(t, p.call("click", "ref", "accept").OK().Body, "true")
	holds(t, fmt.Sprint(p.call("scroll", "pixels", 300).OK().Fields["scroll"]), "y:300")
	if size, err := png.DecodeConfig(bytes.NewReader(p.call("screenshot").OK().Images[0])); err != nil ||
		size.Width > picture.MaxSide {
		t.Errorf("the screenshot: %+v, %v", size, err)
	}
	saved := p.call("download", "at", `link "File"`).OK("name", "file.txt", "size", 7)
	p.call("upload", "at", "file", "artifactIds", []string{saved.Text("artifactId")}).OK()
	p.call("wait", "text", "file.txt:content").OK("met", true)
	popup, _ := p.call("click", "at", `link "Tab"`).OK().Fields["popup"].(map[string]any)
	holds(t, p.agent.Call("browser_snapshot", rig.Args{"pageId": popup["pageId"]}).OK().Body, "second page")
	holds(t, p.call("navigate", "url", p.site.URL+"/two").OK().Body, "second page")
	p.call("click", "at", `button "Add"`).Refused("STALE_SNAPSHOT")
	p.call("navigate", "action", "back").OK("title", "Form")
	p.agent.Call("panel_close", rig.Args{"panelId": p.id}).OK()
	p.call("snapshot").Refused("TARGET_NOT_FOUND")
	if left, _ := os.ReadDir(r.Project); len(left) > 0 {
		t.Errorf("browsing left %v in the project", left)
	}
}

func TestEveryToolOnChromium(t *testing.T) { useEveryTool(t, start(t)) }

func TestEveryToolOnAHostsWebViews(t *testing.T) {
	r := rig.Prepare(t)
	bar := browsertest.StartBar(t, func(e hostproto.PageEvent) {
		_ = r.Conn.Notify(t.Context(), hostproto.PageEventMethod, e)
	})
	r.Handle = func(ctx context.Context, method string, params json.RawMessage) (any, error) {
		if !strings.HasPrefix(method, "page.") {
			return nil, nil
		}
		var result json.RawMessage
		err := bar(ctx, method, params, &result)
		return result, err
	}
	r.Start()
	r.Host(hostproto.BrowserAttach, nil)
	useEveryTool(t, r)
	if _, err := os.Stat(filepath.Join(r.Home, "browser")); err == nil {
		t.Error("Chromium was started")
	}
}

func TestBadArguments(t *testing.T) {
	p := open(start(t), "develop", "auto")
	for _, address := range []string{
		"", "localhost:3000", "file://" + p.Home + "/rules.json", "javascript:1", "chrome://version",
	} {
		p.agent.Call("browser_open", rig.Args{"url": address}).Refused("INVALID_ARGUMENT")
	}
	for _, call := range [][]any{
		{"navigate"}, {"navigate", "url", p.site.URL, "action", "back"}, {"navigate", "action", "forward"},
		{"snapshot", "line", -1}, {"wait", "gone", true}, {"scroll", "pixels", -1}, {"key", "keys", []string{"hello"}},
		{"key", "keys", []string{}}, {"download"}, {"download", "ref", "e1", "url", p.site.URL},
		{"upload", "at", "file", "artifactIds", []string{}},
	} {
		p.call(call[0].(string), call[1:]...).Refused("INVALID_ARGUMENT")
	}
	p.call("upload", "at", "file", "artifactIds", []string{"art_none"}).Refused("TARGET_NOT_FOUND")
	p.call("fill", "at", "textbox", "text", strings.Repeat("x", 100_001)).Refused("LIMIT_EXCEEDED")
	p.site.HandleFunc("/rude", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	p.agent.Call("browser_open", rig.Args{"url": p.site.URL + "/rude"}).Refused("FAILED")
	if panels := p.agent.Call("panel_list", nil).OK().Fields["panels"].([]any); len(panels) != 1 {
		t.Errorf("a page that never opened has a panel: %v", panels)
	}
}

func TestNoBrowserIsSaid(t *testing.T) {
	r := rig.New(t, "BELAY_BROWSER=/no/such/browser")
	reply := r.Agent("develop", "auto", rig.Args{"origins": []string{"*"}}).
		Call("browser_open", rig.Args{"url": browsertest.NewSite(t, "").URL})
	holds(t, reply.Refused("UNSUPPORTED").Text("message"), "/no/such/browser")
}

func TestTheBrowserEndsWithItsSessionAndItsEngine(t *testing.T) {
	r := start(t)
	folder := filepath.Join(r.Home, "browser")
	gone := func() bool { return !rig.Running(t, "--user-data-dir="+folder) }
	empty := func() bool { left, _ := os.ReadDir(folder); return len(left) == 0 }
	if p := open(r, "develop", "auto"); gone() {
		t.Fatal("no browser runs")
	} else {
		p.agent.Close()
	}
	rig.Until(t, "the browser and its folder to go", func() bool { return gone() && empty() })
	open(r, "develop", "auto")
	links, _ := filepath.Glob(filepath.Join(folder, "*", "SingletonSocket"))
	if len(links) != 1 {
		t.Fatalf("the links to the browser's socket are %q", links)
	}
	socket, err := os.Readlink(links[0])
	rig.Must(t, err)
	r.Kill()
	rig.Until(t, "the browser to end", gone)
	r.Start()
	open(r, "develop", "auto")
	r.Stop()
	if !gone() || !empty() {
		t.Error("a browser or its folder outlived the engine")
	}
	if _, err := os.Stat(filepath.Dir(socket)); err == nil {
		t.Errorf("the killed browser's %s is still there", socket)
	}
}

func TestSizeDragAndTheWholePageThroughTheTools(t *testing.T) {
	r := start(t)
	site := browsertest.NewSite(t, `<meta name=viewport content=width=device-width><body style=margin:0>
		<button draggable=true>Card</button><button ondragover="return false" ondrop="this.append(' full')">Box</button>
		<style>body { height: 1200px }</style>`)
	agent := r.Agent("develop", "auto", rig.Args{"origins": []string{site.URL}})
	agent.Call("browser_open", rig.Args{"url": site.URL, "width": 5}).Refused("INVALID_ARGUMENT")
	first := agent.Call("browser_open", rig.Args{"url": site.URL, "width": "390", "height": 600}).OK()
	id := first.Text("pageId")
	agent.Call("browser_screenshot", rig.Args{"pageId": id}).OK("width", 390, "height", 600)
	agent.Call("browser_navigate", rig.Args{"pageId": id, "url": "", "action": "", "width": 700}).OK()
	agent.Call("browser_screenshot", rig.Args{"pageId": id}).OK("width", 700, "height", 600)
	agent.Call("browser_screenshot", rig.Args{"pageId": id, "fullPage": true}).OK("width", 700, "height", 1200)
	dragged := agent.Call("browser_click", rig.Args{
		"pageId": id, "ref": browsertest.Ref(t, first.Body, `button "Card"`),
		"dragTo": browsertest.Ref(t, first.Body, `button "Box"`),
	}).OK()
	browsertest.Ref(t, dragged.Body, `button "Box full"`)
}
