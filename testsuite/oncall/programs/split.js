// Spends three quarters of its time under heavy, and the rest under light.
function work(n) {
  let x = 1;
  for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
  return x;
}
function heavy(n) { return work(n) + work(n) + work(n); }
function light(n) { return work(n) + 1; }
function round(n) { return heavy(n) + light(n); }

let sum = 0;
for (let i = 0; i < 20; i++) sum += round(50000);
console.error('ready');
for (;;) sum += round(50000);
