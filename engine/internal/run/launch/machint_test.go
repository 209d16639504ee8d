package launch

import (
	"strings"
	"testing"
)

func TestAMacsRefusalsAreExplained(t *testing.T) {
	for output, want := range map[string]string{
		"sandbox-exec: data object length 70000 exceeds maximum (65535)":            "more rules than macOS takes",
		"sandbox-exec: pattern serialization length 70000 exceeds maximum (65535)":  "more rules than macOS takes",
		"bootstrap_check_in org.chromium.Chromium.MachPortRendezvousServer.1: 1100": "--single-process",
	} {
		if way := adviceFor(strings.ToLower(output)); !strings.Contains(way, want) {
			t.Errorf("%s: got %q", output, way)
		}
	}
}
