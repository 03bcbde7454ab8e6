// Usage: node --allow-natives-syntax blocked.js TIER
// Prints its stack to standard error, and blocks in one large write under frames of that tier.
'use strict';
const { writeSync } = require('fs');
Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) =>
  sites.map((site) => `${site.getFunctionName() ?? ''}@${site.getScriptNameOrSourceURL()}:${site.getLineNumber()}:0\n`).join('');

function flood() {
  writeSync(2, new Error().stack); process.exitCode = writeSync(1, Buffer.alloc(4000000)) === 4000000 ? 0 : 1;
}
function middle(next) { return next() + 1; }
function outer(next) { return middle(next) + 1; }

if (process.argv[2] === 'turbofan') {
  %PrepareFunctionForOptimization(outer);
  %PrepareFunctionForOptimization(middle);
  for (const idle of [() => 1, () => 2, () => 3]) outer(idle);
  %OptimizeFunctionOnNextCall(outer);
}
outer(flood);
