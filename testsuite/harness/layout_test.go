package harness

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A script runs if it lies in NAME/testdata/TOPIC and a test in NAME passes TOPIC to a function.
func TestEveryScriptIsReached(t *testing.T) {
	topics, scripts := map[string][]string{}, 0
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".txtar" {
			return err
		}
		scripts++
		parts := strings.Split(path, "/")
		if len(parts) != 5 || parts[2] != "testdata" {
			t.Errorf("%s is not in NAME/testdata/TOPIC", path)
			return nil
		}
		folder, topic := parts[1], parts[3]
		if topics[folder] == nil {
			topics[folder] = argumentsInTests(t, filepath.Join("..", folder))
		}
		if !slices.Contains(topics[folder], topic) {
			t.Errorf("no test runs %s", path)
		}
		return nil
	})
	if err != nil || scripts == 0 {
		t.Fatalf("found %d scripts: %v", scripts, err)
	}
}

// argumentsInTests lists the strings that a folder's Test functions pass in calls, other than the names of subtests.
func argumentsInTests(t *testing.T, folder string) (found []string) {
	files, _ := filepath.Glob(filepath.Join(folder, "*_test.go"))
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				return strings.HasPrefix(node.Name.Name, "Test")
			case *ast.CallExpr:
				if types.ExprString(node.Fun) == "t.Run" {
					break
				}
				for _, arg := range node.Args {
					if text, err := strconv.Unquote(types.ExprString(arg)); err == nil {
						found = append(found, text)
					}
				}
			}
			return true
		})
	}
	return found
}
