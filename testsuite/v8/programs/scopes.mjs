// Scopes of every kind, one call in each.
import { writeSync } from 'node:fs';
import vm, { runInThisContext as run } from 'node:vm';
export let exported = 1;
export default 2;
let own = 3;
exported += own;
const many = Array.from({ length: 100 }, (_, i) => `v${i}`);
const script = run(`let small = 1, real = 0.5, top = 'script';
function inScript(next) { for (let i = 0; i < 3; i++) { small -= 2; real += 1; } return next(); }
function crowded(next) { let ${many.map((name, i) => `${name} = ${i}`)}; () => [${many}]; return next(); }
function inWith(next) { with ({ top: 'property' }) { let within = 4; () => within; return next(); } }
function evaluates(next) { eval('var added = 5'); return eval('(function evaluated(small) { const mine = 6; () => mine; return next(); })')(0); }
function inCatch(next) { try { throw 7; } catch (top) { () => top; return next(); } }
[inScript, crowded, inWith, evaluates, inCatch]`, 'script.js');
const bundled = (0, eval)('(function () { let wrapped = 8; return function bundled(next) { return next(wrapped); }; })()');
class Base { field = 9; }
class Derived extends Base {
  static total = 10;
  #secret = 11;
  constructor(next) { super(); const arrow = () => next(this, Derived); arrow(); }
}
function plain(next) { return next(); }
function shadows(next, n) { for (let n = 15; ;) return next(); }
function hidesThis(next) { () => this; return (function () { const bare = () => next(); return bare(); })(); }
function defaulted(next, n = 12, { m } = { m: 13 }) { n++; () => [n, m]; return next(); }
function inModule(next) { const vm = 'on the stack'; return own + vm + next(); }
function* generator(next) { let paused = 14; () => paused; yield; paused++; next(); }
[...script, bundled, (next) => new Derived(next), hidesThis.bind({}), defaulted, inModule, (next) => [...generator(next)], plain,
  (next) => shadows(next, 16)]
  .reduce((inner, link) => link.bind(null, inner), () => writeSync(1, 'stop\n'))();
export const late = vm;
