package launch

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestSetUpIsReadWithoutItsKeys(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.write("~/dotfiles/bashrc", "export OPENAI_API_KEY=CANARY\nexport GOPATH=~/go\nexport COLOUR=green\n")
	must(t, os.Symlink("dotfiles/bashrc", s.path("~/.bashrc")))
	s.write("~/.gitconfig", "[url \"https://me:CANARY@one.test/\"]\ninsteadOf = one:\n[user]\nname = Me\n")
	s.write("~/.config/git/config", "[http]\n\textraHeader = Authorization: Basic CANARY\n")
	s.write("~/.cargo/config.toml", "[registry]\ntoken = \"CANARY\"\n")
	s.write("~/.profile", "A=b\n")
	for _, place := range []Place{Sandbox, ReadOnly} {
		if out, _ := s.try(place, `grep -Rs 'CANAR[Y]' ~ "$CARGO_HOME"`); out != "" {
			t.Errorf("got %s", out)
		}
	}
	const script = `. ~/.bashrc; echo "$COLOUR ${OPENAI_API_KEY-none}"; git config user.name; mkdir -p "$GOPATH"`
	if out := s.works(Sandbox, script); out != "green none\nMe\n" {
		t.Errorf("got %q", out)
	}
	s.fails(Sandbox, "echo a >> ~/.bashrc", "echo a >> ~/.config/git/config")

	// A key that is added while a command runs is not seen either.
	var out transcript
	p, err := s.Start(t.Context(), Spec{
		Scope: s.scope(), Stdout: &out,
		Argv: []string{"sh", "-c", "until test -e go; do sleep 0.02; done; cat ~/.profile"},
	})
	must(t, err)
	s.write("~/.profile", "A=c\nexport A_TOKEN=CANARY\n")
	s.write("go", "")
	p.Wait()
	if got := out.String() + s.works(Sandbox, "cat ~/.profile"); got != "A=b\nA=c\nexport A_TOKEN\n" {
		t.Errorf("got %q", got)
	}
	want := []string{
		s.path("~/.cargo/config.toml"), s.path("~/.config/git/config"), s.path("~/.gitconfig"),
		s.path("~/dotfiles/bashrc"),
	}
	if got := p.Report().Withheld; !slices.Equal(got, want) {
		t.Errorf("withheld %q", got)
	}

	var given transcript
	_, err = s.Run(t.Context(), Spec{
		Scope: s.scope(), Read: want[3:], Stdout: &given, Argv: []string{"cat", s.path("~/.bashrc")},
	})
	must(t, err)
	if !strings.Contains(given.String(), "CANARY") {
		t.Errorf("the file that the owner gave reads %q", given.String())
	}
}
