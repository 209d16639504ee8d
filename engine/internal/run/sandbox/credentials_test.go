package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
)

func TestCredentialsAreLeftOutOfSetUp(t *testing.T) {
	shaped := "ghp_" + strings.Repeat("a", 36)
	for text, want := range map[string]string{
		"export OPENAI_API_KEY=abc # mine\r\n":                 "export OPENAI_API_KEY # mine\r\n",
		"export A_KEY='one\ntwo' B_TOKEN=\"x y\" C=d":          `export A_KEY B_TOKEN="" C=d`,
		"# export OLD_TOKEN=abc":                               "# export OLD_TOKEN=",
		`alias db="PGPASSWORD=abc psql"`:                       `alias db="PGPASSWORD= psql"`,
		"export GH=" + shaped:                                  "export GH=",
		`curl -H "Authorization: Bearer abcdefghijklmnop" x`:   `curl -H "Authorization: Bearer " x`,
		`[url "https://me:p@ss@one.test/"]`:                    `[url "https://one.test/"]`,
		`[url "https://0123456789abcdef01234@one.test/"]`:      `[url "https://one.test/"]`,
		"\textraHeader = X-Own: abc\r\n":                       "\textraHeader = \r\n",
		`helper = "!f() { echo password=abc; }; f"`:            `helper = "!f() { echo password=; }; f"`,
		`token = "abc" # mine`:                                 `token = "" # mine`,
		`registry = { url = "a", token = "abc" }`:              `registry = { url = "a", token = "" }`,
		"<a><id>b</id><password>\n abc</password></a>":         "<a><id>b</id><password></password></a>",
		"<a><name>Private-Token</name> <value>abc</value></a>": "<a><name>Private-Token</name> <value></value></a>",
		`<add key="Password" value="a"/><apikeys>a</apikeys>`:  `<add key="Password" value=""/>`,
		"//one.test/:_authToken=abc":                           "//one.test/:_authToken=",
	} {
		if got := withoutCredentials(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{
		"export GITHUB_TOKEN=$(gh auth token)", `export A_TOKEN="$(cat "$HOME/a")"`, "export DISPLAY=:0",
		"export PASSWORD_STORE_DIR=~/store", `[ $TOKEN = abc ]`, "signingkey = ABC", "url = ssh://git@one.test/a",
		"export DATABASE_URL=postgres://me:me@localhost/dev", "USE_TOKEN=true",
	} {
		if got := withoutCredentials(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAStartUpFileStaysValidWithoutItsKeys(t *testing.T) {
	forms := []string{"export A_TOKEN=%s", "DB_PASSWORD=%s; export DB_PASSWORD", "if true; then export MY_KEY=%s; fi",
		"f() { A_SECRET=%s run; }", "  # export A_TOKEN=%s", "declare -x A_TOKEN=%s"}
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 1, 5).Draw(t, "forms") {
			value := rapid.StringMatching(`[a-z/+=]{0,4}CANARY|'[ -&(-~]{0,6}CANARY'|"[a-z '#;]{0,6}CANARY"`)
			fmt.Fprintf(&text, form+"\n", value.Draw(t, "value"))
		}
		got := withoutCredentials(text.String())
		if _, err := syntax.NewParser().Parse(strings.NewReader(got), ""); err != nil ||
			strings.Contains(got, "CANARY") {
			t.Fatalf("%q became %q: %v", text.String(), got, err)
		}
	})
}

func TestTheEnvironmentLosesCredentialsByNameAndByValue(t *testing.T) {
	got := EnvironmentInside([]string{
		"STRIPE_KEY=a", "GH=ghp_" + strings.Repeat("a", 36), "DISPLAY=:0", "DB=postgres://me:abc@one.test/a", "A=b",
	})
	if !slices.Equal(got, []string{"DB=postgres://one.test/a", "A=b"}) {
		t.Errorf("got %q", got)
	}
}
