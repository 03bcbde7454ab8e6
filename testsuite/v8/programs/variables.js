// Usage: node --allow-natives-syntax --no-compilation-cache variables.js [inspect] TIER,...
// Stacks a copy of captures.js for each tier. With inspect, it prints what V8's debugger sees there.
'use strict';
const { writeSync } = require('fs');
const heat = require('./heat.js');
const tiers = process.argv.at(-1).split(',');

function inspect() {
  const session = new (require('inspector').Session)();
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (_, result) => answer = result);
    return answer;
  };
  const text = (v) => v.type === 'function' || v.type === 'object' ? v.type : JSON.stringify(v.value) ?? 'undefined';
  session.connect();
  session.on('Debugger.paused', ({ params }) => {
    const frames = params.callFrames.filter((frame) => ['inner', 'outer'].includes(frame.functionName));
    console.log(JSON.stringify(frames.map((frame) => Object.fromEntries(frame.scopeChain.slice(0, -1).reverse()
      .flatMap((scope) => ask('Runtime.getProperties', { objectId: scope.object.objectId }).result)
      .map(({ name, value }) => [name, value ? text(value) : 'undefined'])))));
  });
  ask('Debugger.enable');
  debugger;
  return 0;
}
const stop = process.argv.includes('inspect') ? inspect : () => writeSync(1, 'stop\n');
tiers.reduce((next, tier) => {
  delete require.cache[require.resolve('./captures.js')];
  const [inner, outer] = require('./captures.js');
  if (tier !== 'ignition') heat(outer, inner);
  if (tier === 'sparkplug') { %CompileBaseline(inner); %CompileBaseline(outer); }
  if (tier === 'maglev') %OptimizeMaglevOnNextCall(outer);
  if (tier === 'turbofan') %OptimizeFunctionOnNextCall(outer);
  return function link() { return outer(next, 1); };
}, function link() { return stop(); })();
