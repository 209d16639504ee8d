package launch

import (
	"path"
	"slices"
	"strings"
)

// overlay returns env with each NAME=value of changes set, and each bare NAME removed.
func overlay(env, changes []string) []string {
	env = slices.Clone(env)
	for _, change := range changes {
		name, _, set := strings.Cut(change, "=")
		name += "="
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name) })
		if set {
			env = append(env, change)
		}
	}
	return env
}

// without returns env less the variables whose names, in capitals, match a pattern.
func without(env, patterns []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matched, _ := path.Match(pattern, name)
			return matched
		})
	})
}
