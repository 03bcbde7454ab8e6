// Builtins that call back, and three ways through C++ into script again.
'use strict';
const vm = require('vm');
class Widget {
  constructor(next) {
    [1].map(function mapped() { return next(); });
  }
}
function viaJson(next) {
  JSON.parse('1', function reviver() {
    const proxy = new Proxy({}, { get: function trap() { return new Widget(next); } });
    return proxy.anything;
  });
}
module.exports = function reentry(next) {
  globalThis.enter = () => String({ toString() { viaJson(next); return ''; } });
  new vm.Script('\nenter()', { filename: 'inner.js', lineOffset: 40 }).runInThisContext();
  return 0;
};
