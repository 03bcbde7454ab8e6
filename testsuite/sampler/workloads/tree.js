// A little of each kind of call, in functions whose names spell out the call tree.
class Point {
  constructor(x) { this.x = x; }
  get twice() { return this.x * 2; }
}
function round$calls$fib_(n) {
  if (n < 2) return n;
  return round$calls$fib_(n - 1) +
    round$calls$fib_(n - 2);
}
function round$calls$few(a, b, c) {
  return c === undefined ? a : b;
}
function round$calls(n) {
  const sum = round$calls$fib_(4);
  return sum + round$calls$few(n) + new Point(n).twice;
}
function round$callback$each(x) {
  return Math.sin(x) + "";
}
function round$callback(n) {
  return [n, 1.5].map(round$callback$each).length;
}
function round$text$swap(match) {
  return match.toUpperCase();
}
function round$text(n) {
  return ("item" + n).replace(/[a-m]+/, round$text$swap).length;
}
function* count(n) {
  while (n > 0) yield n--;
}
function round$resume(n) {
  for (const step of count(2)) n += step;
  return n;
}
function round$catcher$thrower(n) {
  if (n % 2) throw n;
  return n;
}
function round$catcher(n) {
  try {
    return round$catcher$thrower(n);
  } catch (thrown) {
    return -thrown;
  }
}
function round(n) {
  for (let i = n; i < n + 3; i++) {
    if (i % 5 == 0) round$calls(i);
    if (i % 5 == 1) round$callback(i);
    if (i % 5 == 2) round$text(i);
    if (i % 5 == 3) round$resume(i);
    if (i % 5 == 4) round$catcher(i);
  }
}
