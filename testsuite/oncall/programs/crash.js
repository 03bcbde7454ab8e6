// Dies in the way that its first argument names. The second is the path of an addon.
const [how, addon] = process.argv.slice(2);
function verify() {
  process.dlopen({ exports: {} }, addon);
}
function parse(config) {
  return config.db.host;
}
const kept = [];
function hoard() {
  for (;;) kept.push(new Array(10000).fill(0));
}
function handle() {
  ({ addon: verify, throw: parse, heap: hoard })[how]({});
}
// Reading a file starts libuv's threads, as any server would have.
require('fs').readFile(__filename, () => setTimeout(handle));
