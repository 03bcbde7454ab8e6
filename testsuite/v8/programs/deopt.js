// Code that is thrown away while it is on the stack, which moves its return address.
'use strict';
const heat = require('./heat.js');
function inner(next) {
  return next() + 1;
}
function victim(next) {
  const sum = inner(next);
  return sum + 1;
}
module.exports = function deopt(next) {
  heat(victim, inner);
  %OptimizeFunctionOnNextCall(victim);
  victim(function invalidate() {
    %DeoptimizeFunction(victim);
    return next();
  });
  return 0;
};
