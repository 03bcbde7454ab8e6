// Every kind of object. The file "wanted" gets each path, and how its value must look.
'use strict';
const wanted = [];
const all = {};
function show(name, value, text, paths = {}) {
  all[name] = value;
  if (text) wanted.push(`holder: all.${name}\t${text}`);
  for (const [path, part] of Object.entries(paths)) wanted.push(`holder: all.${name}${path}\t${part}`);
}
const range = (n, each) => Array.from({ length: n }, (_, i) => each(i));
const reflected = (object) => `Object {${Reflect.ownKeys(object).map((key) => `${key} = ${object[key]}`).join(', ')}}`;
const changed = (object, change) => (change(object), object);

class Shape { get area() { throw new Error('run'); } #brand() {} }
Shape.prototype.sides = 4;
class Point extends Shape { static count = 2; #id = 9; x = 1.5; [Symbol('tag')] = null; [Symbol('#public')] = 1; }
show('point', new Point(), 'Point {#id = 9, x = 1.5, [Symbol(tag)] = null, [Symbol(#public)] = 1}',
  { '.#id': 9, '.sides': 4, '.area': '<getter>', '.constructor.count': 2 });
show('wellKnown', { get a() { throw new Error('run'); }, [Symbol.iterator]: 1 }, 'Object {a = <getter>, [Symbol(Symbol.iterator)] = 1}');
const grown = changed({}, (o) => { o.a = 1; o.b = 2.5; o.c = 3; o.d = 4; o.e = 5.5; o.f = 6; o.e += 1; o[2] = 7; });
show('grown', grown, reflected(grown));
const table = changed(Object.create(null), (o) => { range(60, (i) => o[`k${i * 37 % 60}`] = i); delete o.k5; o[1e6] = 1; o[3e9] = 2; o[4] = 3; });
show('table', table, reflected(table));
show('cycle', changed({}, (o) => o.self = o), 'Object {self = <circular Object>}');
show('proxy', new Proxy({ a: 1 }, {}), '[object Proxy]');
show('intercepted', process.env, '', { '': '~\\{<unavailable>\\.\\.\\.\\}$' });
show('global', changed(globalThis, (o) => o.answer = 42), '', { '.answer': 42 });
show('named', changed(function named() {}, (f) => f.calls = 3), '[function named]', { '.calls': 3 });

show('smis', changed([1, 2, 3], (a) => { a.push(4); a.extra = true; }), 'Array(4) {1, 2, 3, 4, extra = true}', { '.length': 4, '[3]': 4 });
show('doubles', [1.5, , NaN, -0], 'Array(4) {1.5, <empty>, NaN, -0}');
show('undefinedDouble', changed([1.5, 2.5], (a) => a[1] = undefined), 'Array(2) {1.5, undefined}');
show('mixed', ['a', , undefined, [2n]], 'Array(4) {"a", <empty>, undefined, Array(1) {2n}}');
show('none', changed([1.5], (a) => a.length = 0), 'Array(0) {}');
show('frozen', Object.freeze([1, 'b']), 'Array(2) {1, "b"}');
show('defined', Object.defineProperty([1, 2], 1, { get() {} }), 'Array(2) {1, <getter>}');
show('sparse', changed([], (a) => { a[4e9] = 'z'; a[7] = 'a'; }), 'Array(4000000001) {[7] = "a", [4000000000] = "z"}',
  { '[7]': '"a"', '[8]': '<empty>', '.length': 4000000001 });
show('sloppy', new Function('a', 'b', 'a = 5; return arguments')(1, 2, 3), '', { '': '~^Arguments\\(3\\) \\{5, 2, 3, length = 3,' });
show('million', range(1e6, (i) => i), `Array(1000000) {${range(200, (i) => i).join(', ')}...}`, { '[999999]': 999999 });

show('map', changed(new Map([['a', 1], ['gone', 2], [3, { b: 4 }], [undefined, 5], [6, 7]]), (m) => m.delete('gone')),
  'Map(4) {["a"] = 1, [3] = Object {b = 4}, [undefined] = 5, [6] = 7}', { '["a"]': 1, '[3].b': 4, '.size': 4 });
show('set', changed(new Set('abcde'), (s) => s.delete('b')), 'Set(4) {"a", "c", "d", "e"}');
show('sized', new (class Sized extends Set { get size() { return 9; } })(), 'Sized(0) {}', { '.size': '<getter>' });
show('weak', changed(new WeakMap([[all.cycle, 1], [all.named, 2]]), (m) => m.delete(all.cycle)), 'WeakMap(1) {[[function named]] = 2}');
show('weakSet', new WeakSet([all.named]), 'WeakSet(1) {[function named]}');
show('bigMap', new Map(range(1e5, (i) => [`k${i}`, i])), '', { '["k99999"]': 99999 });

for (const name of Object.getOwnPropertyNames(globalThis).filter((name) => /^(Big|Int|Uint|Float)\w+Array$/.test(name))) {
  const big = name.startsWith('Big'), array = globalThis[name].from(big ? [1n, -2n] : [1, -2.5, 300]);
  show(name, array, `${name}(${array.length}) {${[...array].map((n) => big ? `${n}n` : n).join(', ')}}`, { '.length': array.length });
}
show('buffer', Buffer.from('-abc').subarray(1), 'Buffer(3) {97, 98, 99}');
show('bytes', Uint8Array.of(1, 2, 3).buffer, 'ArrayBuffer(3) {1, 2, 3}', { '.byteLength': 3 });
show('view', new DataView(all.bytes, 1), 'DataView(2) {2, 3}');
show('detached', changed(new Uint8Array(100), (a) => structuredClone(a.buffer, { transfer: [a.buffer] })), 'Uint8Array(0) {}');
const resizable = new ArrayBuffer(8, { maxByteLength: 16 });
show('tracking', new Uint16Array(resizable, 2).fill(7), 'Uint16Array(1) {7}');
show('outside', new Uint16Array(resizable, 0, 4), 'Uint16Array(0) {}');
resizable.resize(5);

const digits = '0123456789'.repeat(8);
let rope = '';
for (let i = 0; i < 2e5; i++) rope += i % 10;
show('rope', rope, `"${digits.repeat(3).slice(0, 200)}"...`, { '.length': 2e5 });
show('huge', 'ab'.repeat(1e8), `"${'ab'.repeat(100)}"...`, { '.length': 2e8 });
show('slice', `${digits}日本😀`.slice(3), `"${digits.slice(3)}日本😀"`);
show('external', Buffer.alloc(2e6, 'é', 'latin1').toString('latin1'), `"${'é'.repeat(200)}"...`);
show('thin', changed(digits + digits.length, (key) => ({})[key] = 1), `"${digits}80"`);

show('regexp', changed(/a+\/b/giu, (r) => r.lastIndex = 2), String(/a+\/b/giu), { '.lastIndex': 2 });
for (const time of [0, 1577934245006, 8.64e15 - 1]) show(`date${time}`, new Date(time), `Date(${new Date(time).toISOString()})`);
// These could be Smis or doubles, which only the table of a version tells.
const byTable = (text) => process.version.startsWith('v25.') ? 'Date {<unavailable>...}' : text;
show('early', new Date(-1000), byTable('Date(1969-12-31T23:59:59.000Z)'));
show('invalid', new Date(NaN), byTable('Date(invalid)'));
show('error', Object.assign(new TypeError('no', { cause: 1 }), { code: 'E' }), 'TypeError {stack = <getter>, message = "no", cause = 1, code = "E"}',
  { '.name': '"TypeError"' });
show('boxes', [Object(1.5), Object(true), Object(2n)], 'Array(3) {Number {<value> = 1.5}, Boolean {<value> = true}, BigInt {<value> = 2n}}');
show('boxed', Object('ab'), '', { '["<value>"]': '"ab"' });
show('promises', [new Promise(() => {}), Promise.resolve(1), changed(Promise.reject('no'), (p) => p.catch(() => {}))],
  'Array(3) {Promise {<state> = pending}, Promise {<state> = fulfilled, <value> = 1}, Promise {<state> = rejected, <value> = "no"}}');

const { writeFileSync, writeSync } = require('fs');
writeFileSync('wanted', wanted.join('\n'));
(function holder(all) { writeSync(1, 'stop\n'); })(all);
