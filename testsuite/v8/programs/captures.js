// Captured variables of every kind. variables.js runs a copy of this file in each tier.
'use strict';
let shared = 'file', blocked = 'outer', formal = 'outer', between = 'outer';
const keep = (closure) => { globalThis.kept = closure; };
keep(() => [shared, blocked, formal, between]);
function make(seed) {
  let count = seed;
  const between = 'on a stack that is gone';
  keep(between);
  function inner(next, formal) {
    let own = formal + 0.5;
    keep(() => own);
    own += 1;
    count++;
    return next() + 1;
  }
  return [inner, function outer(next, n) {
    keep(() => [n, late, outer]);
    n += 10;
    for (let i = 5; i < 6; i++) {
      const item = { i };
      keep(() => [i, item]);
      const blocked = inner(next, n);
      n += blocked;
    }
    const late = 1;
    count = seed;
    return late;
  }];
}
module.exports = make(100);
