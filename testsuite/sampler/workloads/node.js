// Runs the scripts that are its arguments under node, and calls their round(n) for ever.
const fs = require("fs");
const vm = require("vm");
globalThis.require = require;
for (const filename of process.argv.slice(2)) vm.runInThisContext(fs.readFileSync(filename, "utf8"), { filename });
let rounds = 0;
async function nextRounds() {
  fs.writeSync(1, "rounds\n");
  for (const end = Date.now() + 2; Date.now() < end; ) await round(rounds++);
  setImmediate(nextRounds);
}
nextRounds();
