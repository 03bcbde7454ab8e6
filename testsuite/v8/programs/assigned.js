// Formals that are assigned before the call. None may show the value that it no longer has.
'use strict';
const heat = require('./heat.js');
function hot(next, n, kept) {
  n = n * 2 + 1;
  return next() + 1;
}
function defaulted(next, n, kept = 1) {
  n += 100;
  return hot(next, 20, kept) + n;
}
function plain(next, n) {
  [n] = [n + 1];
  return defaulted(next, n, 5) + 1;
}
module.exports = function assigned(next) {
  heat(hot);
  %OptimizeFunctionOnNextCall(hot);
  return plain(next, 2);
};
