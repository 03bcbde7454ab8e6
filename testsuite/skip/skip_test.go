package skip

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// An outcome records how a test was ended.
type outcome string

func (o *outcome) Skip(...any)  { *o += "skip" }
func (o *outcome) Fatal(...any) { *o += "fail" }

func TestWhatIsRequired(t *testing.T) {
	for _, c := range []struct {
		require, ci     string
		missing, unable outcome
	}{
		{"", "", "skip", "skip"},
		{"tools", "", "fail", "skip"},
		{"1", "", "fail", "fail"},
		{"", "true", "fail", "fail"},
		{"tools", "true", "fail", "fail"},
	} {
		t.Setenv("JITBT_REQUIRE", c.require)
		t.Setenv("CI", c.ci)
		var present, missing, unable outcome
		Without(&present, "sh")
		Without(&missing, "sh", filepath.Join(t.TempDir(), "absent"))
		Unable(&unable, "no reason")
		if present != "" || missing != c.missing || unable != c.unable {
			t.Errorf("%+v: got %q, %q and %q", c, present, missing, unable)
		}
	}
}

// otherSkips lists what a Go test or a script has that may pass over a check without this package.
func otherSkips(t *testing.T, name string, text []byte) (found []string) {
	if filepath.Ext(name) == ".txtar" {
		// A line that starts with a condition runs only on some machines.
		return regexp.MustCompile(`(?m)^[ \t]*(\[|skip\b|stop\b).*`).FindAllString(string(txtar.Parse(text).Comment), -1)
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	isForTests := func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"testing"` }
	if !strings.HasSuffix(name, "_test.go") && !strings.Contains(name, "testsuite/") && !slices.ContainsFunc(file.Imports, isForTests) {
		return nil
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if slices.Contains([]string{"Skip", "Skipf", "SkipNow"}, node.Sel.Name) || types.ExprString(node) == "testing.Short" {
				found = append(found, types.ExprString(node))
			}
		case *ast.BasicLit:
			if node.Value == `"JITBT_REQUIRE"` || node.Value == `"CI"` {
				found = append(found, node.Value)
			}
		}
		return true
	})
	return found
}

func TestOtherSkipsAreFound(t *testing.T) {
	for name, text := range map[string]string{
		"a_test.go":      `package a; func f() { t.Skip(); s.T.Skipf(""); _ = b.SkipNow; skip.Unable(t) }`,
		"testsuite/b.go": `package b; func f() { if testing.Short() || os.Getenv("CI") == os.Getenv("JITBT_REQUIRE") { return } }`,
		"c.txtar":        "skip\nneed gcc\n[!amd64] exec true\n  stop 'enough'\nstopat main\n-- want --\nstop\n",
	} {
		if found := otherSkips(t, name, []byte(text)); len(found) != 3 {
			t.Errorf("%s: found %q, want three", name, found)
		}
	}
}

func TestNoOtherSkips(t *testing.T) {
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "testsuite/skip" || name != "." && strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case filepath.Ext(name) != ".go" && filepath.Ext(name) != ".txtar":
			return nil
		}
		text, err := fs.ReadFile(root, name)
		for _, found := range otherSkips(t, name, text) {
			t.Errorf("%s has %s: use package testsuite/skip, or do not select the test", name, found)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
