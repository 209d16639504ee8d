// Package environ reads an environment that is given as a list of NAME=value.
package environ

import (
	"slices"
	"strings"
)

// Get returns the value of a variable, or "". If a name is there twice the last one counts, as in os/exec.
func Get(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		rest, found := strings.CutPrefix(entry, name)
		if found && strings.HasPrefix(rest, "=") {
			return rest[1:]
		}
	}
	return ""
}
