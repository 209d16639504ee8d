package tool

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Schema is the subset of JSON Schema that every MCP client accepts: one type a node, no references.
//
// A struct field's json tag names it, and it is required unless the tag has omitempty. A help tag
// describes it, and an enum tag lists its values, separated by commas. A map is any object.
// An optional argument that is blank counts as left out, unless it has the tag blank:"refused". That is for
// an argument without which the call changes more.
type Schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitzero"`
	Required    []string           `json:"required,omitempty"`

	refusesBlank bool
}

func schemaOf(t reflect.Type) *Schema {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return &Schema{Type: "string"}
	case reflect.Bool:
		return &Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &Schema{Type: "integer"}
	case reflect.Float64:
		return &Schema{Type: "number"}
	case reflect.Slice:
		return &Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.Map:
		return &Schema{Type: "object"}
	case reflect.Struct:
		return objectOf(t)
	default:
		panic("tool: no schema for " + t.String())
	}
}

func objectOf(t reflect.Type) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schemaOf(field.Type)
		property.Description = field.Tag.Get("help")
		property.refusesBlank = field.Tag.Get("blank") == "refused"
		if values := field.Tag.Get("enum"); values != "" && property.Items != nil {
			property.Items.Enum = strings.Split(values, ",")
		} else if values != "" {
			property.Enum = strings.Split(values, ",")
		}
		object.Properties[name] = property
		if options == "" {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

// common are the arguments that the gate reads. Every tool accepts them.
var common = map[string]*Schema{
	"workspaceId": {Type: "string"},
	"waitMs":      {Type: "integer"},
	"requestKey":  {Type: "string"},
	"retryEpoch":  {Type: "string"},
}

// Listed returns the schema that clients get: the tool's own arguments, and the common ones that matter.
func (t *Tool) Listed() *Schema {
	listed := *t.Schema
	listed.Properties = maps.Clone(listed.Properties)
	for name, matters := range map[string]bool{
		"workspaceId": t.Needs == NeedsWorkspace,
		"waitMs":      t.Waits || !t.ReadOnly && len(t.Classes) > 0,
		"requestKey":  !t.ReadOnly && len(t.Classes) > 0,
		"retryEpoch":  !t.ReadOnly && len(t.Classes) > 0,
	} {
		if matters && listed.Properties[name] == nil {
			listed.Properties[name] = common[name]
		}
	}
	return &listed
}

func (s *Schema) names() []string { return slices.Sorted(maps.Keys(s.Properties)) }
