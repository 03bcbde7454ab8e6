// Computes under 20 calls until its parent ends, after one answer as programs/serve.js gives them.
'use strict';
function spin() {
  const parent = process.ppid;
  require('fs').writeSync(1, '0\n');
  for (let x = 1; process.ppid === parent; ) {
    for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003;
  }
}
function down(n) {
  return n > 1 ? down(n - 1) : spin();
}
down(20);
