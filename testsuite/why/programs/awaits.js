// In each scene, prints its name and V8's async frames on one line, and waits for a byte of input.
const fs = require("fs");
Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, sites) => sites.filter((site) => site.isAsync()).map((site) =>
  site.getPromiseIndex() === null
    ? `${site.getFunctionName() ?? "<anonymous>"}@${site.getFileName()}:${site.getLineNumber()}:${site.getColumnNumber()}`
    : `Promise.${site.getFunctionName()}(index=${site.getPromiseIndex()})`);

let scene, quiet;
function stop() {
  if (quiet) return;
  fs.writeSync(1, JSON.stringify({ scene, calls: new Error().stack }) + "\n");
  fs.readSync(0, Buffer.alloc(1));
}
const tick = () => new Promise((resolve) => setImmediate(resolve));
async function leaf() { await null; stop(); }
async function middle() { return 1 + await leaf(); }
async function down(depth) { await (depth ? down(depth - 1) : leaf()); }
async function* produce() { await middle(); yield 1; stop(); yield 2; }
class Service { async handle() { await middle(); } }

const scenes = {
  async chain() { await new Service().handle(); },
  async deep() { await down(300); },
  async all() { await Promise.all([1, tick(), middle()]); },
  async any() { await Promise.any([Promise.reject(), middle()]); },
  async allSettled() { await Promise.allSettled([Promise.all([0, 0, 0, middle()])]); },
  async race() { await Promise.race([middle()]); },
  async generator() { for await (const item of produce()); },
  async then() { await tick().then(stop).then(() => 1).finally(() => 2); },
  async returned() { await (async () => { await null; return (async () => { await tick(); stop(); })(); })(); },
  async rejected() { await (async function retry() { try { await Promise.reject(); } catch { stop(); } })(); },
  async shared() { const one = middle(); await Promise.all([one, (async function second() { await one; })()]); },
  async timer() { await new Promise((resolve) => setTimeout(() => resolve(stop()))); },
  async microtask() { await new Promise((resolve) => queueMicrotask(() => resolve(stop()))); },
  async optimised() { for (let i = 20000; i >= 0; i--) { quiet = i > 0; await middle(); } },
};
(async function main() {
  for (scene of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(scenes)) await scenes[scene]();
})();
