package chromium

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"belay/engine/hostproto"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/script"
)

// document is the isolated world of one frame's current document.
type document struct {
	line   // the view's, or that of a frame in a process of its own
	world  string
	number runtime.ExecutionContextID
}

// installScripts prepares a view, or a frame that the browser has given a process of its own. The browser runs
// commands in order, so a caller waits for this by waiting for its next one.
func installScripts(l line) {
	post(l, page.Enable, page.EnableParams{})
	post(l, runtime.Enable, cdp.Empty{})
	post(l, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true})
	post(l, runtime.AddBinding, runtime.AddBindingParams{Name: "belayPost", ExecutionContextName: hostproto.PageWorld})
	post(l, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script.Hooks()})
	post(l, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: script.World(), WorldName: hostproto.PageWorld, RunImmediately: new(true),
	})
	post(l, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true),
	})
}

// handleFrames follows the documents of all frames. m can come from any of the view's sessions.
func (v *view) handleFrames(m message) {
	from := line{v.pipe, m.Session}
	on(m, target.AttachedToTarget, func(e target.EventAttachedToTarget) {
		attached := line{v.pipe, e.SessionID}
		if e.TargetInfo.Type == "iframe" {
			v.frameSessions[e.SessionID] = true
			installScripts(attached)
		}
		post(attached, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		if e.TargetInfo.Type != "iframe" { // a worker
			post(from, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: e.SessionID})
		}
	})
	on(m, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) {
		delete(v.frameSessions, e.SessionID)
		v.dropDocuments(func(d document) bool { return d.session == e.SessionID })
	})
	on(m, runtime.ExecutionContextCreated, func(e runtime.EventExecutionContextCreated) {
		v.contextCreated(document{from, e.Context.UniqueID, e.Context.ID}, e.Context)
	})
	on(m, runtime.ExecutionContextDestroyed, func(e runtime.EventExecutionContextDestroyed) {
		v.dropDocuments(func(d document) bool { return d.world == e.ExecutionContextUniqueID })
	})
	if m.Method == runtime.ExecutionContextsCleared.Method {
		v.dropDocuments(func(d document) bool { return d.session == m.Session })
	}
	on(m, runtime.BindingCalled, func(e runtime.EventBindingCalled) {
		v.watch(driver.Event{Kind: driver.Message, Text: e.Payload, From: v.sender(m.Session, e.ExecutionContextID)})
	})
}

func (v *view) contextCreated(d document, created *runtime.ExecutionContextDescription) {
	var of struct {
		Frame cdp.FrameID `json:"frameId"`
	}
	switch {
	case created.Name != hostproto.PageWorld || decode(created.AuxData, &of) != nil:
	case of.Frame == v.frame:
		v.setWorld(d.world)
	default:
		v.mu.Lock()
		defer v.mu.Unlock()
		v.documents[of.Frame] = d
	}
}

func (v *view) dropDocuments(which func(document) bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	maps.DeleteFunc(v.documents, func(_ cdp.FrameID, d document) bool { return which(d) })
}

// sender returns the frame's document that has this number, or nil for the main frame's.
func (v *view) sender(session target.SessionID, number runtime.ExecutionContextID) driver.Document {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, d := range v.documents {
		if d.session == session && d.number == number {
			return d
		}
	}
	return nil
}

func (v *view) Frame(ctx context.Context, path []string) (driver.Document, error) {
	d, err := v.mainDocument(ctx)
	for _, ref := range path {
		if err == nil {
			d, err = v.inside(ctx, d, ref)
		}
	}
	return d, err
}

// inside returns the document of the frame that has a ref in parent.
func (v *view) inside(ctx context.Context, parent document, ref string) (document, error) {
	quoted, _ := json.Marshal(ref) // a string always encodes
	element, err := call(ctx, parent.line, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "ref => belayElement(ref)", Arguments: []*runtime.CallArgument{{Value: quoted}},
		UniqueContextID: parent.world,
	})
	if err != nil {
		return document{}, asLost(err)
	}
	object := element.Result.ObjectID
	defer post(parent.line, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: object})
	described, err := call(ctx, parent.line, dom.DescribeNode,
		dom.DescribeNodeParams{ObjectID: object, Depth: new(int64(0))})
	if err != nil {
		return document{}, asLost(err)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	d, found := v.documents[described.Node.FrameID]
	if !found {
		return d, driver.ErrLost
	}
	return d, nil
}

// asLost takes the browser's refusal of a command about a document to mean that the document has gone.
func asLost(err error) error {
	if _, refused := errors.AsType[*protocolError](err); refused {
		return fmt.Errorf("%w (%w)", driver.ErrLost, err)
	}
	return err
}

func (d document) Evaluate(ctx context.Context, request []byte) ([]byte, error) {
	reply, err := call(ctx, d.line, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: "request => belay(JSON.stringify(request))",
		Arguments:           []*runtime.CallArgument{{Value: request}},
		UniqueContextID:     d.world, AwaitPromise: new(true), ReturnByValue: new(true),
	})
	if err != nil {
		return nil, asLost(err)
	}
	if thrown := reply.ExceptionDetails; thrown != nil && thrown.Exception != nil {
		return nil, fmt.Errorf("the page cannot be read: %s", strings.SplitN(thrown.Exception.Description, "\n", 2)[0])
	}
	var result string
	err = decode(reply.Result.Value, &result)
	return []byte(result), err
}
