package bar

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/url"
	"strings"
	"sync"

	"belay/engine/hostproto"
	"belay/objc"
)

const (
	maxBacklog = 1024 // lines that wait in either direction
	minHeight  = 80   // of the popover, in points
	maxHeight  = 680
)

// Views joins the web views that show the owner's interface to the one engine. Each has a connection of its
// own, so its ids cannot collide with others, and it never sees what the engine asks of the bar.
type Views struct {
	Bar        *Bar
	PickFolder func(context.Context) string // "" if the owner cancels
	Resize     func(height int)             // of the popover
	Browse     func(address string)         // opens a link in the owner's own browser

	mu   sync.Mutex
	open map[*view]struct{}
}

// view is the connection of one loaded document.
type view struct {
	posted  chan string
	changes chan json.RawMessage
	end     context.CancelFunc
}

// Listen returns the event handler of a web view that shows the named view. deliver hands the document one
// message, and reload loads it again; neither blocks.
func (v *Views) Listen(name string, deliver func(message string), reload func()) func(objc.Event) {
	var current *view
	disconnect := func() {
		if current != nil {
			current.end()
			current = nil
		}
	}
	return func(event objc.Event) {
		switch event.Kind {
		case objc.Action, objc.Response, objc.Dialog:
			event.Answer(event.MainFrame && isInterface(event.URL), "")
		case objc.Committed:
			disconnect()
			if isInterface(event.URL) {
				current = v.connect(name, deliver)
			}
		case objc.Message:
			if current == nil || !event.MainFrame {
				return
			}
			select {
			case current.posted <- event.Text:
			default: // dropping a call would leave the document waiting forever
				disconnect()
				reload()
			}
		case objc.Popup:
			if link, err := url.Parse(event.URL); err == nil && (link.Scheme == "https" || link.Scheme == "http") {
				v.Browse(event.URL)
			}
		case objc.Crashed:
			disconnect()
			reload()
		case objc.Closed:
			disconnect()
		}
	}
}

func (v *Views) connect(name string, deliver func(string)) *view {
	ctx, end := context.WithCancel(context.Background())
	connected := &view{make(chan string, maxBacklog), make(chan json.RawMessage, maxBacklog), end}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.open == nil {
		v.open = map[*view]struct{}{}
	}
	v.open[connected] = struct{}{}
	go func() {
		connected.serve(ctx, v.handler(name), deliver)
		v.mu.Lock()
		defer v.mu.Unlock()
		delete(v.open, connected)
	}()
	return connected
}

// Changed passes the engine's notification to every view, and never blocks.
func (v *Views) Changed(params json.RawMessage) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for connected := range v.open {
		select {
		case connected.changes <- params:
		default: // the view has that many reasons to fetch already
		}
	}
}

func (v *view) serve(ctx context.Context, handle hostproto.Handler, deliver func(string)) {
	input, post := io.Pipe()
	defer func() { _ = input.Close() }()
	conn := hostproto.NewConn(input, lineWriter(func(line string) {
		// The next document counts its ids from the start again, and must not get this one's answers.
		if ctx.Err() == nil {
			deliver(line)
		}
	}))
	go func() {
		for {
			select {
			case message := <-v.posted:
				_, _ = io.WriteString(post, message+"\n") // fails only once the view is closed
			case params := <-v.changes:
				_ = conn.Notify(ctx, "changed", params) // the same
			case <-conn.Done():
				return
			}
		}
	}()
	_ = conn.Serve(ctx, handle) // however it ends, the document is gone
}

// lineWriter relies on a Conn writing each line at once.
type lineWriter func(string)

func (w lineWriter) Write(line []byte) (int, error) {
	w(strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

func (v *Views) handler(name string) hostproto.Handler {
	own := v.methods(name)
	return func(ctx context.Context, method string, params json.RawMessage) (any, error) {
		switch {
		case strings.HasPrefix(method, "host."):
			return own.Handle(ctx, method, params)
		case method == "confirm", method == "browser.attach", strings.HasPrefix(method, "page."):
			return nil, fmt.Errorf("%s is between the bar and the engine; a page cannot call it", method)
		}
		var result json.RawMessage
		err := v.Bar.Call(ctx, method, params, &result)
		return result, err
	}
}

func (v *Views) methods(name string) hostproto.Methods {
	info := func() any { return map[string]any{"kind": "bar", "startAtLogin": v.Bar.Login.On()} }
	return hostproto.Methods{
		"host.info": func(context.Context, json.RawMessage) (any, error) { return info(), nil },
		"host.show": hostproto.Typed(v.Bar.show),
		"host.pickFolder": func(ctx context.Context, _ json.RawMessage) (any, error) {
			return map[string]string{"path": v.PickFolder(ctx)}, nil
		},
		"host.startAtLogin": hostproto.Typed(func(_ context.Context, p struct{ On bool }) (any, error) {
			if err := v.Bar.SetStartAtLogin(p.On); err != nil {
				return nil, err
			}
			return info(), nil
		}),
		"host.resize": hostproto.Typed(func(_ context.Context, p struct{ Height float64 }) (any, error) {
			if name == Popover {
				v.Resize(int(math.Ceil(min(max(p.Height, minHeight), maxHeight))))
			}
			return nil, nil
		}),
	}
}
