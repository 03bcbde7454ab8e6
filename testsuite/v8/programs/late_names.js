// Names that are settled at run time, and parameters that do not stay in their slots.
const vm = require('vm');
let next;
function captured(kept, float, int) { float = 0.5; int = 2 ** 31 - 1; { const block = () => [block, kept, float, int]; return next(); } }
function listed(a, /* b, */ c = [1, ')'], { d }, e = 5, ...rest) { return captured('kept', 0, 0); }
function assigned(n, wide, huge) { n++; return listed(1, 2, { d: 3 }, undefined, 4); }
const key = 'comp' + 'uted';
const table = { [key]() { return assigned(1, -(2n ** 100n), 2n ** 200n); }, get [Symbol.species]() { return table[key](); } };
function renamed() { return table[Symbol.species]; }
Object.defineProperty(renamed, 'name', { value: 'given' });
function slow() { return renamed(); }
delete slow.length; // makes its properties a dictionary
Object.defineProperty(slow, 'name', { value: key + ' in a dictionary' });
class Fields { field = slow(); }
function define() { return class { static made = new Fields(); }; }
// The comment makes the text a file of its own, which the offset does not shift.
const evaluate = vm.runInThisContext('(function evaluate(f) {\n return f(); })\n//# sourceURL=own.js', { filename: 'outer.js', lineOffset: 7 });
module.exports = function lateNames(then) {
  next = then; [captured, listed, assigned].forEach((f) => %CompileBaseline(f));
  return evaluate(define);
};
