// WebAssembly, by a direct, an indirect and a cross-instance call, with and without names.
'use strict';
const { readFileSync } = require('fs');
const { runInThisContext } = require('vm');
runInThisContext(readFileSync(`${__dirname}/../../sampler/workloads/wasm_modules.js`, 'utf8'));
module.exports = function wasm(next) {
  return instantiate(function imported() { return next(); }).run(0);
};
