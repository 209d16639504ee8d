package wire

import (
	"bytes"
	"encoding/json"

	"belay/engine/internal/base/fault"
)

// Reply is a tool's result as agents get it.
type Reply struct {
	Head      []byte // one JSON object
	Body      string
	Image     []byte
	ImageType string
	Failed    bool
}

// NewReply returns a reply whose head has status first, then err's code and message, then fields.
func NewReply(fields map[string]any, err error) Reply {
	var head bytes.Buffer
	encoder := json.NewEncoder(&head)
	encoder.SetEscapeHTML(false)
	status := struct {
		Status  string     `json:"status"`
		Code    fault.Code `json:"code,omitempty"`
		Message string     `json:"message,omitempty"`
	}{Status: "ok"}
	if err != nil {
		status.Status = "error"
		status.Code = fault.CodeOf(err)
		status.Message = err.Error()
	}
	_ = encoder.Encode(status) // only strings
	if len(fields) > 0 {
		head.Truncate(head.Len() - len("}\n"))
		join := head.Len()
		if failed := encoder.Encode(fields); failed != nil {
			return NewReply(nil, failed)
		}
		head.Bytes()[join] = ','
	}
	return Reply{Head: bytes.TrimSuffix(head.Bytes(), []byte("\n")), Failed: err != nil}
}

// Frame returns the reply as the answer to a call.
func (r Reply) Frame(id uint32) Frame {
	kind := Success
	if r.Failed {
		kind = Failure
	}
	return Frame{Kind: kind, ID: id, Parts: [][]byte{r.Head, []byte(r.Body), r.Image, []byte(r.ImageType)}}
}

// Reply reads an answer.
func (f Frame) Reply() Reply {
	return Reply{
		Head:      f.Part(0),
		Body:      string(f.Part(1)),
		Image:     f.Part(2),
		ImageType: string(f.Part(3)),
		Failed:    f.Kind != Success,
	}
}

// NoSessionReply is the reply to a call that got no session. The two tools that are there to say what is wrong
// do so without failing.
func NoSessionReply(tool string, err error) Reply {
	if fault.CodeOf(err) == fault.AppUnavailable {
		switch tool {
		case "belay_status":
			return NewReply(map[string]any{"phase": "app_unavailable", "next": err.Error()}, nil)
		case "belay_diagnostics":
			return NewReply(map[string]any{"phase": "app_unavailable", "problems": []string{err.Error()}}, nil)
		}
	}
	return NewReply(nil, err)
}
