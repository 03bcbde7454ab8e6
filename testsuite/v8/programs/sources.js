// Scripts that come from no file, and the ways in which V8 holds their text.
'use strict';
const vm = require('vm');
const text = (name) => `(function ${name}(next) { return 1 + next(); })`;
const padding = `/*${'-'.repeat(3000)}*/`;
const run = (source, filename, offsets) => new vm.Script(source, { filename, ...offsets }).runInThisContext();
const links = [
  run(text('shifted'), 'page.html', { lineOffset: 10, columnOffset: 20 }),
  run(`\r\n  ${text('below')}`, 'page.html', { lineOffset: 30, columnOffset: 20 }),
  run(`${text('renamed')}\n//# sourceURL=own.js`, 'page.html', { lineOffset: 50, columnOffset: 20 }),
  run(`${padding}\n'😀';${text('wide')}`, 'wide.js'),
  run(`cut${text('sliced')}off`.slice(3, -3), 'sliced.js'),
  run(Buffer.from(`/* café */${text('external')}\n${padding.repeat(400)}`, 'latin1').toString('latin1'), 'external.js'),
  (0, eval)(`${text('evaluated')}\n//# sourceURL=eval.js`),
  new Function('next', '  return 2 + next();\n//# sourceURL=function.js'),
];
module.exports = function sources(next) {
  return links.reduce((inner, link) => link.bind(null, inner), next)();
};
