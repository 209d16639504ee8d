package git

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func filtered(text string, chunk int, hides func(...string) bool) string {
	var out strings.Builder
	f := &Filter{out: &out, hides: hides, listing: true}
	for part := range slices.Chunk([]byte(text), chunk) {
		_, _ = f.Write(part)
	}
	_ = f.Close()
	return out.String()
}

func TestTheFilterKeepsExactlyTheVisiblePatches(t *testing.T) {
	name := rapid.StringOfN(rapid.RuneFrom([]rune("ab /\"\\\t\né")), 1, 8, -1)
	content := rapid.SampledFrom([]string{"x", "", "diff --git a/b b/b", "-- a/x", "++ b/x", "rename to b"})
	rapid.Check(t, func(t *rapid.T) {
		hides := func(names ...string) bool { return strings.HasPrefix(names[0], "a") }
		var all, want string
		for _, name := range rapid.SliceOfN(name, 0, 5).Draw(t, "names") {
			before, after := "a/"+name, "b/"+name
			if strings.ContainsAny(name, "\"\\\t\n") {
				before, after = strconv.Quote(before), strconv.Quote(after)
			}
			patch := fmt.Sprintf("diff --git %s %s\nindex 1..2 100644\n--- %[1]s\n+++ %[2]s\n@@ -1 +1 @@\n-%s\n+%s\n",
				before, after, content.Draw(t, "old"), content.Draw(t, "new"))
			all += patch
			if !hides(name) {
				want += patch
			}
		}
		if got := filtered(all, rapid.IntRange(1, 200).Draw(t, "chunk"), hides); got != want {
			t.Fatalf("got\n%s\nwant\n%s", got, want)
		}
	})
}

func FuzzFilter(f *testing.F) {
	f.Add("diff --git a/x b/y\nrename from x\nrename to \"\\303\"\n@@\n+a\n rename a/{b => c} (90%)\n a | 1 +\n* " +
		"Unmerged path x\ndiff --cc ")
	f.Fuzz(func(t *testing.T, text string) {
		hides := func(names ...string) bool { return slices.Contains(names, "x") }
		if whole, pieces := filtered(text, len(text)+1, hides), filtered(text, 3, hides); len(text) < maxLine &&
			whole != pieces || len(whole) > len(text) {
			t.Fatalf("whole %q, in pieces %q", whole, pieces)
		}
	})
}

func FuzzListings(f *testing.F) {
	f.Add("# branch.ab +1 -2\x002 R. N... 1 1 1 a b R100 new\x00old\x00? x\x00u UU N... " +
		"1 1 1 1 a b c x\x00local\x00a.b.c\nd\x00")
	f.Fuzz(func(t *testing.T, listing string) {
		if items := strings.Count(listing, "\x00"); len(parseStatus(listing).Entries) > items {
			t.Fatal("there are more entries than items")
		}
		for _, s := range parseConfig(listing) {
			if section, _, _ := s.parts(); !strings.HasPrefix(s.kind(), section) {
				t.Fatalf("%q is of kind %q", s.key, s.kind())
			}
		}
	})
}

func TestAddressesLoseTheirCredentials(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:pass@example.com/r.git":       "https://example.com/r.git",
		"https://token@example.com/r.git":           "https://example.com/r.git",
		"https://u:p@ss@example.com:8443/r.git":     "https://example.com:8443/r.git",
		"https://u:pa/ss@example.com/r.git":         "https://example.com/r.git",
		"https://example.com/r.git?token=x":         "https://example.com/r.git",
		"https://example.com:8443/@scope/r.git":     "https://example.com:8443/@scope/r.git",
		"ssh://git@example.com:22/r.git":            "ssh://git@example.com:22/r.git",
		"ssh://git:pass@example.com/r.git":          "ssh://example.com/r.git",
		"git@example.com:r.git":                     "git@example.com:r.git",
		"user:pass@example.com:r.git":               "example.com:r.git",
		"fatal: 'http://u:p@example.com/r' is gone": "fatal: 'http://example.com/r' is gone",
	} {
		if got := withoutCredentials(address); got != want {
			t.Errorf("%s became %s", address, got)
		}
	}
}

func TestOnlyWellKnownFormsAreHarmless(t *testing.T) {
	writable := func(path string) bool { return strings.HasPrefix(path, "/project/") }
	for line, want := range map[string]bool{
		`core.sshcommand=ssh -i "~/.ssh/my key" -o IdentitiesOnly=yes -p22 -F /dev/null`: true,
		"core.sshcommand=ssh -o UserKnownHostsFile=/keys/known_hosts":                    true,
		"core.sshcommand=ssh -o UserKnownHostsFile=~/.profile":                           false,
		"core.sshcommand=ssh -oProxyCommand=x":                                           false,
		`core.sshcommand=ssh -o "ProxyCommand x=y"`:                                      false,
		"core.sshcommand=ssh -F /project/config":                                         false,
		"core.sshcommand=ssh -F config":                                                  false,
		"core.sshcommand=ssh -i":                                                         false,
		"core.sshcommand=ssh -i $(x)":                                                    false,
		"core.sshcommand=ssh; x":                                                         false,
		"core.sshcommand=./ssh":                                                          false,
		"core.sshcommand=/project/ssh":                                                   false,
		"credential.https://example.com.helper=osxkeychain":                              true,
		"credential.helper=!x":                                                           false,
		"credential.helper=store --file=x":                                               false,
		"gpg.ssh.program=/opt/1Password/op-ssh-sign":                                     true,
		"gpg.program=/project/gpg":                                                       false,
		"gpg.program=sh":                                                                 false,
		"remote.origin.uploadpack=git-upload-pack":                                       false,
	} {
		key, value, _ := strings.Cut(line, "=")
		if got := harmless(setting{key: key, value: value, local: true}, writable); got != want {
			t.Errorf("%s: harmless is %v", line, got)
		}
	}
}
