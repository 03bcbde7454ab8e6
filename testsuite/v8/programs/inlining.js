// Calls of every shape that an optimiser inlines, and where it keeps their arguments.
'use strict';
const heat = require('./heat.js');
function kinds(next, int, double, text) {
  return next() + int + double + text.length;
}
function fewer(next, n, missing) {
  return kinds(next, n + 1, n + 0.5, 'abc') + n + (missing === undefined);
}
function more(next) {
  return fewer(next, arguments[1]) + 1;
}
const named = { ['com' + 'puted']: (next, n) => more(next, n, 'extra') + n };
class Box {
  constructor(next, n) {
    this.value = named.computed(next, n) + n;
  }
}
function outer(next, n) {
  return new Box(next, n).value;
}
module.exports = function inlining(next) {
  heat(outer, Box, named.computed, more, fewer, kinds);
  %OptimizeFunctionOnNextCall(outer);
  outer(next, 7);
  return 0;
};
