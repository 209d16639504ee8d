// Package driver is what Belay needs of a browser. Packages chromium and webview provide it.
package driver

import (
	"context"
	"errors"
)

// Size is the size of a view, in CSS pixels.
type Size struct{ Width, Height int }

// DefaultSize is the size of a view for which none was asked.
var DefaultSize = Size{Width: 1280, Height: 800}

// ErrLost is the result of an evaluation whose document went away.
var ErrLost = errors.New("the page changed while it was being read")

// Fence is where one session's pages may go.
type Fence struct {
	// Allows reports whether a frame may load an address. It does not block.
	Allows func(address string) bool
	// ClosedPorts returns the ports, on any host, to which no request of any kind may go.
	ClosedPorts func() []int
	// Origins returns the granted origins, as the owner wrote them.
	Origins func() []string
	// ProxyPort is the port on loopback of the SOCKS5 proxy that is to carry every connection. Web views have none.
	ProxyPort int
	// WhyFailed says why the proxy made no connection for an address.
	WhyFailed func(address string) string
}

// Profile is one session's cookies and storage, which are never written to disk.
type Profile interface {
	// Open makes an empty view. watch gets its events in order, and must not block.
	Open(ctx context.Context, size Size, watch func(Event)) (View, error)
	// SetFence applies a change of Fence.ClosedPorts.
	SetFence(ctx context.Context) error
	// Ended reports that the browser has gone, so that no view can be opened.
	Ended() bool
	Close()
}

// Document is the document of a view or of a frame.
type Document interface {
	// Evaluate hands a request to the script in the isolated world.
	Evaluate(ctx context.Context, request []byte) ([]byte, error)
}

// View is one page with package script's scripts in it. What a view cannot do gives fault.Unsupported.
type View interface {
	Document
	// Frame returns the document of a frame of another origin. Each ref of path names a frame in the one before.
	Frame(ctx context.Context, path []string) (Document, error)
	Resize(ctx context.Context, size Size) error
	// CaptureWhole returns the page from its top as a PNG, and whether its end had to be left out.
	CaptureWhole(ctx context.Context) (png []byte, cut bool, err error)
	// Navigate goes to an address, or else makes one of hostproto's moves. It need not wait for the
	// outcome, which comes as events. started is false if the history has no such entry.
	Navigate(ctx context.Context, address, move string) (started bool, err error)
	Input(ctx context.Context, input Input) error
	// Capture returns the visible part as a PNG, at any scale.
	Capture(ctx context.Context) ([]byte, error)
	// SeesRequests reports whether it logs failed requests itself, and so better than the script can.
	SeesRequests() bool
	Close()
}

// Input is one gesture; one of its fields is set.
type Input struct {
	Pointer *Pointer
	Drag    *Drag
	Key     *Key
	Text    string // entered at the caret
}

// Pointer moves the mouse to a point of the view and clicks there.
type Pointer struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Clicks int     `json:"clicks"` // 0 to 3
	Right  bool    `json:"right,omitempty"`
	// Follows says that all but the last of the clicks have been sent already.
	Follows bool `json:"follows,omitempty" help:"the earlier clicks of a double click have been sent"`
}

// Point is a point of a view.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Drag presses the mouse at one point, moves it and releases it at another.
type Drag struct {
	From Point `json:"from"`
	To   Point `json:"to"`
}

// Kind is a kind of Event.
type Kind int

// The kinds, each with the fields that it sets. The first five are about the main frame.
const (
	NavigationExpected Kind = iota // a navigation was asked for; it may still not happen
	Moved                          // it stayed within the document, or was not let start
	Started                        // its request is under way
	Committed                      // it brought a new document: URL, Status, and Text if that is an error page
	Stopped                        // it brought none: Text says why, unless it was cancelled
	Refused                        // the Fence stopped the main frame: URL
	Popup                          // the page asked for a new window, and got none: URL
	Download                       // the page offered a file, which was not saved: URL, Text (its name)
	Dialog                         // the page waits for Answer: Type, Text, Default
	Log                            // Type (the level), Text
	Message                        // from the script: Text, From
	Picker                         // the page asked for a drop-down list, a file chooser or the like: From
	Fetching                       // a script or a frame is loading
	Fetched                        // once for each Fetching
	Crashed
)

// RequestLevel is the level of a failed request's log entry.
const RequestLevel = "request"

// Event is something that happened in a view.
type Event struct {
	Kind    Kind
	URL     string
	Status  int
	Type    string
	Text    string
	Default string                      // a prompt's answer
	From    Document                    // nil for the view's own
	Answer  func(yes bool, text string) // does not block
}
