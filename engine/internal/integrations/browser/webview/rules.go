package webview

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"belay/engine/hostproto"
	"belay/engine/internal/integrations/browser/driver"
	"belay/engine/internal/integrations/browser/origin"
)

// rule is one of WebKit's content rules. They apply in order, to every request of every view.
type rule struct {
	Trigger trigger           `json:"trigger"`
	Action  map[string]string `json:"action"`
}

type trigger struct {
	URL   string   `json:"url-filter"`
	Top   []string `json:"if-top-url,omitempty"`
	Types []string `json:"resource-type,omitempty"`
}

func block(t trigger) rule { return rule{t, map[string]string{"type": "block"}} }
func allow(t trigger) rule { return rule{t, map[string]string{"type": "ignore-previous-rules"}} }

// localPages match the pages on this machine, which an agent may have written. WebKit's patterns have no "or".
var localPages = []string{
	`^[a-z:]+://([^/]*@)?localhost[:/]`, `^[a-z:]+://[^/]*\.localhost[:/]`, `^[a-z:]+://([^/]*@)?127\.`,
	`^[a-z:]+://([^/]*@)?0\.0\.0\.0[:/]`, `^[a-z:]+://([^/]*@)?\[::`,
}

// rulesFor keeps local pages to the granted origins, and all pages from the closed ports. A web view has no proxy
// that could ask about another destination. Documents and pop-ups are left to the navigation policy.
func rulesFor(fences []driver.Fence) []rule {
	rules := []rule{
		block(trigger{URL: "^https?://", Top: localPages}),
		block(trigger{URL: "^wss?://", Top: localPages}),
		allow(trigger{URL: ".*", Types: []string{"document", "popup"}}),
	}
	var allowed []string
	var closed []int
	for _, fence := range fences {
		closed = append(closed, fence.ClosedPorts()...)
		for _, entry := range fence.Origins() {
			allowed = append(allowed, patternsFor(entry)...)
		}
	}
	slices.Sort(allowed)
	for _, pattern := range slices.Compact(allowed) {
		rules = append(rules, allow(trigger{URL: pattern}))
	}
	slices.Sort(closed)
	for _, port := range slices.Compact(closed) {
		rules = append(rules, block(trigger{URL: fmt.Sprintf("^[a-z]+://[^/]*:%d/", port)}))
	}
	return rules
}

// patternsFor returns the patterns for the addresses on a granted origin's host and port.
func patternsFor(entry string) (patterns []string) {
	if origin.IsEverything(entry) {
		return []string{".*"}
	}
	for _, scheme := range []string{"http", "https"} {
		o, err := origin.OfEntry(entry, origin.Origin{Scheme: scheme})
		if err != nil {
			continue
		}
		port := ":" + strconv.Itoa(o.Port)
		switch o.Port {
		case 0:
			port = "(:[0-9]+)?"
		case 80, 443:
			port = "(" + port + ")?"
		}
		hosts := []string{o.Host}
		if o.Loopback() {
			hosts = append(hosts, "localhost", "127.0.0.1", "::1")
		}
		for _, host := range hosts {
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			patterns = append(patterns, "^[a-z]+://"+regexp.QuoteMeta(host)+port+"/")
		}
	}
	return patterns
}

// applyFences puts the rules for all live profiles in force, if they have changed. The host keeps one list for all.
func (h *Host) applyFences(ctx context.Context) error {
	h.rulesMu.Lock()
	defer h.rulesMu.Unlock()
	var fences []driver.Fence
	for p := range h.profiles.Range {
		fences = append(fences, p.(*profile).fence)
	}
	encoded, err := json.Marshal(rulesFor(fences))
	if err != nil || string(encoded) == h.rules {
		return err
	}
	if err := h.call(ctx, hostproto.PageRulesMethod, hostproto.PageRules{Rules: string(encoded)}, nil); err != nil {
		return err
	}
	h.rules = string(encoded)
	return nil
}
