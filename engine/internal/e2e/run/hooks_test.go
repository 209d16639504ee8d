package run

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"belay/engine/hostproto"
	"belay/engine/internal/e2e/rig"
)

// scripted is a shell under belay run that stands in for an agent CLI.
type scripted struct {
	*running
	input   io.WriteCloser
	session string
	lines   int
}

func script(r *rig.Rig) *scripted {
	s := &scripted{running: prepare(r, "sh")}
	var err error
	s.input, err = s.StdinPipe()
	rig.Must(r.T, err)
	s.session = s.start("session").SessionID
	return s
}

// begin runs a line, and returns a function that waits for its output.
func (s *scripted) begin(line string) func() string {
	s.lines++
	before, mark := len(s.out.String()), fmt.Sprint("done ", s.lines)
	fmt.Fprintf(s.input, "%s\necho %s\n", line, mark)
	return func() string {
		rig.Until(s.r.T, line, func() bool { return strings.Contains(s.out.String(), mark) })
		return s.out.String()[before:]
	}
}

func (s *scripted) hook(event, fields string) func() string {
	return s.begin(fmt.Sprintf(`echo '{"hook_event_name":"%s"%s}' | %s inside hook claude`,
		event, fields, rig.Binary(s.r.T)))
}

func (s *scripted) expect(got string, want string) {
	s.r.T.Helper()
	if !strings.Contains(got, want) {
		s.r.T.Errorf("%q is not in %s", want, got)
	}
}

func TestEachPromptIsAStepAndWhatIsSavedBetweenThemStays(t *testing.T) {
	rig.NotQuick(t, "it waits for slow commands")
	r := rig.New(t)
	s := script(r)
	s.hook("SessionStart", "")()
	for _, name := range []string{"one", "two"} {
		r.File("before-"+name, "mine")
		s.hook("UserPromptSubmit", `,"prompt":"make `+name+`"`)()
		s.hook("SessionStart", "")() // as after the context is compacted
		s.begin("touch " + name)()
		s.hook("Stop", "")()
	}
	rig.Must(t, s.input.Close())
	s.ends(0, "Added     one, two\n", "between prompts: 2")
	var prompts []string
	for _, step := range rig.Get[hostproto.Timeline](r, "changes.timeline", rig.Args{"project": r.Project}).Steps {
		if step.Kind == "command" {
			prompts = append(prompts, step.Summary+" "+step.Path)
		}
	}
	s.expect(fmt.Sprint(prompts), "[prompt: make two two prompt: make one one]")
	r.Host("undo.apply", rig.Args{"sessionId": s.session})
	if r.Exists("one") || r.Exists("two") || !r.Exists("before-one") || !r.Exists("before-two") {
		t.Error("the undo did not take back exactly the two prompts")
	}
}

func TestItsOwnToolsFollowTheRulesAndAreLogged(t *testing.T) {
	r := rig.New(t)
	r.Rule("block.add", rig.Args{"class": "change", "pattern": "docs/**"})
	s := script(r)
	use := func(tool, input string) func() string {
		return s.hook("PreToolUse", fmt.Sprintf(`,"tool_name":"%s","tool_input":%s`, tool, input))
	}
	const command = `{"command":"make test"}`
	s.expect(use("Bash", command)(), `"permissionDecision":"allow"`)
	s.expect(use("Write", `{"file_path":"docs/a"}`)(), "the owner blocks")
	s.expect(use("Write", `{"file_path":".mcp.json"}`)(), "belay_files_write asks")
	s.expect(use("mcp__mail__send", `{}`)(), "{}\n")

	r.File(".env", "CANARY")
	s.expect(use("Read", `{"file_path":".env"}`)(), "belay_files_read")
	use("Bash", `{"command":"cat .env"}`)()
	s.begin("cat .env")()
	s.expect(s.hook("PostToolUse", `,"tool_name":"Bash"`)(), "hides these secrets from commands: .env")

	r.Mode("ask")
	for choice, decision := range map[string]string{"once": "allow", "deny": "deny"} {
		reply := use("Bash", command)
		s.expect(r.Answer(choice).Summary, "run `make test`")
		s.expect(reply(), `"permissionDecision":"`+decision)
	}
	rig.Must(t, s.input.Close())
	s.ends(0, "its call to edit docs/a")
	s.expect(fmt.Sprint(r.Host("activity.list", rig.Args{"sessionId": s.session})), "use its tool mcp__mail__send")
}
