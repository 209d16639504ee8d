package clients

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/integrations/clients/splice"
)

// valueAt returns the value that keys lead to, or nil.
func valueAt(table splice.Table, keys ...string) (value any) {
	for _, key := range keys {
		value = table[key]
		table, _ = value.(splice.Table)
	}
	return value
}

// listAt returns a list of servers in the config, and whether a name or a pattern in it means Belay.
func (c Config) listAt(keys []string) (list []any, hasBelay bool) {
	list, _ = valueAt(c.document.Rest, keys...).([]any)
	return list, slices.ContainsFunc(list, func(item any) bool {
		pattern, _ := item.(string)
		matches, _ := path.Match(pattern, entryName) // a bad pattern matches nothing
		return matches
	})
}

// Exclusion says what keeps the client from starting an entry that is correct, or "" if nothing does.
// repairable is set if Editor.Put would end that.
func (c Config) Exclusion() (problem string, repairable bool) {
	if _, excluded := c.listAt(c.client.OffList); excluded {
		problem = c.Path + " lists belay among the servers to leave out"
		if c.withoutExclusion().Text != c.document.Text {
			return problem, true
		}
		return problem + "; take it off that list", false
	}
	if only, included := c.listAt(c.client.OnlyList); len(only) > 0 && !included {
		return fmt.Sprintf("%s starts only the servers in %s; add belay to that list",
			c.Path, strings.Join(c.client.OnlyList, ".")), false
	}
	if c.client.OffFile == "" {
		return "", false
	}
	file := filepath.Join(filepath.Dir(c.Path), c.client.OffFile)
	text, err := readText(file)
	var servers splice.Table
	if err == nil {
		servers, err = splice.Decode(text, "json")
	}
	if err != nil {
		return fmt.Sprintf("%s starts no server while it cannot read %s: %v", c.client.Name, file, err), false
	}
	if valueAt(servers, entryName, "enabled") == false {
		return fmt.Sprintf("it is switched off in %s; run %s mcp enable belay", file, c.client.ID()), false
	}
	return "", false
}

// withoutExclusion returns the document with Belay off its list of servers to leave out, where that can be edited.
func (c Config) withoutExclusion() splice.Document {
	if without, err := c.document.Unlist(c.client.OffList); err == nil {
		return without
	}
	return c.document
}

// FallbackConfigs returns the configs of other clients whose entry this client would use if it had none of its own.
func (c Config) FallbackConfigs(home string, getenv func(string) string) (lenders []Config) {
	if _, excluded := c.listAt(c.client.OffList); excluded || home == "" {
		return nil
	}
	for _, borrowed := range c.client.Borrows {
		reads := valueAt(c.document.Rest, borrowed.Setting...) != false
		if value := getenv(borrowed.Variable); value != "" {
			reads = value != "0" && !strings.EqualFold(value, "false")
		}
		lender, err := Named(borrowed.Client)
		if err != nil || !reads {
			continue
		}
		if config, err := lender.Read(filepath.Join(home, borrowed.Config)); err == nil && config.HasEntry() {
			lenders = append(lenders, config)
		}
	}
	return lenders
}
