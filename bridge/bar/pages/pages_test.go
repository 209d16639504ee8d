package pages

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"belay/engine/hostproto"
	"belay/objc"
)

// view is a web view that does what a test tells it.
type view struct {
	objc.Spec
	finish func(string, error) // ends the last evaluation
	closed bool
}

func (v *view) Load(address string, done func(bool))           { done(!strings.Contains(address, " ")) }
func (v *view) Go(move objc.Move, done func(bool))             { done(move == objc.Reload) }
func (v *view) Evaluate(_, _ string, done func(string, error)) { v.finish = done }
func (v *view) Capture(done func([]byte, error))               { done([]byte("picture"), nil) }
func (v *view) Close()                                         { v.closed = true }

// bench is an engine's end of the protocol, with the view "v" open.
type bench struct {
	*testing.T
	engine    *hostproto.Conn
	end       context.CancelFunc
	view      *view
	attached  bool
	events    []hostproto.PageEvent
	answers   []bool
	forgotten []string
}

func onBench(t *testing.T, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		near, far := net.Pipe()
		defer func() { _ = near.Close() }()
		defer end()
		b, host := &bench{T: t, engine: hostproto.NewConn(near, near), end: end}, hostproto.NewConn(far, far)
		methods := Attach(ctx, host, WebKit{
			Open:     func(spec objc.Spec) WebView { b.view = &view{Spec: spec}; return b.view },
			Forget:   func(store string) { b.forgotten = append(b.forgotten, store) },
			SetRules: func(rules string, done func(error)) { done(json.Unmarshal([]byte(rules), new(any))) },
		})
		go func() { _ = host.Serve(ctx, methods.Handle) }()
		go func() {
			_ = b.engine.Serve(ctx, hostproto.Methods{
				hostproto.BrowserAttach: func(context.Context, json.RawMessage) (any, error) {
					b.attached = true
					return nil, nil
				},
				hostproto.PageEventMethod: hostproto.Typed(
					func(_ context.Context, event hostproto.PageEvent) (any, error) {
						b.events = append(b.events, event)
						return nil, nil
					}),
			}.Handle)
		}()
		b.expect(hostproto.PageOpenMethod, hostproto.PageOpen{View: "v", Store: "s", Width: 800, Height: 600}, "{}")
		synctest.Wait()
		test(b)
	})
}

// expect checks that a call's result, or its refusal, holds want.
func (b *bench) expect(method string, params any, want string) {
	b.Helper()
	var result json.RawMessage
	if err := b.engine.Call(b.Context(), method, params, &result); err != nil {
		result = []byte(err.Error())
	}
	if !strings.Contains(string(result), want) {
		b.Errorf("%s %+v: got %.200s, want %s", method, params, result, want)
	}
}

func (b *bench) ask(event objc.Event) {
	event.Answer = func(yes bool, _ string) { b.answers = append(b.answers, yes) }
	b.view.On(event)
	synctest.Wait()
}

func (b *bench) evaluate(want string) {
	go b.expect(hostproto.PageEvaluateMethod, hostproto.PageEvaluate{View: "v"}, want)
	synctest.Wait()
}

func TestMethods(t *testing.T) {
	onBench(t, func(b *bench) {
		if !b.attached || b.view.World != hostproto.PageWorld || b.view.Store == "" {
			b.Errorf("attached is %v, and the view is %+v", b.attached, b.view.Spec)
		}
		b.expect("page.open", hostproto.PageOpen{View: "v", Width: 1, Height: 1}, "open already")
		b.expect("page.open", hostproto.PageOpen{View: "w", Width: 1 << 20, Height: 1}, "1 to 8192")
		b.expect("page.navigate", hostproto.PageNavigate{View: "v", URL: "http://app.test/"}, `"started":true`)
		b.expect("page.navigate", hostproto.PageNavigate{View: "v", URL: "no address"}, "does not accept")
		b.expect("page.navigate", hostproto.PageNavigate{View: "v", Move: "back"}, `"started":false`)
		b.expect("page.navigate", hostproto.PageNavigate{View: "v", Move: "reload"}, `"started":true`)
		b.expect("page.navigate", hostproto.PageNavigate{View: "v", Move: "sideways"}, "back, forward or reload")
		b.expect("page.capture", hostproto.PageView{View: "v"}, `"png":"cGljdHVyZQ=="`)
		b.expect("page.capture", hostproto.PageView{View: "w"}, "not open")
		b.expect("page.rules", hostproto.PageRules{Rules: "[]"}, "{}")
		b.expect("page.rules", hostproto.PageRules{Rules: "["}, "unexpected end")
		b.expect("page.close", hostproto.PageView{View: "v"}, "{}")
		b.expect("page.close", hostproto.PageView{View: "v"}, "not open")
		b.expect("page.forget", hostproto.PageStore{Store: "s"}, "{}")
		if !slices.Equal(b.forgotten, []string{b.view.Store}) {
			b.Errorf("forgot %q", b.forgotten)
		}
	})
}

func TestEventsAreTranslated(t *testing.T) {
	onBench(t, func(b *bench) {
		b.ask(objc.Event{Kind: objc.Response, Status: 200, Disposition: "Attachment ; filename=a"})
		b.ask(objc.Event{Kind: objc.Response, Disposition: "inline; filename=attachment"})
		b.view.On(objc.Event{Kind: objc.Failed, Domain: "WebKitErrorDomain", Code: 102})
		b.view.On(objc.Event{Kind: objc.Failed, Domain: "NSURLErrorDomain", Code: -1004, Text: "refused"})
		synctest.Wait()
		if want := []hostproto.PageEvent{
			{View: "v", Kind: "response", Ask: 1, Status: 200, Download: true}, {View: "v", Kind: "response", Ask: 2},
			{View: "v", Kind: "failed", Cancelled: true}, {View: "v", Kind: "failed", Text: "refused"},
		}; !slices.Equal(b.events, want) {
			b.Errorf("got %+v, want %+v", b.events, want)
		}
	})
}

func TestEveryAskIsAnsweredExactlyOnce(t *testing.T) {
	for name, end := range map[string]func(*bench){
		"the page closes": func(b *bench) { b.expect("page.close", hostproto.PageView{View: "v"}, "{}") },
		"the engine ends": func(b *bench) { b.end() },
	} {
		onBench(t, func(b *bench) {
			b.ask(objc.Event{Kind: objc.Action})
			b.expect("page.answer", hostproto.PageAnswer{Ask: 1, Yes: true}, "{}")
			b.expect("page.answer", hostproto.PageAnswer{Ask: 1, Yes: true}, "{}")
			b.ask(objc.Event{Kind: objc.Action, URL: "http://app.test:" + strings.Repeat("0", maxText) + "@other.test"})
			b.ask(objc.Event{Kind: objc.Dialog})
			end(b)
			synctest.Wait()
			b.ask(objc.Event{Kind: objc.Action})
			if !slices.Equal(b.answers, []bool{true, false, false, false}) || len(b.events) != 2 || !b.view.closed {
				b.Errorf("%s: answers %v to %d events; closed is %v", name, b.answers, len(b.events), b.view.closed)
			}
		})
	}
}

func TestDataEndsWithTheEngine(t *testing.T) {
	onBench(t, func(b *bench) {
		b.end()
		synctest.Wait()
		if !slices.Equal(b.forgotten, []string{b.view.Store}) {
			b.Errorf("forgot %q", b.forgotten)
		}
	})
}

func TestAResultDoesNotOvertakeEvents(t *testing.T) {
	onBench(t, func(b *bench) {
		const events = 500
		go func() {
			synctest.Wait()
			for range events {
				b.view.On(objc.Event{Kind: objc.Message})
			}
			b.view.finish("done", nil)
		}()
		b.expect("page.evaluate", hostproto.PageEvaluate{View: "v"}, `"result":"done"`)
		if len(b.events) != events {
			b.Errorf("the result came after %d events", len(b.events))
		}
	})
}

func TestEvaluationsThatGoWrong(t *testing.T) {
	onBench(t, func(b *bench) {
		b.evaluate("TypeError")
		b.view.finish("", errors.New("TypeError"))
		b.evaluate("more than a message holds")
		b.view.finish(strings.Repeat("<", hostproto.MaxMessage/6), nil)
		b.evaluate("not open") // it never ends
		b.expect("page.close", hostproto.PageView{View: "v"}, "{}")
		synctest.Wait()
	})
}
