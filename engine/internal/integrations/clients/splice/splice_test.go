package splice

import (
	"strings"
	"testing"
)

var (
	inJSON  = Slot{Format: "json", Key: []string{"servers"}, Name: "belay"}
	inJSON5 = Slot{Format: "json5", Key: []string{"mcp", "servers"}, Name: "belay"}
	inTOML  = Slot{Format: "toml", Key: []string{"servers"}, Name: "belay"}
	inList  = Slot{Format: "toml", Key: []string{"servers"}, Name: "belay", List: true}
	inYAML  = Slot{Format: "yaml", Key: []string{"servers"}, Name: "belay"}
	slots   = []Slot{inJSON, inJSON5, inTOML, inList, inYAML}
)

func entryFor(s Slot, command string) Table {
	if s.List {
		return Table{"name": s.Name, "command": command}
	}
	return Table{"command": command}
}

type edit struct {
	slot          Slot
	before, after string
}

var insertions = []edit{
	{inJSON, "", "{\n  \"servers\": {\n    \"belay\": {\n      \"command\": \"b\"\n    }\n  }\n}\n"},
	{inJSON, "// none", "// none\n{\n  \"servers\": {\n    \"belay\": {\n      \"command\": \"b\"\n    }\n  }\n}\n"},
	{inJSON, `{"a":1e400}`, `{"a":1e400, "servers": {"belay": {"command": "b"}}}`},
	{inJSON, `{"a":1,"a":2,"servers":{"x":{},}}`, `{"a":1,"a":2,"servers":{"x":{}, "belay": {"command": "b"},}}`},
	{
		inJSON, `{"p":{"servers":{"belay":{}}}}`,
		`{"p":{"servers":{"belay":{}}}, "servers": {"belay": {"command": "b"}}}`,
	},
	{
		inJSON, "{\n\t\"servers\": {}\n}",
		"{\n\t\"servers\": {\n\t\t\"belay\": {\n\t\t\t\"command\": \"b\"\n\t\t}\n\t}\n}",
	},
	{inJSON, "{\n \"servers\": null\n}", "{\n \"servers\": {\n  \"belay\": {\n   \"command\": \"b\"\n  }\n }\n}"},
	{
		inJSON, "{\n \"servers\": { // é\n }\n}",
		"{\n \"servers\": { // é\n  \"belay\": {\n   \"command\": \"b\"\n  }\n }\n}",
	},
	{
		inJSON, "{\r\n \"servers\": {\r\n  \"x\": {} // }\r\n }\r\n}",
		"{\r\n \"servers\": {\r\n  \"x\": {}, // }\r\n  \"belay\": {\r\n   \"command\": \"b\"\r\n  }\r\n }\r\n}",
	},
	{
		inJSON5, "{mcp: {'ser\\x76ers': {\n  x: {n: +.5, h: 0xF, i: -Infinity, s: 'a\\\n\\'\"'},\n}}}",
		"{mcp: {'ser\\x76ers': {\n  x: {n: +.5, h: 0xF, i: -Infinity, s: 'a\\\n\\'\"'},\n  \"belay\": " +
			"{\n    \"command\": \"b\"\n  },\n}}}",
	},
	{inTOML, "", "[servers.belay]\ncommand = 'b'\n"},
	{inTOML, "a = nan # é", "a = nan # é\n\n[servers.belay]\ncommand = 'b'\n"},
	{
		inTOML, "a = '''\r\n[servers.belay]\r\n'''\r\n",
		"a = '''\r\n[servers.belay]\r\n'''\r\n\r\n[servers.belay]\r\ncommand = 'b'\r\n",
	},
	{inTOML, "servers.x.a = 1\n", "servers.x.a = 1\n\n[servers.belay]\ncommand = 'b'\n"},
	{inTOML, "\"servers\" = {x = {}}\n", "\"servers\" = {belay = { command = 'b' }, x = {}}\n"},
	{inList, "servers = [] # none\n[t]\n", "servers = [{ name = 'belay', command = 'b' }] # none\n[t]\n"},
	{inList, "[[servers]]\nname = 'x'\n", "[[servers]]\nname = 'x'\n\n[[servers]]\nname = 'belay'\ncommand = 'b'\n"},
	{inYAML, "# none", "# none\nservers:\n  belay:\n    command: b\n"},
	{inYAML, "---\na: &a [.nan]\nb: *a\n", "---\na: &a [.nan]\nb: *a\nservers:\n  belay:\n    command: b\n"},
	{inYAML, "a: |\n  text", "servers:\n  belay:\n    command: b\na: |\n  text"},
	{inYAML, "a: 1\n...\n", "servers:\n  belay:\n    command: b\na: 1\n...\n"},
	{inYAML, "servers: # é\nb: 1\n", "servers: # é\n  belay:\n    command: b\nb: 1\n"},
	{inYAML, "servers: {} # é\r\n", "servers: # é\r\n  belay:\r\n    command: b\r\n"},
	{inYAML, "servers: ~", "servers:\n  belay:\n    command: b\n"},
	{
		inYAML, "servers:\n    x:\n        a: 1\n\n# b\nb: 1\n",
		"servers:\n    x:\n        a: 1\n    belay:\n      command: b\n\n# b\nb: 1\n",
	},
	{inYAML, `{"é": 1, "servers": {"x": {}}}`, `{"é": 1, "servers": {belay: {command: b}, "x": {}}}`},
}

func parsed(t interface{ Fatalf(string, ...any) }, text string, s Slot) Document {
	d, err := Parse(text, s)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return d
}

func TestAnInsertionFollowsTheLayoutAndIsUndoneToTheByte(t *testing.T) {
	for _, c := range insertions {
		got, undo, err := parsed(t, c.before, c.slot).Insert(entryFor(c.slot, "b"))
		if got != c.after {
			t.Errorf("%q:\n got %q (%v)\nwant %q", c.before, got, err, c.after)
		} else if back, err := parsed(t, got, c.slot).Remove(undo); back.Text != c.before {
			t.Errorf("%q came back as %q (%v)", c.before, back.Text, err)
		}
	}
}

var removals = []edit{
	{inJSON, `{"servers": {"belay": {"a": 1}}}`, `{"servers": {}}`},
	{inJSON, `{"servers": {"belay": {}, "x": 1}}`, `{"servers": {"x": 1}}`},
	{inJSON, `{"servers": {"x": 1, "belay": {}}}`, `{"servers": {"x": 1}}`},
	{
		inJSON, "{\"servers\": {\n  \"x\": 1, // x\n  \"belay\": {\n  }\n  // y\n}}",
		"{\"servers\": {\n  \"x\": 1 // x\n  // y\n}}",
	},
	{inJSON5, "{mcp: {servers: {\n  belay: {},\n  x: 1,\n}}}", "{mcp: {servers: {\n  x: 1,\n}}}"},
	{
		inTOML, "a = 1\n\n[servers.\"belay\"] # b\nargs = [\n 'x',\n]\n\n# mine\n[t]\n\n[servers.belay.env]\nA = '1'",
		"a = 1\n\n# mine\n[t]\n",
	},
	{inTOML, "[servers]\nbelay.a = 1\nx = {}\nbelay.b = {}\n", "[servers]\nx = {}\n"},
	{inTOML, "servers = { x = {}, belay = { env = { A = '}' } } }\n", "servers = { x = {} }\n"},
	{
		inList, "[[servers]]\na = 1\nname = 'belay'\n[servers.env]\nA = '1'\n[[servers]]\nname = 'x'\n",
		"[[servers]]\nname = 'x'\n",
	},
	{inList, "servers = [\n  { name = 'x' },\n  { name = 'belay' },\n]\n", "servers = [\n  { name = 'x' },\n]\n"},
	{
		inYAML, "servers:\n  belay:\n    args:\n    - a\n\n    b: 1\n  # mine\n  x: {}\n",
		"servers:\n  # mine\n  x: {}\n",
	},
	{inYAML, "servers: {x: 1, belay: {env: {}}}\n", "servers: {x: 1}\n"},
}

func TestAnEntryThatSomethingElseWroteIsRemovedAlone(t *testing.T) {
	for _, c := range removals {
		if got, err := parsed(t, c.before, c.slot).Remove(Undo{Added: "servers"}); got.Text != c.after {
			t.Errorf("%q:\n got %q (%v)\nwant %q", c.before, got.Text, err, c.after)
		}
	}
}

var refusals = []edit{
	{inJSON, "{\n\"servers\": {\"x\": \n", "line 2: the file ends where a value should be"},
	{inJSON, "{\r\n\"a\": 1\r\n\"b\": 2}", `line 3: '"' is where a comma or } should be`},
	{inJSON, "{\n“a”: 1}", "line 2: "},
	{inJSON, "{\"a\":\u00a01}", `line 1: '\u00a0' is where`},
	{inJSON, "{\n\"a\": \"C:\\Users\"}", "line 2: invalid character 'U' in string escape code"},
	{inJSON, "{\"a\": \"x\n}", "line 1: unterminated string"},
	{inJSON, "{a: 1}", "a key in quotes"},
	{inJSON, "{\"a\": 'x'}", "double quotes"},
	{inJSON, "{\"a\": 0x1}", "a value"},
	{inJSON, "{} /* open", "line 1: "},
	{inJSON, "{}\n{}", "line 2: '{' is where the end of the file should be"},
	{inJSON, "[]", "where { should be"},
	{inJSON, "{\"servers\": {},\n\"servers\": {}}", `line 2: the key "servers" appears twice`},
	{inJSON, `{"servers": []}`, "servers does not hold keys and values"},
	{inJSON, `{"servers": {"belay": 1}}`, "servers.belay does not hold"},
	{inJSON, `{"a":` + strings.Repeat("[", 1<<20), "nested more than"},
	{inTOML, "a = 1\nb = \n", "line 2: "},
	{inTOML, "[servers.x]\n[servers.x]\n", "line 2: "},
	{inTOML, "[[servers]]\n", "servers does not hold"},
	{inList, "[servers]\n", "servers is not a list"},
	{inList, "servers = [{name = 'belay'}, {name = 'belay'}]", "two items named belay"},
	{inTOML, "a = 1\nb =\u00a01\n", "line 2: the character U+00A0"},
	{inJSON5, "\xe2 ", "line 1: "},
	{inYAML, "a:\n\tb: 1\n", "line 2: YAML is indented with spaces"},
	{inYAML, "```yaml\n", "line 1: found character"},
	{inYAML, "a:\n  b: 1\n  c: 1\n d: 2\n", "line 4: did not find expected key"},
	{inYAML, "a: 1\nb: caf\xe9 x\n", "line 2: invalid trailing UTF-8"},
	{inYAML, "a: 1\na: 2\n", "line 2: mapping key \"a\" already defined"},
	{inYAML, "a: 1\n---\nb: 2\n", "line 2: a second document"},
	{inYAML, "- a\n", "line 1: the file does not hold"},
	{inYAML, "servers: &s\n  x: {}\ncopy: *s\n", "without changing something else"},
	{inYAML, "base: &s\n  x: {}\nservers: *s\n", "without changing something else"},
}

func TestARefusalNamesTheLineAndCause(t *testing.T) {
	for _, c := range refusals {
		d, err := Parse(c.before, c.slot)
		if err == nil {
			_, _, err = d.Insert(entryFor(c.slot, "b"))
		}
		if err == nil || !strings.Contains(err.Error(), c.after) {
			t.Errorf("%.80q: got %v, want %s", c.before, err, c.after)
		}
	}
}
