package launch

import "strings"

// WithoutGitConfigHint removes from a hint the part about Git's config, for a caller that makes that write itself.
func WithoutGitConfigHint(hint string) string {
	return strings.TrimSpace(strings.ReplaceAll(hint, adviceFor("could not write config file"), ""))
}
