package launch

import (
	"fmt"
	"testing"

	"belay/engine/internal/tool"
)

func TestEachResultNamesTheHiddenSecrets(t *testing.T) {
	s := sandboxed(t)
	for _, name := range []string{".env", "a.key", "b.key", "c.key"} {
		s.write(name, "CANARY")
	}
	start := func(script string) *Process {
		p, err := s.Start(t.Context(), Spec{Scope: s.scope(), Argv: []string{"sh", "-c", script}, Linger: true})
		must(t, err)
		return p
	}
	const whole, short = "[.env a.key b.key c.key] <nil> true", "[.env a.key b.key] 1 false"
	expect := func(what string, p *Process, want string) {
		t.Helper()
		fields := tool.Fields{}
		p.AddReport(fields, "", false)
		got := fmt.Sprintf("%v %v %t", fields["withheld"], fields["moreWithheld"], fields["hint"] != nil)
		if got != want {
			t.Errorf("%s: got %s", what, got)
		}
	}
	for _, c := range [][2]string{{"true", whole}, {"test -f .env || true", short}, {"sleep 60 &", whole}} {
		p := start(c[0])
		p.Wait()
		expect(c[0], p, c[1])
	}
	shell := start("sleep 60")
	for line, want := range []string{whole, short} {
		must(t, shell.NextCommand(""))
		expect("a line that runs", shell, whole)
		shell.EndCommand()
		expect(fmt.Sprint("line ", line), shell, want)
	}
}
