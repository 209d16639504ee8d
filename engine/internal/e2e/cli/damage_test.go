package cli

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belay/engine/internal/e2e/rig"
)

// filesBelow returns the paths of the files in a folder, from there.
func filesBelow(folder string) (names []string) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestDamageIsNamedAndWhatIsLeftIsKept(t *testing.T) {
	rig.NotQuick(t, "it starts many engines")
	rewrite := func(change func([]byte) []byte) func(string) error {
		return func(path string) error {
			data, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return os.WriteFile(path, change(data), 0o600)
		}
	}
	halve := rewrite(func(data []byte) []byte { return data[:len(data)/2] })
	empty := rewrite(func([]byte) []byte { return nil })
	const database = "data/belay.db"
	for name, c := range map[string]struct {
		file       string
		damage     func(path string) error
		notice     string
		registered bool // the agent's token still works
	}{
		"cut database":     {database, halve, "database is cut short", true},
		"emptied database": {database, empty, "database is empty", false},
		"missing database": {database, os.Remove, "database is missing", false},
		"overwritten database": {
			database, rewrite(bytes.ToUpper), "database is overwritten", false,
		},
		"bad header": {database, rewrite(func(data []byte) []byte {
			clear(data[:4096])
			return data
		}), "database is overwritten", true},
		"bad page": {database, rewrite(func(data []byte) []byte {
			clear(data[3*4096 : 4*4096])
			return data
		}), "damaged", true},
		"bad record": {database, rewrite(func(data []byte) []byte {
			return bytes.ReplaceAll(data, []byte(`"projects":[`), []byte(`"projects":]`))
		}), "damaged record", true},
		"cut rules":   {"rules.json", halve, "rules file was damaged", true},
		"cut key":     {"keys/integrity.key", halve, "is damaged, and made a new one", true},
		"emptied key": {"keys/discovery.key", empty, "belay clients repair", false},
		"no keys":     {"keys", os.RemoveAll, "is missing, and made a new one", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig.New(t)
			r.File("notes.txt", strings.Repeat("the only copy\n", 1000))
			r.Mode("auto")
			r.Rule("block.add", rig.Args{"class": "read", "pattern": "private/**"})
			registration := r.Register("develop")
			r.Pair(r.Launch(registration)).Call("files_write", rig.Args{"path": "notes.txt", "text": "new"}).OK()
			r.Stop()
			copies := filesBelow(r.Home)
			rig.Must(t, c.damage(filepath.Join(r.Home, c.file)))

			start(r, "doctor")(1, c.notice)
			r.Start()
			if notices := strings.Join(r.State().Notices, "\n"); !strings.Contains(notices, c.notice) {
				t.Errorf("the notices are %q", notices)
			}
			start(r, "rules")(0, "private/**")
			if a := r.Launch(registration); c.registered {
				r.Pair(a).Call("files_read", rig.Args{"path": "notes.txt"}).OK()
			} else {
				a.Call("files_read", rig.Args{"path": "notes.txt"}).Refused("REGISTRATION_INVALID")
			}
			if c.file != database {
				return
			}
			kept := 0
			for _, name := range copies {
				if strings.HasPrefix(name, "undo/") || strings.HasPrefix(name, "checkpoints/") {
					kept++
					if found, _ := filepath.Glob(filepath.Join(r.Home, "damaged-*", name)); len(found) != 1 {
						t.Errorf("%s is kept %d times", name, len(found))
					}
				}
			}
			if kept == 0 {
				t.Errorf("there is no undo copy among %q", copies)
			}
		})
	}
}

func TestRepairGivesAgentsNewTokensAfterTheirKeyIsLost(t *testing.T) {
	r := rig.Prepare(t)
	start(r, "clients", "add", "gemini")(0)
	config := filepath.Join(r.User, ".gemini", "settings.json")
	before, err := os.ReadFile(config)
	rig.Must(t, err)
	rig.Must(t, os.Remove(filepath.Join(r.Home, "keys", "discovery.key")))
	start(r, "clients", "repair")(0)
	if after, _ := os.ReadFile(config); bytes.Equal(before, after) || !bytes.Contains(after, []byte("--discovery")) {
		t.Errorf("the config is now %s", after)
	}
}

func TestLostBlocksAreNotCalledKept(t *testing.T) {
	r := rig.New(t)
	r.Rule("block.add", rig.Args{"class": "read", "pattern": "private/**"})
	r.Stop()
	for _, name := range []string{"rules.json", "rules.last-good.json"} {
		rig.Must(t, os.Truncate(filepath.Join(r.Home, name), 50))
	}
	start(r, "doctor")(1, "may be lost", "rules.last-good.json.bad-", "rules.json.bad-")
}

func TestDoctorGivesTheWayOnFromAHomeThatCannotBeOpened(t *testing.T) {
	r := rig.Prepare(t)
	rig.Must(t, os.MkdirAll(filepath.Join(r.Home, "data", "belay.db"), 0o700))
	start(r, "doctor", "--json")(1, `"checks"`, "belay.db", "move it aside")
	start(r, "serve", "--host", "stdio")(1, "belay.db", "move it aside")
}
