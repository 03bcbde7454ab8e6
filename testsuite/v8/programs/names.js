// The ways in which a function comes by its name. This λ makes the source two-byte.
'use strict';
const table = { nested: {} };
table.nested.inferred = function (next) { return next(); };
const arrow = (next) => table.nested.inferred(next);
class Box {
  constructor(next) { this.next = next; }
  größe() { return arrow(this.next); }
  #hidden() { return this.größe(); }
  get size() { return this.#hidden(); }
  set size(value) { this.last = value + this.size; }
  static 開く(next) { new Box(next).size = 1; }
}
function* generate(next) {
  yield 1;
  yield Box.開く(next);
}
// Past some count of captured variables, a scope keeps their names in a table.
const captured = Array.from({ length: 100 }, (_, i) => `v${i}`).join();
const crowded = (0, eval)(`(function crowded(next) {\r\n let ${captured};\r (() => [${captured}]);\u2028 return [...next];\n})
//# sourceURL=made.js`);
module.exports = function names(next) {
  (function () { crowded(generate(next)); })();
  return 0;
};
