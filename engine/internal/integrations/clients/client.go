// Package clients finds the configs of agent CLIs, and writes Belay's entry into them.
package clients

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"belay/engine/internal/integrations/clients/splice"
	"belay/profiles"
)

// entryName is what a config calls Belay.
const entryName = "belay"

// Client is an agent CLI.
type Client struct{ profiles.Client }

// All returns every client that Belay knows.
func All() (all []Client) {
	for _, c := range profiles.Clients() {
		all = append(all, Client{c})
	}
	return all
}

// Named returns the client that has a program of this name.
func Named(program string) (Client, error) {
	var ids []string
	for _, c := range All() {
		if slices.Contains(c.Programs, program) {
			return c, nil
		}
		ids = append(ids, c.ID())
	}
	return Client{}, fmt.Errorf("client must be one of %s, not %.40q", strings.Join(ids, ", "), program)
}

// ID is the name of the client's program.
func (c Client) ID() string { return c.Programs[0] }

// Profile returns the agent profile that suits the client.
func (c Client) Profile() string {
	if c.ToolCap > 0 {
		return "coding"
	}
	return profiles.All
}

// Paths returns the files that the client reads under this environment. The first is the one to create.
func (c Client) Paths(home string, getenv func(string) string) ([]string, error) {
	for _, condition := range c.Unless {
		if name, value, exact := strings.Cut(condition, "="); getenv(name) != "" && (!exact || getenv(name) == value) {
			return nil, fmt.Errorf(
				"with %s set, Belay cannot tell which config %s reads; paste the entry that belay clients print gives",
				condition, c.Name)
		}
	}
	var start, base, rest string
	for _, config := range c.Configs {
		start, rest, _ = strings.Cut(config, "/")
		base = start
		if start != "~" {
			base = getenv(start[1:])
		}
		if base != "" {
			break
		}
	}
	if base == "~" || strings.HasPrefix(base, "~/") {
		if home == "" {
			return nil, fmt.Errorf("HOME does not name a folder, so the config of %s cannot be found", c.Name)
		}
		base = home + base[1:]
	}
	if !filepath.IsAbs(base) {
		return nil, fmt.Errorf(
			"%s is the relative path %q, so the config of %s depends on where it starts; make that absolute",
			start, base, c.Name)
	}
	path, err := c.inActiveProfile(filepath.Join(base, rest))
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	for _, name := range c.Also {
		if rest != "" { // else the variable names the very file
			paths = append(paths, filepath.Join(filepath.Dir(paths[0]), name))
		}
	}
	return paths, nil
}

// inActiveProfile returns where a config is once the client's choice of profile has been followed.
func (c Client) inActiveProfile(config string) (string, error) {
	folder := filepath.Dir(config)
	if c.ProfileFile == "" || filepath.Base(filepath.Dir(folder)) == "profiles" {
		return config, nil
	}
	choice := filepath.Join(folder, c.ProfileFile)
	text, err := readText(choice)
	name := strings.ToLower(strings.TrimSpace(text))
	if err != nil || name == "" || name == "default" {
		return config, err
	}
	profile := filepath.Join(folder, "profiles", name)
	if _, err := os.Stat(profile); err != nil || filepath.Base(profile) != name {
		return "", fmt.Errorf("%s names the profile %.40q, which does not exist; choose another in %s",
			choice, name, c.Name)
	}
	return filepath.Join(profile, filepath.Base(config)), nil
}

func (c Client) slot() splice.Slot {
	return splice.Slot{Format: c.Format, Key: c.Key, Name: entryName, List: c.List}
}

// entry returns an entry that starts argv, with whatever else the owner has put in the old one.
func (c Client) entry(old splice.Table, argv []string) splice.Table {
	entry := splice.Table{}
	maps.Copy(entry, c.Fields)
	maps.Copy(entry, old)
	if c.List {
		entry["name"] = entryName
	}
	if entry["enabled"] == false {
		entry["enabled"] = true
	}
	if entry["disabled"] == true {
		entry["disabled"] = false
	}
	var words []any
	for _, word := range argv {
		words = append(words, word)
	}
	entry["command"] = words
	if !c.OneArray {
		entry["command"] = words[0]
		entry["args"] = words[1:]
	}
	_, wasList := old["command"].([]any)
	if c.SplitsCommand && (wasList || strings.ContainsAny(argv[0], " \t\n'\"\\")) {
		entry["command"] = words[:1]
	}
	return entry
}
