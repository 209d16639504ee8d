package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/redact"
)

const (
	maxProblem        = 600
	contextFullAdvice = "start a new conversation, or choose a smaller tool profile under Settings, Chat"
)

var (
	errBroken     = errors.New("the answer stopped before its end")
	errTokenLimit = errors.New(
		"the answer reached its limit of tokens; ask the model to go on, or raise the limit under Settings, Chat")
	errContextFull = errors.New("the conversation does not fit the model's context; " + contextFullAdvice)
	errRefused     = errors.New("the provider declined to answer this")
)

type unreachable struct {
	host  string
	cause error
}

func (u *unreachable) Error() string {
	return fmt.Sprintf("%s cannot be reached; check the network, and the endpoint under Settings, Chat: %v",
		u.host, u.cause)
}

// refusal is an HTTP status other than 200.
type refusal struct {
	status     int
	retryAfter string
	message    string
	body       string // in lower case
}

func refusalOf(response *http.Response) *refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	return &refusal{
		status:     response.StatusCode,
		retryAfter: response.Header.Get("Retry-After"),
		message:    errorMessage(body),
		body:       strings.ToLower(string(body)),
	}
}

// errorMessage returns the message in an error's body, or else all of the body.
func errorMessage(body []byte) string {
	var value any
	if json.Unmarshal(body, &value) != nil {
		return string(body)
	}
	return cmp.Or(messageIn(value), string(body))
}

func messageIn(value any) string {
	switch value := value.(type) {
	case string: // a server in between may pass on another's error as text
		return errorMessage([]byte(value))
	case []any: // from Gemini
		if len(value) > 0 {
			return messageIn(value[0])
		}
	case jsonObject:
		message := cmp.Or(messageIn(value["error"]), messageIn(value["message"]))
		metadata, _ := value["metadata"].(jsonObject)
		if cause := messageIn(metadata["raw"]); cause != "" { // from OpenRouter
			return message + ": " + cause
		}
		return message
	}
	return ""
}

// refusalNames reports whether err refuses a request as malformed, and holds this lower-case text. Such a
// request has cost nothing, so it can be corrected and sent again.
func refusalNames(err error, text string) bool {
	r, ok := errors.AsType[*refusal](err)
	if !ok || r.status != http.StatusBadRequest && r.status != http.StatusUnprocessableEntity {
		return false
	}
	return strings.Contains(r.body, text)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func saysContextIsFull(lowerCase string) bool {
	return containsAny(lowerCase, "context length", "context_length", "context window", "context size",
		"prompt is too long", "input token count")
}

func (r *refusal) isOutOfCredit() bool {
	return r.status == http.StatusPaymentRequired ||
		containsAny(r.body, "insufficient_quota", "spend_limit", "credit balance")
}

func (r *refusal) advice() string {
	switch {
	case r.isOutOfCredit():
		return "the account has no credit left, or has reached its spending limit; see its billing at the provider"
	case r.status == http.StatusUnauthorized, containsAny(r.body, "api_key_invalid", "valid api key"):
		return "the provider did not accept the key; check it under Settings, Chat"
	case r.status == http.StatusForbidden:
		return "the provider does not allow this request; the cause may be the key, the model, the region or the text"
	case r.status == http.StatusNotFound:
		return "the provider knows no such model or address; check both under Settings, Chat"
	case r.status == http.StatusTooManyRequests:
		if seconds, err := strconv.ParseUint(r.retryAfter, 10, 32); err == nil {
			return fmt.Sprintf("the provider's rate limit was reached; send again in %d s", seconds)
		}
		return "the provider's rate limit was reached; send again later"
	case r.status == http.StatusRequestEntityTooLarge, saysContextIsFull(r.body):
		return errContextFull.Error()
	case strings.Contains(r.body, "anthropic-workspace-id"):
		return "this key needs the right Anthropic workspace ID; enter it under Settings, Chat"
	case strings.Contains(r.body, "/v1/responses"):
		return "this model needs the format OpenAI Responses; choose it under Settings, Chat"
	case strings.Contains(r.body, "does not support tools"):
		return "this model cannot call tools; set Tools to None under Settings, Chat"
	case r.status >= 500:
		return "the provider failed; send again later"
	case r.status/100 == 3:
		return "the endpoint redirects, and Belay follows no redirect; put the final address under Settings, Chat"
	}
	return "the provider refused the request"
}

func (r *refusal) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s (HTTP %d): %s", r.advice(), r.status, strings.TrimSpace(r.message)), ": ")
}

// interrupted is an error that the provider sent in the middle of an answer.
func interrupted(body []byte) error {
	if saysContextIsFull(strings.ToLower(string(body))) {
		return fmt.Errorf("%w: %s", errContextFull, errorMessage(body))
	}
	return fmt.Errorf("%w: %s", errBroken, errorMessage(body))
}

// endedEarly is the error for a reason to stop that Belay does not know.
func endedEarly(reason string) error {
	return fmt.Errorf("the provider ended the answer early, with the reason %q", reason)
}

// describeError puts an error into one line that does not hold the key.
func describeError(err error, key string) (problem string, limited bool) {
	if r, ok := errors.AsType[*refusal](err); ok {
		err = r
		limited = r.status == http.StatusTooManyRequests || r.isOutOfCredit()
	} else if u, ok := errors.AsType[*unreachable](err); ok {
		err = u
	} else if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET) {
		err = errBroken
	}
	problem = err.Error()
	if key != "" {
		quoted, _ := json.Marshal(key) // a string
		for _, form := range []string{
			key, string(quoted[1 : len(quoted)-1]), strings.ReplaceAll(key, "/", `\/`), url.QueryEscape(key),
		} {
			problem = strings.ReplaceAll(problem, form, redact.Mark)
		}
	}
	return clip.Line(strings.Join(strings.Fields(problem), " "), maxProblem), limited
}
