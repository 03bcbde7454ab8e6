package released

import (
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/doc"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateAPI = flag.Bool("update-api", false, "have TestPublicAPI rewrite its list")

func publicAPI(t *testing.T) string {
	return goAPI(t, "../../backtrace") + goAPI(t, "../../dwarfcfi") + cAPI(t, "../../capi/jitbt.h")
}

// The API may gain lines, but must keep each of the release's, in order.
func TestReleasedAPIIsKept(t *testing.T) {
	released, err := os.ReadFile("testdata/api-0.1.0.txt")
	if err != nil {
		t.Fatal(err)
	}
	rest := slices.Collect(strings.Lines(publicAPI(t)))
	for line := range strings.Lines(string(released)) {
		i := slices.Index(rest, line)
		if i < 0 {
			t.Fatalf("the API has lost or moved %q", line)
		}
		rest = rest[i+1:]
	}
}

// The list makes each change to the API a deliberate one.
func TestPublicAPI(t *testing.T) {
	const list = "testdata/api.txt"
	got := publicAPI(t)
	if *updateAPI {
		if err := os.WriteFile(list, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(got, "\n")); diff != "" {
		t.Errorf("the public API has changed; if that is meant, pass -update-api (-listed +now):\n%s", diff)
	}
}

// goAPI lists a package's exported declarations, without their comments.
func goAPI(t *testing.T, dir string) string {
	sources, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range sources.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(dir, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	pkg, err := doc.NewFromFiles(positions, files, dir)
	if err != nil {
		t.Fatal(err)
	}
	text := fmt.Sprintf("# %s\n", pkg.Name)
	show := func(declaration ast.Decl) {
		var source strings.Builder
		printer.Fprint(&source, positions, declaration)
		text += plainLines(source.String())
	}
	showAll := func(values []*doc.Value, funcs []*doc.Func) {
		for _, value := range values {
			show(value.Decl)
		}
		for _, function := range funcs {
			show(function.Decl)
		}
	}
	showAll(slices.Concat(pkg.Consts, pkg.Vars), pkg.Funcs)
	for _, named := range pkg.Types {
		show(named.Decl)
		showAll(slices.Concat(named.Consts, named.Vars), slices.Concat(named.Funcs, named.Methods))
	}
	return text
}

func cAPI(t *testing.T, header string) string {
	source, err := os.ReadFile(header)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("# %s\n%s", filepath.Base(header), plainLines(string(source)))
}

var comment = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`)

// plainLines drops comments and layout.
func plainLines(source string) (text string) {
	for line := range strings.Lines(comment.ReplaceAllString(source, "")) {
		if words := strings.Fields(line); len(words) > 0 {
			text += strings.Join(words, " ") + "\n"
		}
	}
	return text
}
