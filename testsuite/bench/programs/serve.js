// Waits under 20 calls, in short naps, and so can tell the longest time for which it did not run.
// When the file "ask" appears, it prints that time in nanoseconds and starts afresh.
'use strict';
const fs = require('fs');
const never = new Int32Array(new SharedArrayBuffer(4));
function watch() {
  const parent = process.ppid;
  for (let longest = 0, last = performance.now(); process.ppid === parent; ) {
    Atomics.wait(never, 0, 0, 0.2);
    const now = performance.now();
    longest = Math.max(longest, now - last);
    last = now;
    if (fs.existsSync('ask')) {
      fs.unlinkSync('ask');
      fs.writeSync(1, `${Math.round(longest * 1e6)}\n`);
      longest = 0;
    }
  }
}
function down(n) {
  return n > 1 ? down(n - 1) : JSON.parse('1', watch);
}
// Reading a file starts libuv's threads, as any server would have.
fs.readFile(__filename, () => down(20));
