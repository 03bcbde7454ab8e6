// An inlined call that leaves optimised code. Its callers become interpreted frames that have not yet run.
'use strict';
const heat = require('./heat.js');
let step = 1;
function inner(next) {
  const sum = step + 1;
  return next() + sum;
}
function middle(next) {
  return inner(next) + 1;
}
function outer(next) {
  return middle(next) + 1;
}
module.exports = function bailout(next) {
  step = 2;
  heat(outer, middle, inner);
  %OptimizeFunctionOnNextCall(outer);
  outer(() => 0);
  step = 0.5;
  outer(next);
  return 0;
};
