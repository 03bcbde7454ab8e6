// Maglev, with a call before the one that matters, whose record the later one may share.
'use strict';
const heat = require('./heat.js');
const others = [() => 1, () => 2];
function tiny(next) {
  return next();
}
function midTier(next, n) {
  const before = others[n & 1]();
  const sum = tiny(next, n += 10);
  return before + sum;
}
module.exports = function maglev(next) {
  heat(midTier, tiny);
  %OptimizeMaglevOnNextCall(midTier);
  midTier(next, 4);
  return 0;
};
