package agentcli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/profiles"
)

// Moment is the point in a CLI's work at which a hook runs.
type Moment string

// The moments, under the names that most CLIs use.
const (
	Started    Moment = "SessionStart"
	Prompted   Moment = "UserPromptSubmit"
	BeforeTool Moment = "PreToolUse"
	WouldAsk   Moment = "PermissionRequest" // after BeforeTool, the CLI is about to show a prompt of its own
	AfterTool  Moment = "PostToolUse"
	Answered   Moment = "Stop"
)

var geminiMoments = map[string]Moment{
	"BeforeAgent": Prompted, "BeforeTool": BeforeTool, "AfterTool": AfterTool, "AfterAgent": Answered,
}

// What a CLI's tool does. A tool of any other kind has "".
const (
	KindCommand = "command"
	KindEdit    = "edit"
	KindRead    = "read"
	KindBelay   = "belay" // one of Belay's own, which the gate judges
)

const (
	maxHookInput = 64 << 20
	maxHookText  = 64 << 10
	maxHookPaths = 200
)

// Hook is what a CLI says of its own work. It comes from inside the sandbox, so it is only information, never proof.
type Hook struct {
	Moment Moment   `json:"moment"`
	Prompt string   `json:"prompt,omitempty"`
	Tool   string   `json:"tool,omitempty"`
	Kind   string   `json:"kind,omitempty"`
	Text   string   `json:"text,omitempty"` // the command, or else all of the tool's input
	Paths  []string `json:"paths,omitempty"`
	Dir    string   `json:"dir,omitempty"`

	event    string // as the CLI names the moment
	planning bool   // the CLI is in a mode that is to change nothing
}

// HookAnswer is what Belay says to a hook.
type HookAnswer struct {
	Allow  bool   `json:"allow,omitempty"`  // the CLI need not ask
	Denial string `json:"denial,omitempty"` // why the tool must not run
	Notice string `json:"notice,omitempty"` // for the model and the person
}

var (
	belayTool = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(mcp_+)?belay[_-]+belay_\w+$`)
	})
	patchPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^\*\*\* (?:Add File|Update File|Delete File|Move to): (.+?)\r?$`)
	})
)

// ReadHook reads what a CLI gives its hook on standard input.
func ReadHook(in io.Reader) (Hook, error) {
	var given struct {
		Event  string          `json:"hook_event_name"`
		Mode   string          `json:"permission_mode"`
		Prompt string          `json:"prompt"`
		Dir    string          `json:"cwd"`
		Tool   string          `json:"tool_name"`
		Input  json.RawMessage `json:"tool_input"`
	}
	if err := json.NewDecoder(io.LimitReader(in, maxHookInput)).Decode(&given); err != nil {
		return Hook{}, fmt.Errorf("the hook's input is not JSON of at most %d MiB: %w", maxHookInput>>20, err)
	}
	h := Hook{
		Moment: cmp.Or(geminiMoments[given.Event], Moment(given.Event)), Prompt: clip.Line(given.Prompt, 2000),
		Tool: given.Tool, Kind: kindOf(given.Tool), Dir: given.Dir, event: given.Event, planning: given.Mode == "plan",
	}
	if h.Moment == BeforeTool {
		h.readInput(given.Input)
	}
	return h, nil
}

func kindOf(tool string) string {
	if belayTool().MatchString(tool) {
		return KindBelay
	}
	for kind, names := range profiles.Run().Tools {
		if slices.Contains(names, strings.ToLower(tool)) {
			return kind
		}
	}
	return ""
}

func (h *Hook) readInput(raw json.RawMessage) {
	var input table
	_ = json.Unmarshal(raw, &input) // any other input is shown as it is
	text := func(keys ...string) string {
		for _, key := range keys {
			if value, _ := input[key].(string); value != "" {
				return value
			}
		}
		return ""
	}
	h.Text = text("command", "cmd", "input", "patchText")
	if path := text("file_path", "filePath", "notebook_path", "path", "dir_path"); path != "" {
		h.Paths = []string{path}
	}
	if h.Kind == KindEdit {
		for _, match := range patchPath().FindAllStringSubmatch(h.Text, maxHookPaths) {
			h.Paths = append(h.Paths, match[1])
		}
	}
	if h.Text == "" {
		indented, _ := json.MarshalIndent(raw, "", "  ") // it was decoded already
		h.Text = string(indented)
	}
	h.Text = clip.LinesWithNote(h.Text, maxHookText)
}

// Write gives an answer in the form that the hook's CLI reads from standard output.
func (h Hook) Write(out io.Writer, program string, answer HookAnswer) error {
	reply := table{}
	specific := table{"hookEventName": h.event}
	_, isGemini := geminiMoments[h.event]
	switch {
	case answer.Denial != "" && isGemini:
		reply["decision"], reply["reason"] = "deny", answer.Denial
	case answer.Denial != "":
		specific["permissionDecision"] = "deny"
		specific["permissionDecisionReason"] = answer.Denial
	case answer.Allow && h.Moment == WouldAsk && !h.planning:
		specific["decision"] = table{"behavior": "allow"}
	case answer.Allow && program == "claude" && !h.planning:
		// The others have their prompts for these tools turned off in their settings.
		specific["permissionDecision"] = "allow"
	case answer.Notice != "":
		reply["systemMessage"] = answer.Notice
		specific["additionalContext"] = answer.Notice
	}
	if program == "copilot" {
		reply = specific
	} else if len(specific) > 1 {
		reply["hookSpecificOutput"] = specific
	}
	return json.NewEncoder(out).Encode(reply)
}
