package gitconfig

import "strings"

// Readable returns the settings of a config that Git may have accepted, without the lines that are written in a rare
// form. It is for finding the files that a config names. Inert must be used to judge one.
func Readable(text string) (settings []Setting) {
	heading := ""
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if before, after, closed := strings.Cut(line, "]"); closed && strings.HasPrefix(strings.TrimSpace(line), "[") {
			heading, line = before+"]\n", after
		}
		found, _ := parse(heading + line) // a line that it refuses gives nothing
		settings = append(settings, found...)
	}
	return settings
}
