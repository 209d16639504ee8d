package approval

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyThisPackageRaisesRequests(t *testing.T) {
	const engine = "../../.."
	var raisers []string
	err := filepath.WalkDir(engine, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if selector, ok := node.(*ast.SelectorExpr); ok && selector.Sel.Name == "Raise" {
				raisers = append(raisers, filepath.Dir(path))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	want := []string{engine + "/internal/control/approval"}
	if got := slices.Compact(raisers); !slices.Equal(got, want) {
		t.Errorf("requests are raised in %v; use Approver.Ask or Approver.Post", got)
	}
}
