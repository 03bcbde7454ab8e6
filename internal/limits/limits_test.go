package limits

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// cfiRows names the rows for the limits of dwarfcfi, which keeps its own.
var cfiRows = map[string]string{
	"maxStackDepth": "Stack of a CFI expression", "maxSteps": "Steps of a CFI expression",
	"maxRules": "Rules in a CFI row", "maxRemembered": "Remembered CFI rows",
}

// addConstants adds the value of each constant in a file for which row gives a name.
func addConstants(t *testing.T, values map[string]int64, path string, row func(*ast.ValueSpec) string) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && row(spec) != "" {
			result, err := types.Eval(files, nil, token.NoPos, types.ExprString(spec.Values[0]))
			if err != nil {
				t.Fatal(err)
			}
			values[row(spec)], _ = constant.Int64Val(result.Value)
		}
	}
}

func TestThePageAgrees(t *testing.T) {
	inCode := map[string]int64{}
	addConstants(t, inCode, "limits.go", func(spec *ast.ValueSpec) string {
		if spec.Comment == nil {
			return spec.Names[0].Name
		}
		return strings.TrimSpace(spec.Comment.Text())
	})
	paths, _ := filepath.Glob("../../dwarfcfi/*.go")
	for _, path := range paths {
		addConstants(t, inCode, path, func(spec *ast.ValueSpec) string { return cfiRows[spec.Names[0].Name] })
	}
	page, err := os.ReadFile("../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	onPage, shifts := map[string]int64{}, map[string]int{"KiB": 10, "MiB": 20, "GiB": 30, "TiB": 40}
	for _, row := range regexp.MustCompile(`(?m)^\| (.*?) \| ([\d,]+) ?(\w*) \|`).FindAllStringSubmatch(string(page), -1) {
		number, _ := strconv.ParseInt(strings.ReplaceAll(row[2], ",", ""), 10, 64)
		onPage[row[1]] = number << shifts[row[3]]
	}
	if diff := cmp.Diff(inCode, onPage); diff != "" {
		t.Errorf("-code +page:\n%s", diff)
	}
}

func TestGroupCap(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  int
	}{
		"a parent's": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/memory.max": "4096\n",
		}, 4096},
		"a container's, first version": {map[string]string{
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "8192\n",
		}, 8192},
		"none, first version": {map[string]string{
			"proc/self/cgroup": "4:memory:/\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, math.MaxInt},
		"no groups": {nil, math.MaxInt},
	} {
		root := fstest.MapFS{}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := groupCap(root); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestAppendStopsAtTheLimit(t *testing.T) {
	budget := Budget{Limit: 1 << 20}
	var items []int64
	for i := range int64(1 << 18) {
		items = Append(&budget, items, i)
	}
	if n := len(items); n < 1<<16 || n > 1<<17 || items[n-1] != int64(n-1) || budget.Err() == nil || budget.Spend(0) {
		t.Errorf("kept %d items, with the error %v", n, budget.Err())
	}
}
