// After wasm_modules.js, and with WARM set: tail calls, within an instance and between two.
var say = typeof putstr == "function" ? putstr : dump;
function report(last) {
  say(last ? new Error().stack : "");
  return 0;
}
var library = assemble("library", [["first", op.arg, op.tailCall(2)], ["second", op.arg, op.call(0)]], report);
var app = assemble("app", [["run", op.arg, op.call(2)], ["jump", op.arg, op.tailCall(0)]], library.first);
for (var i = WARM; i >= 0; i--) app.run(i ? 0 : 1);
