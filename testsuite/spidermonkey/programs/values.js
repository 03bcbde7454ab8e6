// Stops in a function that sees a value of every kind. No getter or trap may run.
function never() { throw new Error("ran"); }
function make() {
  class Point { constructor(x, y) { this.x = x; this.y = y; } get size() { never(); } }
  Point.prototype.shared = "inherited";
  class Registry extends Map {}
  class Refusal extends Error {}
  var v = {};
  v.plain = { a: 1, "two words": "b", 日本: 1.5, 2: "two", 0: "zero", [Symbol("tag")]: true, get lazy() { never(); } };
  v.point = new Point(1, { deep: [2n] });
  v.bare = Object.create(null);
  v.wide = {};
  for (var i = 0; i < 300; i++) v.wide["k" + i] = i;
  v.dictionary = { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9, j: 10 };
  delete v.dictionary.b;
  delete v.dictionary.i;
  v.dictionary.b = "again";
  v.hidden = Object.defineProperty({}, "quiet", { value: 1 });
  v.frozen = Object.freeze([1, { a: 2 }]);
  v.cycle = { name: "c" };
  v.cycle.self = v.cycle;
  v.holes = [1, , 3];
  v.holes.extra = true;
  v.shifted = [1, 2, 3, 4];
  v.shifted.shift();
  v.blank = new Array(2);
  v.sparse = ["first"];
  v.sparse[5000000] = "last";
  v.sparse[70000] = "middle";
  v.million = Array.from({ length: 1e6 }, (_, i) => i);
  v.map = new Map([["a", 1], ["gone", 2], [3, { b: 4 }], [v.bare, null]]);
  v.map.delete("gone");
  v.set = new Set(["a", "gone", 1.5]);
  v.set.delete("gone");
  v.empty = new Map();
  v.registry = new Registry([[1, 2]]);
  v.weak = new WeakMap([[v, 1]]);
  v.bytes = new Uint8Array([1, 255]);
  v.shorts = new Int16Array(new Int16Array([1, -2, 3]).buffer, 2);
  v.floats = new Float32Array([1.5, -0]);
  v.bigs = new BigInt64Array([-5n]);
  v.doubles = new Float64Array(1000).fill(0.1);
  v.buffer = new Uint8Array([7, 8]).buffer;
  v.rope = "0123456789".repeat(3) + "\ud83d";
  v.rope += "\ude00" + "é".repeat(30);
  v.slice = "0123456789".repeat(20).slice(5, 65);
  v.huge = "x".repeat(1 << 26);
  v.appended = "start ".repeat(10);
  for (var i = 0; i < 100000; i++) v.appended += i;
  v.regexp = /a+[/]\/b/gi;
  v.built = new RegExp("a/b\n", "suy");
  v.error = new TypeError("no");
  v.refusal = new Refusal("never");
  v.date = new Date(Date.UTC(2020, 0, 2, 3, 4, 5, 6));
  v.invalid = new Date(NaN);
  v.boxes = [new Number(1), new String("s"), new Boolean(true), Object(Symbol("s")), Object(2n)];
  v.promises = [new Promise(() => {}), Promise.resolve(1), Promise.reject(2)];
  v.promises[2].catch(() => {});
  v.proxy = new Proxy({ a: 1 }, { get: never, ownKeys: never });
  v.heir = Object.create(v.proxy);
  v.method = Object.assign(function named() {}, { calls: 3 });
  v.args = (function (a, b) { v.setter = x => (b = x); return arguments; })(1, 2, 3);
  v.setter("set");
  try {
    v.secret = eval("new (class Secret { #id = 7; open = 8; #check() {} })");
  } catch (notInThisVersion) {
    v.secret = { "#id": 7, open: 8 };
  }
  return v;
}
var holder = {
  name: "holder",
  look(v, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17) {
    putstr(new Error().stack);
  },
};
holder.look(make(), 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, [17], "extra");
