// Builtins that TurboFan inlines have no frame, and a function of node's that it calls directly.
'use strict';
const heat = require('./heat.js');
const script = new (require('vm').Script)('pending()', { filename: 'pending.js' });
const { runInContext } = Object.getPrototypeOf(Object.getPrototypeOf(script));
function each(next) {
  globalThis.pending = next;
  return runInContext.call(script, null, -1, true, false, false);
}
function outer(next) {
  return [next].map(each).length;
}
module.exports = function builtins(next) {
  heat(outer, each);
  %OptimizeFunctionOnNextCall(outer);
  outer(next);
  return 0;
};
