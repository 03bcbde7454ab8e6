package names

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var displayed = map[string]string{
	"Main_zdwfib_info":                         "Main.$wfib",
	"ZCMain_main_info":                         ":Main.main",
	"base_GHCziBase_zpzp_info":                 "GHC.Base.++",
	"base_GHCziBase_zgzgze_slow":               "GHC.Base.>>=",
	"containerszm0zi6_DataziMap_foldlzq_entry": "Data.Map.foldl'",
	"ghczmprim_GHCziTypes_ZC_con_info":         "GHC.Types.:",
	"ghczmprim_GHCziTypes_ZMZN_con_info":       "GHC.Types.[]",
	"ghczmprim_GHCziTuple_Z0T_con_info":        "GHC.Tuple.()",
	"ghczmprim_GHCziTuple_Z3T_con_info":        "GHC.Tuple.(,,)",
	"ghczmprim_GHCziPrim_Z1H_info":             "GHC.Prim.(# #)",
	"ghczmprim_GHCziPrim_Z2H_info":             "GHC.Prim.(#,#)",
	"Main_zzipzuZZ_info":                       "Main.zip_Z",
	"Main_z3bbUz0e9U_info":                     "Main.λé",
	"Main_zazbzczhzlzmznzrzsztzvZLZR_info":     `Main.&|^#<-!\/*%()`,
	"Main_con_info":                            "Main.con",
	"pkg_Main_con_info":                        "Main.con",
	"Main_info_info":                           "Main.info",
	"_Main_go_s1Ab_info":                       "Main.go",
	"_pkg_DataziTree_go_r2x_info":              "Data.Tree.go",
	"stg_raisezh":                              "stg_raise#",
	"stg_ap_p_info":                            "stg_ap_p",
	"stg_BLACKHOLE_QUEUE_info":                 "stg_BLACKHOLE_QUEUE",
	"stg_ap_p_fast":                            "stg_ap_p_fast",
}

func TestDisplay(t *testing.T) {
	for symbol, want := range displayed {
		if got := Display(symbol); got != want {
			t.Errorf("Display(%q) = %q, want %q", symbol, got, want)
		}
	}
}

func TestOtherSymbolsStay(t *testing.T) {
	for _, symbol := range []string{"", "main", "_info", "r4Vn_info", "get_cpu_info", "Main_main_closure", "Main__info",
		"a_b_C_d_info", "Main_size_z_info", "Main_zy_info", "Main_z41_info", "Main_z0d800U_info", "Main_Z999999999T_info", "Main_a.b_info"} {
		if got := Display(symbol); got != symbol {
			t.Errorf("Display(%q) = %q", symbol, got)
		}
	}
}

// encode spells a name by the rules in GHC's commentary.
func encode(name string) string {
	const special, codes = `()[]:Zz&|^$=>#.<-!+'\/*_%`, "ZLZRZMZNZCZZzzzazbzczdzezgzhzizlzmznzpzqzrzsztzuzv"
	var encoded strings.Builder
	for i, r := range name {
		switch at := strings.IndexRune(special, r); {
		case at >= 0:
			encoded.WriteString(codes[2*at:][:2])
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9' && i > 0:
			encoded.WriteRune(r)
		default:
			hex := fmt.Sprintf("%x", r)
			if hex[0] > '9' {
				hex = "0" + hex
			}
			encoded.WriteString("z" + hex + "U")
		}
	}
	return encoded.String()
}

func TestParseUndoesEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Name{
			Module:  rapid.StringMatching(`[A-ZÉ][a-zZ_']{0,5}(\.[A-Z][a-z0-9]{0,5}){0,2}`).Draw(t, "module"),
			Binding: rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[!-~]{1,20}`)).Draw(t, "binding"),
		}
		symbol := encode(want.Module) + "_" + encode(want.Binding) + rapid.SampledFrom(codeKinds).Draw(t, "kind")
		if pkg := rapid.StringMatching(`([a-z]{4,8}-[0-9.]{1,5})?`).Draw(t, "package"); pkg != "" {
			symbol = encode(pkg) + "_" + symbol
		}
		if got, ok := Parse(symbol); !ok || got != want {
			t.Fatalf("Parse(%q) = %q, %v, want %q", symbol, got, ok, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	for symbol := range displayed {
		f.Add(symbol)
	}
	f.Fuzz(func(t *testing.T, symbol string) {
		name, ok := Parse(symbol)
		if !ok {
			return
		}
		if text := name.String(); !utf8.ValidString(text) || len(text) > maxTuple*len(symbol) {
			t.Fatalf("Parse(%q) = %q", symbol, text)
		}
		if again, ok := decode(encode(name.Binding)); !ok || again != name.Binding {
			t.Fatalf("%q comes back as %q", name.Binding, again)
		}
	})
}
