package policy

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWaysOfWritingADestination(t *testing.T) {
	for text, want := range map[string]string{
		"One.Test.:443": "one.test:443", "bücher.test:80": "xn--bcher-kva.test:80", "ｏｎｅ。test:1": "one.test:1",
		"a_b.test:080": "a_b.test:80", "r3--x.test:80": "r3--x.test:80",
		"127.9.9.9:5": "localhost:5", "[::1]:5": "localhost:5", "0.0.0.0:5": "localhost:5", "[::]:5": "localhost:5",
		"[::ffff:127.0.0.1]:5": "localhost:5", "app.LOCALHOST.:5": "localhost:5",
		"[::ffff:192.0.2.1]:5": "192.0.2.1:5", "[2001:DB8:0::1]:5": "[2001:db8::1]:5",
		// The rest are refused.
		"2130706433:80": "", "127.1:80": "", "0x7f.0.0.1:80": "", "0X7F000001:80": "", "010.0.0.1:80": "",
		"１２７.０.０.１:80": "", "127.0.0.1.:80": "", "[fe80::1%lo]:80": "", "one.test": "", "one.test:0": "",
		"one.test:65536": "", "one.test:+1": "", ":80": "", "a..test:80": "", "a b.test:80": "", "a\x00.test:80": "",
		"user@one.test:80": "", "*.test:80": "", strings.Repeat("a.", 130) + "test:80": "",
	} {
		d, err := ParseDestination(text)
		if want == "" && err == nil || want != "" && d.String() != want {
			t.Errorf("%q gives %v, %v; want %q", text, d, err, want)
		}
	}
}

func TestWhatAPatternCovers(t *testing.T) {
	for _, c := range []struct {
		pattern, destination string
		allows, blocks       bool
	}{
		{"one.test", "one.test:443", true, true},
		{" One.Test. ", "one.test:80", true, true},
		{"one.test", "one.test:22", false, true},
		{"one.test:22", "one.test:22", true, true},
		{"one.test:22", "one.test:443", false, false},
		{"one.test", "a.one.test:443", false, false},
		{"*.one.test", "a.b.one.test:443", true, true},
		{"*.one.test", "one.test:443", false, false},
		{"*.one.test", "someone.test:443", false, false},
		{"127.0.0.1:5432", "localhost:5432", true, true},
		{"2001:db8::1", "[2001:db8::1]:443", true, true},
		{"[2001:db8::1]", "[2001:db8::1]:9", false, true},
	} {
		p, err := ParseDestinationPattern(c.pattern)
		d, _ := ParseDestination(c.destination)
		if err != nil || p.Allows(d) != c.allows || p.Blocks(d) != c.blocks {
			t.Errorf("%+v: allows %v, blocks %v, %v", c, p.Allows(d), p.Blocks(d), err)
		}
	}
	refused := []string{"", "*", "*:80", "a*.test", "*.*.test", "https://one.test", "10.0.0.0/8", "*.192.0.2.1"}
	for _, bad := range refused {
		if p, err := ParseDestinationPattern(bad); err == nil {
			t.Errorf("%q was taken as %v", bad, p)
		}
	}
}

func TestNoSpellingGetsPastABlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`([a-z0-9]{1,5}\.){0,3}[a-w]{2,5}`).Draw(t, "name")
		spelled := ""
		for _, r := range name {
			const toFullWidth = 'ａ' - 'a'
			forms := []string{string(r), strings.ToUpper(string(r)), string(r + toFullWidth)}
			spelled += rapid.SampledFrom(forms).Draw(t, "form")
		}
		spelled += rapid.SampledFrom([]string{"", "."}).Draw(t, "end")
		d, err := ParseDestination(fmt.Sprint(spelled, ":", rapid.IntRange(1, 65535).Draw(t, "port")))
		block, _ := ParseDestinationPattern(name)
		if err == nil && !block.Blocks(d) {
			t.Fatalf("%q gets past a block on %s as %v", spelled, name, d)
		}
	})
}

func TestAnAllowanceIsNeverWiderThanTheSameBlock(t *testing.T) {
	names := rapid.StringMatching(`([ab]{1,2}\.){0,3}test`)
	ports := rapid.SampledFrom([]int{80, 443, 8080})
	rapid.Check(t, func(t *rapid.T) {
		p := DestinationPattern{Name: names.Draw(t, "pattern"), Wildcard: rapid.Bool().Draw(t, "wildcard")}
		if rapid.Bool().Draw(t, "has port") {
			p.Port = ports.Draw(t, "pattern's port")
		}
		d := Destination{Name: names.Draw(t, "name"), Port: ports.Draw(t, "port")}
		if p.Allows(d) && !p.Blocks(d) {
			t.Fatalf("%v allows %v and would not block it", p, d)
		}
		if again, err := ParseDestinationPattern(p.String()); err != nil || again != p {
			t.Fatalf("%v is read back as %v, %v", p, again, err)
		}
	})
}

func FuzzDestination(f *testing.F) {
	for _, seed := range []string{"one.test:80", "[::1]:1", "bücher.test.:443", "0x7f.1:80", "192.0.2.1:9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDestination(text)
		if err != nil {
			return
		}
		if again, err := ParseDestination(d.String()); err != nil || again != d {
			t.Fatalf("%q gives %v, which is read back as %v, %v", text, d, again, err)
		}
		if p, err := ParseDestinationPattern(d.String()); err != nil || p.Wildcard || !p.Allows(d) {
			t.Fatalf("remembering %v gives %v, %v", d, p, err)
		}
		if address, err := netip.ParseAddr(d.Name); err == nil && (address.IsLoopback() || address.IsUnspecified()) {
			t.Fatalf("%q is loopback, and is not called localhost", text)
		}
	})
}
