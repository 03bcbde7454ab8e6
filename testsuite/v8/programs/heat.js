// Warms a function with several callees, so that the real one is neither inlined nor a surprise.
'use strict';
const idlers = [() => 1, () => 2, () => 3];
module.exports = function heat(hot, ...inlined) {
  for (const f of [hot, ...inlined]) %PrepareFunctionForOptimization(f);
  for (let i = 0; i < 12; i++) hot(idlers[i % 3], i);
};
