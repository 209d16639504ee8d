package clip

import (
	"fmt"
	"slices"
	"strings"
)

// List returns at most n items. If there are more, a last item says how many: "and 2 more".
func List(items []string, n int) []string {
	if len(items) <= n {
		return items
	}
	return append(slices.Clip(items[:n]), fmt.Sprintf("and %d more", len(items)-n))
}

// Join is List as one line, with commas.
func Join(items []string, n int) string { return strings.Join(List(items, n), ", ") }
