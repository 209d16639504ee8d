package ui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
)

// admits reports whether the web host lets the present page open its socket with this secret.
func admits(p *Page, origin, secret string) bool {
	return Eval[bool](p, fmt.Sprintf(`new Promise((settle) => Object.assign(new WebSocket(%s, ["belay", %s]), {
		onopen: () => settle(true), onerror: () => settle(false) }))`,
		quote(strings.Replace(origin, "http", "ws", 1)+"/socket"), quote(secret)))
}

func TestOnlyThePageThatUsedTheLinkGetsIn(t *testing.T) {
	r := rig.Prepare(t)
	link := Host(r).Link()
	origin, token, _ := strings.Cut(link, "/#link=")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<p>A dev server")
	}))
	defer other.Close()

	p := Visit(t, origin)
	p.See("This tab is not signed in")
	p.Picture("not-let-in")
	if admits(p, origin, "guess") {
		t.Error("the socket opened without the secret")
	}

	p.Go(other.URL)
	Eval[bool](p,
		fmt.Sprintf(`fetch(%s, {method: "POST", mode: "no-cors", body: %s}).then(() => true, () => false)`,
			quote(origin+"/secret"), quote(token)))
	p.Go(link) // the other origin has not used it up
	p.See("Ready for agents")
	secret := Eval[string](p, `sessionStorage.getItem("secret")`)
	if !admits(p, origin, secret) || strings.Contains(Eval[string](p, "location.href"), token) {
		t.Error("want the socket open to this page, and the token out of its address")
	}

	p.Go(other.URL)
	if admits(p, origin, secret) {
		t.Error("the socket opened to another origin")
	}
	p.Go(origin)
	p.See("Ready for agents")
	Visit(t, link).See("This link has been used already")
}

func TestWhatAnAgentSuppliesStaysText(t *testing.T) {
	const markup = `<img id=x src=x onerror=alert(1)>`
	d := newDesk(t)
	d.Rule("switch.set", rig.Args{"name": "shell", "on": true})
	asText := func(selector string) {
		t.Helper()
		d.seeIn(selector, markup)
		if Eval[bool](d.Page, `document.getElementById("x") !== null`) {
			t.Fatalf("the markup in %s became an element", selector)
		}
	}
	a := d.Launch(rig.Get[hostproto.Registration](d.Rig, "registration.create",
		rig.Args{"label": markup, "level": "develop", "profile": "all"}))
	a.Call("status", nil)
	asText(".card header")
	d.Pair(a)
	asText("[aria-label=Sessions]")

	file := rig.Args{"path": markup + ".md"}
	call := a.Start("files_write",
		write(markup+".md", markup+"\n\n[link](javascript:alert(1)) ![](http://127.0.0.1/x) a\u202eb\u200bc\n"))
	asText(".card .diff")
	asText(".card .summary")
	d.seeIn(".card .diff", "aU+202EbU+200Bc")
	d.Picture("markup")
	d.answer("Once")
	call().OK()
	asText(`[aria-label="Recent activity"]`)

	call = a.Start("terminal_run", rig.Args{"command": "echo '" + markup + "'"})
	asText(".card .code")
	d.answer("Once")
	call().OK()
	asText(frontScreen)

	d.Mode("auto")
	a.Call("editor_open", file).OK()
	asText(".cm-content")
	asText(".tab.front")
	d.Click("Preview")
	asText(".markdown")
	d.is(`document.querySelectorAll(".markdown :is(a, img)").length`, "0")

	d.File("picture.svg", `<svg xmlns="http://www.w3.org/2000/svg" id="x" width="7" height="7" onload="top.ran = `+
		`true"><script>top.ran = true</script></svg>`)
	a.Call("editor_open", rig.Args{"path": "picture.svg", "preview": true}).OK()
	d.is(`document.querySelector(".canvas img")?.naturalWidth`, "7")
	d.is("window.ran", "undefined")

	d.Show("settings/activity")
	asText(".section")
	d.Show("settings/agents")
	asText("[aria-label=Registrations]")
}
