package reference

import (
	"fmt"
	"go/token"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"belay/engine/hostproto"
)

// shape is a Go type as it looks in JSON.
type shape struct {
	kind    string   // "string", "number", "boolean", "unknown", "list", "map" or "object"
	name    string   // of an object or enumeration that is described once, and referred to elsewhere
	values  []string // of an enumeration
	element *shape   // of a list or map
	fields  []field  // of an object
}

type field struct {
	name     string
	help     string
	optional bool
	shape    *shape
}

// use says what a type is used as, which decides which of its fields are optional.
type use int

const (
	asResult use = iota
	asParams     // a list may be left out too
	asPartialParams
)

// catalogue collects the named types in the methods' results.
type catalogue struct {
	types  map[string]reflect.Type
	shapes map[string]*shape
}

func newCatalogue() *catalogue {
	c := &catalogue{types: map[string]reflect.Type{}, shapes: map[string]*shape{}}
	for name, values := range hostproto.Enumerations {
		c.shapes[name] = &shape{kind: "string", name: name, values: values}
	}
	return c
}

func (c *catalogue) names() []string { return slices.Sorted(maps.Keys(c.shapes)) }

// shapeOf panics for a type that it cannot describe, which is a mistake in a declaration.
func (c *catalogue) shapeOf(t reflect.Type, as use) *shape {
	if t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[[]byte]() {
		return &shape{kind: "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.shapeOf(t.Elem(), as)
	case reflect.String:
		return &shape{kind: "string"}
	case reflect.Bool:
		return &shape{kind: "boolean"}
	case reflect.Int, reflect.Int64, reflect.Uint16, reflect.Uint64, reflect.Float64:
		return &shape{kind: "number"}
	case reflect.Interface:
		return &shape{kind: "unknown"}
	case reflect.Slice:
		return &shape{kind: "list", element: c.shapeOf(t.Elem(), as)}
	case reflect.Map:
		return &shape{kind: "map", element: c.shapeOf(t.Elem(), as)}
	case reflect.Struct:
		return c.objectOf(t, as)
	default:
		panic("reference: cannot describe " + t.String())
	}
}

func (c *catalogue) objectOf(t reflect.Type, as use) *shape {
	if partial, ok := reflect.TypeAssert[interface{ Whole() reflect.Type }](reflect.Zero(t)); ok {
		return c.objectOf(partial.Whole(), asPartialParams)
	}
	object := &shape{kind: "object"}
	if as == asResult && token.IsExported(t.Name()) && t.NumField() > 0 {
		object.name = publicName(t)
		if other, taken := c.types[object.name]; taken && other != t {
			panic(fmt.Sprintf("reference: %s and %s would both be called %s", t, other, object.name))
		} else if taken {
			return c.shapes[object.name]
		}
		c.types[object.name], c.shapes[object.name] = t, object
	}
	for _, member := range reflect.VisibleFields(t) {
		if !member.Anonymous && member.IsExported() && member.Tag.Get("json") != "-" {
			object.fields = append(object.fields, c.fieldOf(member, as))
		}
	}
	return object
}

func (c *catalogue) fieldOf(member reflect.StructField, as use) field {
	name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
	if name == "" {
		panic("reference: the field " + member.Name + " needs a json tag")
	}
	f := field{name: name, help: member.Tag.Get("help"), shape: c.shapeOf(member.Type, as)}
	isListParameter := as == asParams && f.shape.kind == "list"
	f.optional = options != "" || member.Type.Kind() == reflect.Pointer || as == asPartialParams || isListParameter

	values, isEnumeration := member.Tag.Lookup("enum")
	if !isEnumeration {
		return f
	}
	enumeration := &shape{kind: "string", values: strings.Split(values, ",")}
	if shared, ok := c.shapes[values]; ok {
		enumeration = shared
	}
	if f.shape.kind == "list" {
		f.shape.element = enumeration
	} else {
		f.shape = enumeration
	}
	return f
}

// publicName puts a type's package in front of its name, as in ChatMessage, except for the protocol's own.
func publicName(t reflect.Type) string {
	pkg := path.Base(t.PkgPath())
	if pkg == "hostproto" || strings.HasPrefix(strings.ToLower(t.Name()), pkg) {
		return t.Name()
	}
	return strings.ToUpper(pkg[:1]) + pkg[1:] + t.Name()
}
