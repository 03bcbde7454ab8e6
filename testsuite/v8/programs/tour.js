// Usage: node --allow-natives-syntax tour.js SCENE...
// Builds one stack out of scenes, the innermost first. A scene is a file here that exports
// a function, which calls its argument from under the frames that SCENE.want lists.
'use strict';
const { writeSync } = require('fs');

// The call sites are what Error().stack is made from, less the types of receivers.
function describe(site) {
  const wasm = /wasm-function\[\d+\]:0x\w+/.exec(site);
  const file = site.getScriptNameOrSourceURL() ?? '';
  return `${site.getFunctionName() ?? ''}@${file}:${wasm ?? `${site.getLineNumber() ?? 0}:${site.getColumnNumber() ?? 0}`}\n`;
}
Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) => sites.filter((site) => !site.isAsync()).map(describe).join('');

// The first stop is before the trace, since making one fills tables that a crash would not.
function report() {
  writeSync(1, 'stop\n'); writeSync(1, new Error().stack);
  return 0;
}
// A bound function has no frame, and so puts nothing between two scenes.
process.argv.slice(2).reduce((next, scene) => require(`./${scene}.js`).bind(null, next), report)();
