// Spends its time in many kinds of frame, for ever.
function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
function few(a, b, c) { return [a, b, c].join("-").length; }
function order(n) { return Array.from({length: n}, (_, i) => i * 7919 % n).sort((a, b) => a - b); }
function words(text) { return text.replace(/(\w+) (\w+)/g, (_, a, b) => b + " " + a); }
const box = { get value() { return fib(12); } };
const proxy = new Proxy({}, { get: (_, key) => few(key) + box.value });
function nest(n) { return n ? nest(n - 1) + 1 : JSON.stringify({a: 1}, (_, v) => (fib(9), v)).length; }
for (;;) {
  fib(17);
  order(100);
  words("one two three four ".repeat(20));
  for (let i = 0; i < 20; i++) proxy[i];
  for (let i = 0; i < 20; i++) nest(i);
}
