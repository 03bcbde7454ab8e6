// WebAssembly and its stubs. It runs after wasm_modules.js.
function twice(n) { return 2 * n; }
var leaf = instantiate(twice);
var converting = instantiate((n) => (n % 4 ? n : { valueOf: () => n }));
var nesting = instantiate(function back(n, missing) { return leaf.run(n); });
function direct(n) { return leaf.load(n & 255) + leaf.run(n); }
function round(n) {
  var sum = 0;
  for (var i = 0; i < 12; i++) sum += direct(i) + converting.run(i) + nesting.run(String(i));
  return sum + leaf.grow(0);
}
