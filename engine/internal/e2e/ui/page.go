// Package ui drives the owner's interface in real Chromium, for its own tests and for those of panels.
// Controls are found by their accessible names and used with real mouse and key events. Every step waits
// for what it needs, and an uncaught exception or a violation of the content policy fails the test.
package ui

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"belay/engine/internal/e2e/rig"
)

//go:embed control.js
var findControl string

// Page is a browser tab.
type Page struct {
	t   testing.TB
	ctx context.Context
}

// Visit starts Chromium with an empty profile and opens an address in it.
func Visit(t testing.TB, address string) *Page {
	t.Helper()
	// chromedp kills the browser, which then leaves its temporary files. t.TempDir is too long for a socket.
	temporary, err := os.MkdirTemp("", "")
	rig.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temporary) })
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Env("TMPDIR="+temporary),
		chromedp.ExecPath(chromium(t)), chromedp.DisableGPU, chromedp.WSURLReadTimeout(rig.Patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, endBrowser := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, endTab := chromedp.NewContext(allocator)
	messages := chromedp.Console(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("the page reported: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		endTab()
		endBrowser()
		watching.Wait()
	})
	p := &Page{t, ctx}
	p.Resize(1280, 800)
	p.Go(address)
	return p
}

func run[T any](p *Page, action chromedp.Action[T]) T {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, rig.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		p.t.Fatal(err)
	}
	return result
}

func send[Params, Result any](p *Page, command cdp.Command[Params, Result], params Params) Result {
	p.t.Helper()
	result, err := chromedp.Call(p.ctx, command, params)
	rig.Must(p.t, err)
	return result
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// Eval returns the value of a JavaScript expression, after waiting for it if it is a promise.
func Eval[T any](p *Page, expression string) T {
	p.t.Helper()
	return run(p, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Wait waits until a JavaScript expression is true; what says in words what that means.
func (p *Page) Wait(what, expression string) {
	p.t.Helper()
	for deadline := time.Now().
		Add(rig.Patience); !Eval[bool](p, "Boolean("+expression+")"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Picture("failed-" + strings.ReplaceAll(p.t.Name(), "/", "-"))
			p.t.Fatalf("timed out waiting for %s; the page says:\n%s", what, p.Text())
		}
	}
}

// Go opens an address.
func (p *Page) Go(address string) {
	p.t.Helper()
	run(p, chromedp.Navigate(address))
}

// Show turns to a view: "popover", "workbench" or "settings/SECTION".
func (p *Page) Show(view string) {
	p.t.Helper()
	Eval[string](p, "location.hash = "+quote(view))
}

const pageText = `document.body.innerText.replaceAll("\u00a0", " ")`

// Text returns what the page says.
func (p *Page) Text() string {
	p.t.Helper()
	return Eval[string](p, pageText)
}

// See waits until the page says text.
func (p *Page) See(text string) {
	p.t.Helper()
	p.Wait(quote(text), pageText+".includes("+quote(text)+")")
}

// Gone waits until the page no longer says text.
func (p *Page) Gone(text string) {
	p.t.Helper()
	p.Wait(quote(text)+" to go", "!"+pageText+".includes("+quote(text)+")")
}

// SeeCard waits until the card of the request with this id is in view.
func (p *Page) SeeCard(id string) {
	p.t.Helper()
	p.Wait("the card of "+id, cardInView+" === "+quote(id))
}

const cardInView = `document.querySelector(".card")?.dataset.request`

func control(name string) string { return "(" + findControl + ")(" + quote(name) + ")" }

// Find waits until a control can be used. A name that ends in * matches by its start.
func (p *Page) Find(name string) {
	p.t.Helper()
	p.Wait("the control "+quote(name), "window.found = "+control(name))
}

// Click clicks a control.
func (p *Page) Click(name string) {
	p.t.Helper()
	// The page may move between finding and clicking. A click that lands elsewhere is ignored, and made again.
	for hit := false; !hit; hit = Eval[bool](p, "found.hit === true") {
		p.Find(name)
		at := Eval[[2]float64](p, `(addEventListener("click", (event) => {
			found.hit = found.element.contains(event.target);
			if (!found.hit) { event.stopPropagation(); event.preventDefault(); }
		}, {capture: true, once: true}), [found.x, found.y])`)
		run(p, chromedp.MouseClickXY(at[0], at[1]))
	}
}

// ClickOn clicks the middle of what a CSS selector names, for what has no accessible name.
func (p *Page) ClickOn(selector string) {
	p.t.Helper()
	Eval[bool](p, `new Promise((drawn) => requestAnimationFrame(() => drawn(true)))`)
	p.Wait("the page to hold still", `!document.querySelector("[aria-disabled=true]")`)
	run(p, chromedp.Click(chromedp.CSS(selector)))
}

// Fill replaces the text of a field.
func (p *Page) Fill(name, text string) {
	p.t.Helper()
	p.Click(name)
	Eval[bool](p, `document.execCommand("selectAll")`)
	send(p, input.InsertText, input.InsertTextParams{Text: text})
}

// Choose picks an option of a pop-up list by its text.
func (p *Page) Choose(name, option string) {
	p.t.Helper()
	p.Wait(fmt.Sprintf("the option %q of %q", option, name), `((list) => {
		const option = [...(list?.options ?? [])].find(({text}) => text === `+quote(option)+`);
		if (option) option.selected = true;
		return option && list.dispatchEvent(new Event("change", {bubbles: true}));
	})(`+control(name)+`?.element)`)
}

// Type presses a key for each character. "\r" is Return, and package kb of chromedp names the other keys.
func (p *Page) Type(keys string, held ...chromedp.Modifier) {
	p.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		chromedp.KeyModifiers(held...)(down)
		up.Modifiers = down.Modifiers
		// The text goes with the press, as a keyboard's does, so that a page that takes the press gets no text too.
		if len(events) == 3 && down.Modifiers&^int64(chromedp.ModifierShift) == 0 {
			down.Text = events[1].Text
		}
		send(p, input.DispatchKeyEvent, *down)
		send(p, input.DispatchKeyEvent, *up)
	}
}

// Return presses Return as one event, as a keyboard does. Type sends its character even if the page cancels the key.
func (p *Page) Return() {
	p.t.Helper()
	key := input.DispatchKeyEventParams{
		Type: "keyDown", Key: "Enter", Code: "Enter", Text: "\r", WindowsVirtualKeyCode: 13,
	}
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, key); err != nil {
		p.t.Fatal(err)
	}
}

// Resize sets the size of the window.
func (p *Page) Resize(width, height int64) {
	p.t.Helper()
	run(p, chromedp.EmulateViewport(width, height))
}

// SystemTheme makes the system "light" or "dark".
func (p *Page) SystemTheme(theme string) {
	p.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
	send(p, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
}

// Picture saves NAME-light.png and NAME-dark.png in the folder $BELAY_PICTURES, if that is set.
func (p *Page) Picture(name string) {
	p.t.Helper()
	folder := os.Getenv("BELAY_PICTURES")
	if folder == "" {
		return
	}
	for _, theme := range []string{"dark", "light"} {
		p.SystemTheme(theme)
		Eval[bool](p, "new Promise((drawn) => setTimeout(drawn, 300, true))")
		if err := os.WriteFile(filepath.Join(folder, name+"-"+theme+".png"), run(p, chromedp.CaptureScreenshot()),
			0o644); err != nil {
			p.t.Fatal(err)
		}
	}
}
