// After wasm_modules.js: makes each trap twice, and prints the engine's stack of it
// in between.
var say = typeof putstr == "function" ? putstr : dump;
var app = instantiate((n) => n);
function trap(name, argument) {
  for (var again of [false, true]) {
    try {
      app[name](argument);
    } catch (error) {
      if (!again) say(error.stack);
    }
  }
}
trap("unreachable", 1);
trap("load", 1 << 20);
trap("mistyped", 0);

// The engine serves an interrupt by a trap at the head of a loop.
if (typeof interruptIf == "function") {
  setInterruptCallback(function interrupted() {
    say(new Error().stack);
    return true;
  });
  assemble("", [["spin", op.arg, op.call(0), op.loopOnce]], interruptIf).spin(1);
}
