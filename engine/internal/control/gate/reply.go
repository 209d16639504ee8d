package gate

import (
	"encoding/json"
	"maps"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/base/redact"
	"belay/engine/internal/base/wire"
	"belay/engine/internal/tool"
)

// redacted redacts a result, and says so in it. One that was let through as sensitive loses only Belay's tokens.
func redacted(result tool.Result, sensitive bool) tool.Result {
	if result.Redacted {
		return result
	}
	if result.Unseen != nil {
		unseen := redacted(*result.Unseen, sensitive)
		result.Unseen = &unseen
	}
	scrub := redact.Text
	if sensitive {
		scrub = redact.OwnTokens
	}
	fields := make(tool.Fields, len(result.Fields)+1)
	maps.Copy(fields, result.Fields)
	var count int
	result.Body, count = scrub(result.Body)
	for name, value := range fields {
		switch value := value.(type) {
		case nil, bool, int, int64:
		case string:
			clean, n := scrub(value)
			fields[name], count = clean, count+n
		default:
			text, _ := json.Marshal(value) // a failure shows when the reply is encoded
			if clean, n := scrub(string(text)); n > 0 {
				fields[name], count = redact.Mark, count+n
				if json.Valid([]byte(clean)) {
					fields[name] = json.RawMessage(clean)
				}
			}
		}
	}
	if count > 0 {
		earlier, _ := fields["redacted"].(int)
		fields["redacted"] = earlier + count
	}
	result.Fields, result.Redacted = fields, true
	return result
}

func reply(result tool.Result, err error) wire.Reply {
	if err != nil {
		message, _ := redact.Text(err.Error())
		err = &fault.Error{Code: fault.CodeOf(err), Message: message}
	}
	r := wire.NewReply(result.Fields, err)
	r.Body = result.Body
	r.Image = result.Image
	r.ImageType = result.ImageType
	if r.Image != nil && r.ImageType == "" {
		r.ImageType = "image/png"
	}
	return r
}
