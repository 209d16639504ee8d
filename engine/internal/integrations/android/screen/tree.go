// Package screen turns uiautomator's dump into a compact tree with refs.
package screen

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"belay/engine/internal/base/clip"
)

const (
	maxLabel = 1000
	maxDepth = 12 // of indentation
)

// view is a node of the dump.
type view struct {
	Text          string  `xml:"text,attr"`
	Description   string  `xml:"content-desc,attr"`
	Hint          *string `xml:"hint,attr"` // older Android has none
	ID            string  `xml:"resource-id,attr"`
	Class         string  `xml:"class,attr"`
	Package       string  `xml:"package,attr"`
	Bounds        string  `xml:"bounds,attr"`
	Enabled       string  `xml:"enabled,attr"`
	Checkable     bool    `xml:"checkable,attr"`
	Checked       bool    `xml:"checked,attr"`
	Clickable     bool    `xml:"clickable,attr"`
	LongClickable bool    `xml:"long-clickable,attr"`
	Focused       bool    `xml:"focused,attr"`
	Scrollable    bool    `xml:"scrollable,attr"`
	Password      bool    `xml:"password,attr"`
	Selected      bool    `xml:"selected,attr"`
	Children      []view  `xml:"node"`
}

// Node is something on the screen that can be read or touched.
type Node struct {
	Bounds   image.Rectangle // in device pixels
	Length   int             // of its text, in characters
	Password bool
	depth    int
	role     string
	label    string
	id       string
	state    []string
	parent   *Node
	key      string // the same in two dumps only if it is the same thing
}

// Screen is one dump.
type Screen struct {
	Bounds   image.Rectangle
	Package  string            // of the first node shown
	Hidden   int               // nodes of packages that may not be seen
	Keyboard []image.Rectangle // a dump leaves the keyboard out, and lists the nodes under it
	nodes    []*Node
}

// UnderKeyboard reports whether a touch at this point would press a key.
func (s *Screen) UnderKeyboard(at image.Point) bool { return slices.ContainsFunc(s.Keyboard, at.In) }

// Parse reads a dump of the window with this identity, leaving out the packages that may not be seen.
func Parse(dump, window string, maySee func(pkg string) bool) (*Screen, error) {
	var root struct {
		XMLName xml.Name `xml:"hierarchy"`
		Views   []view   `xml:"node"`
	}
	if err := xml.Unmarshal([]byte(dump), &root); err != nil {
		return nil, err
	}
	s := &Screen{}
	for _, v := range root.Views {
		s.Bounds = s.Bounds.Union(v.rectangle())
		s.add(v, nil, maySee)
	}
	s.identify(window)
	return s, nil
}

func (v view) rectangle() (r image.Rectangle) {
	if _, err := fmt.Sscanf(v.Bounds, "[%d,%d][%d,%d]", &r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y); err != nil {
		return image.Rectangle{}
	}
	return r.Intersect(image.Rect(0, 0, 1<<16, 1<<16))
}

func (v view) role() string {
	is := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(v.Class, ending) })
	}
	switch {
	case v.Password, is("EditText", "AutoCompleteTextView"):
		return "textbox"
	case is("Switch", "SwitchCompat", "ToggleButton"):
		return "switch"
	case is("RadioButton"):
		return "radio"
	case v.Checkable:
		return "checkbox"
	case is("SeekBar"):
		return "slider"
	case is("Spinner"):
		return "combobox"
	case v.Scrollable:
		return "scrollable"
	case v.Clickable, v.LongClickable, is("Button"):
		return "button"
	case is("ProgressBar"):
		return "progressbar"
	case v.Text == "" && v.Description == "":
		return ""
	case is("ImageView"):
		return "image"
	}
	return "text"
}

func (s *Screen) add(v view, parent *Node, maySee func(string) bool) {
	role, bounds := v.role(), v.rectangle()
	canBeLabel := role == "text" || role == "image"
	parentNeedsLabel := parent != nil && parent.label == "" && parent.role != "scrollable"
	switch {
	case role == "" || bounds.Empty():
	case !maySee(v.Package):
		s.Hidden++
	case canBeLabel && parentNeedsLabel:
		// Compose, and most list rows, put the label on a child of what is tapped.
		parent.label = cmp.Or(v.Text, v.Description)
	default:
		parent = v.node(role, bounds, parent)
		s.nodes = append(s.nodes, parent)
		s.Package = cmp.Or(s.Package, v.Package)
	}
	if v.Password {
		return // its children may repeat its text
	}
	for _, child := range v.Children {
		s.add(child, parent, maySee)
	}
}

func (v view) node(role string, bounds image.Rectangle, parent *Node) *Node {
	n := &Node{Bounds: bounds, Length: utf8.RuneCountInString(v.Text), Password: v.Password, role: role, parent: parent}
	n.id = v.ID[strings.LastIndexByte(v.ID, '/')+1:]
	if parent != nil {
		n.depth = min(parent.depth+1, maxDepth)
	}
	flag := func(on bool, word string) {
		if on {
			n.state = append(n.state, word)
		}
	}
	hint := ""
	if v.Hint != nil {
		hint = *v.Hint
	}
	switch {
	case v.Password:
		n.label = hint
		flag(true, "password")
	case role == "textbox":
		n.label = cmp.Or(v.Description, hint)
		flag(v.Text != "" && v.Text != hint, "value="+quoted(v.Text))
		// An empty field gives its hint as its text.
		flag(v.Text != "" && v.Hint == nil, "(or empty, with this hint)")
	default:
		n.label = cmp.Or(v.Text, v.Description)
	}
	flag(v.Checked, "checked")
	flag(v.Selected, "selected")
	flag(v.Focused, "focused")
	flag(v.Enabled == "false", "disabled")
	return n
}

// quoted keeps an app's text on one line, so that it cannot be mistaken for a node.
func quoted(text string) string {
	if len(text) > maxLabel {
		text = clip.Head(text, maxLabel) + "…"
	}
	return strconv.Quote(text)
}

// Editable reports whether the node takes text.
func (n *Node) Editable() bool { return n.role == "textbox" }

func (n *Node) line(ref string) string {
	return strings.Repeat("  ", n.depth) + "[" + ref + "] " + n.String() + "\n"
}

func (n *Node) String() string {
	words := []string{n.role}
	if n.label != "" {
		words = append(words, quoted(n.label))
	} else if n.id != "" {
		words = append(words, "id="+quoted(n.id))
	}
	return strings.Join(append(words, n.state...), " ")
}
