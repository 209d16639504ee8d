package tool

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// Limits on the arguments of any call.
const (
	MaxArguments = 8 << 20 // bytes of JSON
	DefaultWait  = 40 * time.Second
	MaxWait      = 45 * time.Second
	maxKey       = 200
)

// Arguments are a call's validated arguments, with the common ones picked out.
type Arguments struct {
	WorkspaceID string
	Wait        time.Duration
	RequestKey  string
	RetryEpoch  string
	values      map[string]any
}

// Validate checks arguments against the tool's schema. It takes them as clients really send them: a value of
// any type may come as its JSON text, and an optional argument that is blank counts as absent.
func (t *Tool) Validate(raw json.RawMessage) (Arguments, error) {
	if len(raw) > MaxArguments {
		return Arguments{}, fault.LimitExceeded.Errorf("the arguments take %d bytes; the limit is %d",
			len(raw), MaxArguments)
	}
	if hasTooManyValues(raw) {
		return Arguments{}, fault.LimitExceeded.Errorf("the arguments hold more than %d values", maxValues)
	}
	if len(raw) == 0 {
		raw = json.RawMessage("{}")
	}
	a := Arguments{Wait: DefaultWait}
	var sent any
	err := json.Unmarshal(raw, &sent)
	sent = fromJSONText(sent)
	values, isObject := sent.(map[string]any)
	isEmpty := sent == nil || sent == ""
	if err != nil || (!isObject && !isEmpty) {
		return a, fault.InvalidArgument.Errorf("the arguments must be one JSON object")
	}
	a.values = values
	if err := t.Schema.checkMembers("", a.values, common); err != nil {
		return a, err
	}
	a.WorkspaceID, _ = a.values["workspaceId"].(string)
	a.RequestKey, _ = a.values["requestKey"].(string)
	a.RetryEpoch, _ = a.values["retryEpoch"].(string)
	if len(a.RequestKey) > maxKey {
		return a, fault.LimitExceeded.Errorf("requestKey is longer than %d bytes", maxKey)
	}
	if ms, given := a.values["waitMs"].(float64); given {
		if ms < 0 {
			return a, fault.InvalidArgument.Errorf("waitMs is negative; give 0 to %d", MaxWait.Milliseconds())
		}
		a.Wait = time.Duration(min(ms, float64(MaxWait.Milliseconds()))) * time.Millisecond
	}
	return a, nil
}

// Digest is equal for two calls that ask for the same thing, however long each would wait.
func (a Arguments) Digest(tool, workspaceID string) [sha256.Size]byte {
	values := maps.Clone(a.values)
	maps.DeleteFunc(values, func(name string, _ any) bool { return common[name] != nil })
	sorted, _ := json.Marshal([]any{tool, workspaceID, values}) // values came from JSON
	return sha256.Sum256(sorted)
}

// checkMembers checks an object, and leaves each member in its proper type and no blank optional one.
func (s *Schema) checkMembers(at string, members map[string]any, extra map[string]*Schema) error {
	for name, value := range members {
		property := s.Properties[name]
		if property == nil {
			property = extra[name]
		}
		if property == nil {
			return fault.InvalidArgument.Errorf("%s%s is not an argument of this tool; it takes %s",
				at, clip.Line(name, 80), strings.Join(append(s.names(), slices.Sorted(maps.Keys(extra))...), ", "))
		}
		value = property.decoded(value)
		if property.refusesBlank && property.isBlank(name, value) {
			return fault.InvalidArgument.Errorf("%s%s is empty, so nothing was done; give a value, or leave it out",
				at, name)
		}
		if value == nil || !slices.Contains(s.Required, name) && property.isBlank(name, value) {
			delete(members, name)
			continue
		}
		members[name] = value
		if err := property.check(at+name, value); err != nil {
			return err
		}
	}
	for _, name := range s.Required {
		if members[name] == nil {
			return fault.InvalidArgument.Errorf("%s%s is required", at, name)
		}
	}
	return nil
}

// decoded returns the value that a text spells, if s wants something other than text.
func (s *Schema) decoded(value any) any {
	if s.Type == "string" && s.Enum == nil {
		return value
	}
	if text, isText := value.(string); isText && slices.Contains(s.Enum, text) {
		return value
	}
	return fromJSONText(value)
}

// fromJSONText returns what a text holds as JSON. Any other value is returned as it is.
func fromJSONText(value any) any {
	var decoded any
	text, isText := value.(string)
	if isText && !hasTooManyValues(text) && json.Unmarshal([]byte(text), &decoded) == nil {
		return decoded
	}
	return value
}

// isBlank reports whether a value is what a client sends for an optional argument that it does not need.
// An empty "text" or "new" is not: it is the content that was asked for.
func (s *Schema) isBlank(name string, value any) bool {
	switch value := value.(type) {
	case string:
		if s.Type == "string" && s.Enum == nil {
			return value == "" && name != "text" && name != "new"
		}
		return strings.TrimSpace(value) == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return false
}

func (s *Schema) check(at string, value any) error {
	if got := typeOf(value); got != s.Type && (got != "integer" || s.Type != "number") {
		return fault.InvalidArgument.Errorf("%s must be of type %s, not %s", at, s.Type, got)
	}
	switch value := value.(type) {
	case string:
		if s.Enum != nil && !slices.Contains(s.Enum, value) {
			return fault.InvalidArgument.Errorf("%s must be one of %s", at, strings.Join(s.Enum, ", "))
		}
	case []any:
		for i, item := range value {
			value[i] = s.Items.decoded(item)
			if err := s.Items.check(fmt.Sprintf("%s[%d]", at, i), value[i]); err != nil {
				return err
			}
		}
	case map[string]any:
		if s.Properties != nil {
			return s.checkMembers(at+".", value, nil)
		}
	}
	return nil
}

func typeOf(value any) string {
	switch value := value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value == math.Trunc(value) && math.Abs(value) <= 1<<53 {
			return "integer"
		}
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}
