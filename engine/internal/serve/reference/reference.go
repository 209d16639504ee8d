// Package reference writes the files that derive from the declarations of tools and host methods: the relay's
// schemas, the interface's types, and the two reference pages.
package reference

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belay/engine/internal/tool"
	"belay/profiles"
)

type listed struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	Annotations annotations  `json:"annotations,omitzero"`
	InputSchema *tool.Schema `json:"inputSchema"`
}

type annotations struct {
	ReadOnly bool `json:"readOnlyHint"`
}

// ToolFiles returns the files that derive from the tools, by their paths in the repository.
func ToolFiles(tools []*tool.Tool) (map[string][]byte, error) {
	areas := map[string][]*tool.Tool{}
	for _, t := range tools {
		areas[t.Area] = append(areas[t.Area], t)
	}
	files := map[string][]byte{}
	manual := bytes.NewBufferString(introduction)
	for _, name := range slices.Sorted(maps.Keys(areas)) {
		fmt.Fprintf(manual, "\n## %s\n", name)
		// A line a tool keeps the snapshot's diffs readable.
		var schemas bytes.Buffer
		encoder := json.NewEncoder(&schemas)
		encoder.SetEscapeHTML(false)
		for _, t := range areas[name] {
			describe(manual, t)
			line := listed{tool.Prefix + t.Name, t.Description, annotations{t.ReadOnly}, t.Listed()}
			if err := encoder.Encode(line); err != nil {
				return nil, err
			}
		}
		files["engine/relay/schemas/"+strings.ToLower(name)+".jsonl"] = schemas.Bytes()
	}
	files["docs/tools.md"] = manual.Bytes()
	return files, nil
}

const introduction = `# Tools

<!-- Written by "make generate" from the tools' declarations. -->

Every tool also takes the [common arguments](results.md#common-arguments). Required arguments are in bold.
"Coding" marks the tools of the ` + "`coding`" + ` profile.
`

func describe(out *bytes.Buffer, t *tool.Tool) {
	facts := []string{"Level: " + string(t.Policy().Level)}
	if t.Permission != "" {
		facts = append(facts, fmt.Sprintf("permission: `%s`", t.Permission))
	}
	if t.Switch != "" {
		facts = append(facts, "switch: "+t.Switch)
	}
	if len(t.Classes) > 0 {
		facts = append(facts, "classes: "+strings.ReplaceAll(strings.Trim(fmt.Sprint(t.Classes), "[]"), " ", ", "))
	}
	if slices.Contains(profiles.Agents()["coding"], t.Name) {
		facts = append(facts, "coding")
	}
	fmt.Fprintf(out, "\n### %s%s\n\n%s\n\n%s.\n", tool.Prefix, t.Name, t.Description, strings.Join(facts, " · "))
	if len(t.Schema.Properties) > 0 {
		out.WriteString("\n")
		arguments(out, t.Schema, "")
	}
}

func arguments(out *bytes.Buffer, object *tool.Schema, indent string) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		property := object.Properties[name]
		label := "`" + name + "`"
		kind := property.Type
		inner := property
		if slices.Contains(object.Required, name) {
			label = "**" + label + "**"
		}
		if property.Items != nil {
			kind = "array of " + property.Items.Type
			inner = property.Items
		}
		if inner.Enum != nil {
			kind += ": `" + strings.Join(inner.Enum, "`, `") + "`"
		}
		fmt.Fprintln(out, indent+strings.TrimSpace(fmt.Sprintf("- %s (%s) %s", label, kind, property.Description)))
		arguments(out, inner, indent+"  ")
	}
}
