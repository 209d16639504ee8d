package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// File is an exported conversation.
type File struct {
	Name      string
	MediaType string
	Text      string
}

// SaveIn writes the file into a folder, under a name that is free there, and returns its path.
func (f File) SaveIn(folder string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	path := filepath.Join(folder, f.Name)
	extension := filepath.Ext(f.Name)
	for n := 2; ; n++ {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if errors.Is(err, fs.ErrExist) {
			path = filepath.Join(folder, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(f.Name, extension), n, extension))
			continue
		} else if err != nil {
			return "", err
		}
		_, err = file.WriteString(f.Text)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(path)
		}
		return path, err
	}
}

// Export writes a conversation as "markdown", which is the default, or "json".
func Export(v Conversation, messages []Message, format string) (File, error) {
	words := strings.FieldsFunc(v.Title, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
	})
	name := cmp.Or(strings.Join(words, "-"), "chat")
	switch format {
	case "", "markdown":
		return File{name + ".md", "text/markdown", "# " + v.Title + "\n\n" + Transcript(messages)}, nil
	case "json":
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		err := encoder.Encode(map[string]any{"title": v.Title, "usage": v.Usage, "messages": messages})
		return File{name + ".json", "application/json", text.String()}, err
	}
	return File{}, fault.InvalidArgument.Errorf("format must be markdown or json, not %q", clip.Line(format, 40))
}

// Transcript returns messages as Markdown.
func Transcript(messages []Message) string {
	var parts []string
	for i, m := range messages {
		if i == 0 || m.Role == User || messages[i-1].Role == User {
			parts = append(parts, "## "+cmp.Or(m.Author, "Owner"))
		}
		if text := strings.Trim(m.Text, "\n"); text != "" {
			parts = append(parts, text)
		}
		for _, call := range m.Calls {
			outcome := "Called"
			if call.Failed {
				outcome = "Failed to call"
			}
			parts = append(parts, fmt.Sprintf("%s `%s`.", outcome, call.Tool))
			if call.Arguments+call.Result != "" {
				parts = append(parts, codeBlock(call.Arguments+"\n\n"+call.Result))
			}
		}
		if m.State != "" {
			parts = append(parts, "> "+strings.TrimSuffix("["+m.State+"] "+m.Problem, " "))
		}
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, "\n\n") + "\n"
}

// codeBlock puts text in a code block that nothing in it can close.
func codeBlock(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSpace(text) + "\n" + fence
}
