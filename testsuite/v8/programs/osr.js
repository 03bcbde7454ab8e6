// A loop that was entered in Ignition, and runs in code that its function does not point to.
'use strict';
function loop(callees) {
  let sum = 0;
  for (let i = 0; i < callees.length; i++) {
    if (i === 10) %OptimizeOsr();
    sum += callees[i]();
  }
  return sum;
}
module.exports = function osr(next) {
  %PrepareFunctionForOptimization(loop);
  const idlers = Array.from({ length: 10 }, () => [() => 1, () => 2]).flat();
  loop([...idlers, next]);
  return 0;
};
