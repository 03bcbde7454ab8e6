// Ignition, Sparkplug and TurboFan, each calling from the middle of a function.
'use strict';
const heat = require('./heat.js');
function leaf(next, n) {
  n += 1;
  return next() + n;
}
function middle(next, n) {
  const sum = leaf(next, n + 1);
  return sum + 2;
}
function hot(next, n) {
  if (n < 0) return 0;
  const sum = middle(next, n + 1);
  return sum + 3;
}
function warm(next, n) {
  let sum = n + 70000; // an operand that needs a prefix
  for (let i = 0; i < 300; i++) sum += 300;
  sum += hot(next, n);
  return sum;
}
module.exports = function cold(next) {
  heat(hot, middle, leaf);
  %OptimizeFunctionOnNextCall(hot);
  %CompileBaseline(warm);
  warm(next, 7);
  return 0;
};
