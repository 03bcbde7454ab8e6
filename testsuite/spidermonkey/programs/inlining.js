// Each kind of call that Ion inlines, under work that it optimises away. Every
// outer function prints once, when it has run in Ion for a while; the last does so
// after a shrinking collection has invalidated its code.
var { gc, minorgc } = this.Cu ? Cu.getJSTestingFunctions() : this;
var length = 0, hot = false, waiting = false, scale = { by: 1 };
function show() {
  with ({}) {} // keeps show out of Ion
  if (length && inner === invalidated) gc(undefined, "shrinking");
  if (length) minorgc(), putstr(new Error().stack);
  return 1;
}
function leaf(a, b) { return show() + 1; }

function viaCall(x) { return leaf.call(x, "call", 2, 3) + 1; }
function viaApply(x) { return leaf.apply(null, arguments) + 1; }
class Base { constructor(x) { this.x = leaf(x, 0.5) + x; } }
function viaNew(x) { return new Base(x).x; }
var accessors = { get it() { return leaf("get"); }, set it(x) { leaf(x, "set"); } };
function viaGetter() { return accessors.it + 1; }
function viaSetter(x) { accessors.it = x; return 1; }
function viaClosure(x) { var inner = y => leaf(x, y); return inner(7) + 1; }
function recovered(x) {
  var sum = x * 3 + 1, pair = { x, sum }, list = [x, sum], size = Math.max(x, sum) + Math.hypot(x, 2, 3), same = x === 5;
  leaf(x, [x]);
  waiting = inIon() !== true;
  return length < 0 ? [pair.sum, list[1], size, same] : 1;
}
function invalidated(x) { return leaf(x, scale.by) * scale.by; }

for (var inner of [viaCall, viaApply, viaNew, viaGetter, viaSetter, viaClosure, recovered, invalidated]) {
  var outer = eval(`(function outer(x) { ${inner.name}(x); hot = inIon(); })\n//# sourceURL=outer.js`);
  warm(outer);
}
function warm(outer) {
  with ({}) {}
  for (var streak = 0; streak < 100; streak = hot === true && !waiting ? streak + 1 : 0) outer(5);
  length = 1;
  outer(5);
  length = 0;
}
