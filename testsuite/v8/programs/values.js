// Every kind of value as an argument.
'use strict';
class Point {}
let next;
function numbers(int, double, zero, nan, big) { return next(); }
function simple(yes, no, nothing, missing, symbol) { return numbers(-7, 1.5, -0, NaN, -12n); }
function strings(empty, quoted, latin, twoByte, rope, slice, long) { return simple(true, false, null, undefined, Symbol('tag')); }
function objects(plain, array, instance, named, map) {
  const long = '0123456789'.repeat(100);
  return strings('', 'a") at b\n', 'café', '日本', long.slice(0, 14) + '日本', long.slice(3, 23), long);
}
function fewer(a, b) { return objects({}, [1], new Point(), numbers, new Map()); }
function more(a) { return fewer(a); }
module.exports = function values(then) {
  next = then;
  return more(1, 2, 'three');
};
