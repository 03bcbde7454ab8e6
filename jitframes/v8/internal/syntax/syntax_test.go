package syntax

import (
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func units(text string) []uint16 { return utf16.Encode([]rune(text)) }

func TestScopesThatDeclareAName(t *testing.T) {
	for want, sources := range [][]string{
		{
			"f(x); HERE", "{ let x } HERE", "function f(x) {} HERE", "function f() { var x } HERE", "a.map(x => x, HERE)",
			"for (const x of a) f(x); HERE", "try {} catch (x) {} HERE", "(function x() {}); HERE", "a = class x {}; HERE",
			"let {x: a, b = x, [x]: c} = HERE", "function f(a = x, b = c ? d : x) { HERE }", "if (x) { HERE }", "let a = 1; b, x; HERE",
			"'let x'; `let x ${`}`}`; /let x[/]/; // let x\n /* let x */ HERE", "a.let\nx; HERE", "switch (x) { case x: HERE }",
			"a = b ? c : function x() {}; HERE", "class A extends f(x) { a = HERE }",
		},
		{
			"let a = f(1, 2), x; HERE", "HERE; { var x; } var x", "const [a, {b: [...x]}] = HERE", "let {a = 1, x = 2} = HERE", "let {'a': x} = HERE",
			"function f(a, ...x) { HERE }", "async x => HERE", "({x}) => a ? b : HERE", "for (let x;;) if (a) b; else HERE",
			"for await (const x of a) { HERE }", "for (var x in a); HERE", "try {} catch ({x}) { HERE }", "(function* x() { HERE })",
			"HERE\nasync function x() {}", "{ function x() {} } HERE", "class x {} HERE", "a = class x extends b { m() { HERE } }",
			"a = { with(x) { HERE } }", "class A { catch(x) { HERE } }", "class A { static { var x; HERE } }", "`${x => HERE}`",
			"switch (a) { case 1: let x; default: HERE }", "switch (a) { case b.c: { let x; HERE } }", "a: { let x; HERE }",
			"if (a) /[}'`]/.test(b); let x; HERE", "a = (b) / 2; let x; c = d++ / 3; HERE", "a = {} / 1; let x = 1 / HERE",
			"#!/bin/node '\nlet \\u0078; HERE", "let \\u{78}; HERE", "a = 1.\nlet x; HERE", "using x = a; HERE", "'😀\\\r\n'; let x; HERE",
			"a = {class: 1}; if (a) { let x; HERE }", "export default function x() { HERE }", "a1.\nvar; let x; HERE",
		},
		{
			"let x; { let x; HERE }", "var x; function f() { HERE; if (a) { var x } }", "x => x => HERE", "class x { m() { HERE } }",
			"var x; class A { catch(e) { var x; HERE } }", "for (let x;;) { let x; HERE }", "let x = function x() { HERE }",
		},
	} {
		for _, source := range sources {
			before, _, _ := strings.Cut(source, "HERE")
			table, err := Scan(units(source))
			if err != nil {
				t.Errorf("%s: %v", source, err)
			} else if got := table.Declaring("x", Span{len(units(before)), len(units(before)) + 1}); len(got) != want {
				t.Errorf("%s: x is declared in %v, want %d scopes", source, got, want)
			}
		}
	}
}

func TestBrokenScriptIsRefused(t *testing.T) {
	for _, source := range []string{"{", "(]", "}", "'a\n'", "`${a", "/a", strings.Repeat("(", 1<<20)} {
		if _, err := Scan(units(source)); err == nil {
			t.Errorf("%.20q is accepted", source)
		}
	}
}

func checkScan(t interface{ Fatalf(string, ...any) }, source string) {
	if table, err := Scan(units(source), "given"); err == nil && len(table.Declaring("given", Span{0, 1})) == 0 {
		t.Fatalf("the top of %q has lost a name", source)
	}
}

func TestAnyTokensAreScanned(t *testing.T) {
	piece := rapid.SampledFrom(strings.Fields("( ) () {} [] { } ` ${ ' / \\ . ... , ; : => * x let var class function async for catch case extends"))
	rapid.Check(t, func(t *rapid.T) { checkScan(t, strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), " ")) })
}

func FuzzScan(f *testing.F) {
	f.Add("class a extends b { m({c}, ...d) { for (let e of `${f => /}/}`) var g } }")
	f.Fuzz(func(t *testing.T, source string) { checkScan(t, source) })
}
