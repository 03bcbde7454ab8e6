// One chain of calls that holds every kind of value, in every place where a
// formal can live. Only the last round prints, and without a branch. The flags,
// and the rounds that drive is asked for, choose the tier.
var length = 0;
function leaf() {
  putstr(new Error().stack.substring(0, length));
  return 1;
}
function numbers(int, double, zero, nan, big, wide, huge) { return leaf() + 1; }
function simple(yes, no, nothing, missing, symbol, known) { return numbers(-7, 1.5, -0, NaN, negative, wide, huge) + 1; }
function strings(empty, quoted, latin, twoByte, rope, long, deep) {
  return simple(true, false, null, undefined, symbol, Symbol.iterator) + 1;
}
function objects(plain, array, instance, named, native, bound, map) {
  return strings("", 'a") at b\n', "café", "日本", rope, long, deep) + 1;
}
function fewer(a, b, c) { return objects(plain, array, point, leaf, Math.max, bound, map) + 1; }
function more(a) { return fewer(a) + 1; }
function reassigned(a, b) { a = "new"; return more(1, 2, "three") + 1; }
function closedOver(a, b, c) {
  escaped = () => { c = "closure"; return b; };
  escaped();
  for (let i = 0; i < 1; i++) {
    escaped = () => i;
    reassigned("old", 2);
  }
  return 1;
}
function unallocated(a) {
  var set = () => { a = "set"; };
  set();
  return closedOver(1, 2, 3) + a.length;
}
function mapped(a, b) { escaped = arguments; escaped[0] = "mapped"; return unallocated(0) + 1; }
function unmapped(a) { "use strict"; escaped = arguments; escaped[0] = "apart"; return mapped(1, 2, 3) + a; }
function defaults(a, b = a + 1, ...rest) { return unmapped(1) + a + b + rest.length; }
function many(a) { return defaults(4, undefined, 5, 6) + 1; }
class Point {
  constructor(x) { this.x = x && many(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17) + x; }
}
class Early extends Point {
  constructor(x) { super(x); this.y = x; }
}
class Late extends Point {
  constructor(x) { super(0); this.z = new Early(x + 1).x + x; }
}
var holder = {
  arrow: x => new Late(x).z + 1,
  *generator(a, b) { yield; a++; yield this.arrow(8) + a + b; },
};
var escaped, plain = {}, array = [1], point = new Point(0), bound = leaf.bind(null), map = new Map();
var symbol = Symbol("tag"), negative = -12n, wide = 2n ** 64n, huge = 2n ** 200n, long = "0123456789".repeat(1000);
var rope = long.slice(0, 30) + "日本".repeat(3) + long.slice(0, 5), deep = long;
for (var i = 0; i < 2000; i++) deep += i;
function drive(rounds) {
  with ({}) {} // keeps drive out of Ion
  for (var i = 0; i <= rounds; i++) {
    length = i === rounds ? 10000 : 0;
    var generator = holder.generator(1, "b");
    generator.next();
    generator.next();
  }
}
