// After wasm_modules.js, and with WARM set: prints its stack under each way between
// JavaScript and WebAssembly, having taken that way WARM times.
var say = typeof putstr == "function" ? putstr : dump;
function report(last) {
  say(last ? new Error().stack : "");
  return 0;
}
function repeat(way) {
  for (var i = WARM; i >= 0; i--) way(i ? 0 : 1);
}
var reporter = { valueOf: () => report(1) };

var plain = instantiate(report);
repeat(function imports(last) { return plain.run(last) + 1; });

var converting = instantiate((last) => (last ? reporter : 0));
repeat(function result(last) { return converting.run(last) + 1; });

repeat(function argument(last) { return plain.check(last ? reporter : 0) + 1; });

var nesting = instantiate(function back(last, missing) { return plain.run(last); });
repeat(function nested(last) { return nesting.run(last) + 1; });

function Asm(global, foreign) {
  "use asm";
  var out = foreign.out;
  function inner(last) { last = last | 0; return out(last | 0) | 0; }
  function outer(last) { last = last | 0; return inner(last) | 0; }
  return outer;
}
var asm = Asm(this, { out: report });
repeat(function asmJS(last) { return asm(last) + 1; });
