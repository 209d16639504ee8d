package redact

import (
	"strings"
	"testing"
)

// The samples are put together here, so that no scanner takes this file for a leak.
var (
	filler     = strings.Repeat("Ab3", 14)
	keyLine    = strings.Repeat("MIIEvQIB", 8)
	begin, end = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----"
)

func TestTokens(t *testing.T) {
	for _, secret := range []string{
		"AKIA" + strings.Repeat("A", 16), "ghp_" + filler, "github_pat_" + filler, "sk-ant-" + filler, "sk-" + filler,
		"xoxb-" + filler, "npm_" + filler, "AIza" + filler, "belay1." + filler + "." + filler,
		"eyJ" + filler + ".eyJ" + filler + "." + filler,
	} {
		for _, around := range []string{"%", "TOKEN=% # note\n", `{"a":"x\n%"}`} {
			if got, n := Text(strings.Replace(around, "%", secret, 1)); got != strings.Replace(around, "%", Mark, 1) ||
				n != 1 {
				t.Errorf("%s in %q: %q, %d", secret, around, got, n)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"task-" + filler, "sk-learn", "high_" + filler, "commit " + strings.Repeat("3f", 20),
		`if strings.HasPrefix(text, "` + begin + `") { return parsePrivateKeyBlock(text) }`,
	} {
		if got, n := Text(text); got != text || n != 0 {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPrivateKeysKeepTheirLines(t *testing.T) {
	for name, text := range map[string]string{
		"whole":    begin + "\n" + keyLine + "\nMIIE==\n" + end + "\nafter",
		"crlf":     begin + "\r\n" + keyLine + "\r\nMIIE==\r\n" + end + "\r\nafter",
		"json":     `"` + begin + `\n` + keyLine + `\nMIIE==\n` + end + `" after`,
		"diff":     "-" + begin + "\n-" + keyLine + "\n-" + end + "\nafter",
		"head cut": keyLine + "\n" + end + "\nafter",
		"tail cut": "after\n" + begin + "\n" + keyLine,
	} {
		got, n := Text(text)
		if n != 1 || strings.Contains(got, "MIIE") || !strings.Contains(got, "after") ||
			strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%s: %q, %d", name, got, n)
		}
	}
}

func TestOwnLeavesOtherSecrets(t *testing.T) {
	if got, _ := OwnTokens("ghp_" + filler + " belay1." + filler); got != "ghp_"+filler+" "+Mark {
		t.Error(got)
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\n-----BEGIN RSA PRIVATE KEY-----\n"+strings.Repeat("QUJD", 16)+"\r\n-----END RSA PRIVATE KEY-----",
		"sk-"+strings.Repeat("a", 32))
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyz"
		text := before + "\n" + secret + "\n" + after
		if clean, _ := Text(text); strings.Contains(clean, "\n"+secret+"\n") ||
			strings.Count(clean, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, clean)
		}
	})
}
