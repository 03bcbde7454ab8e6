// One chain of calls that has a variable in every place where one can live. Each is used
// after the call, so that Ion must keep it, unless its name starts with "dead".
var length = 0, one = 1, escaped, atStop = () => {};
// Ion cannot see through this, so it cannot put off working out what it returns.
function use(x) { with ({}) {} return x; }
function leaf() {
  with ({}) {} // keeps it out of Ion
  putstr(new Error().stack.substring(0, length));
  if (length) atStop();
}
function plain() {
  var int = one + 1, double = one / 4, text = "t" + one, yes = one > 0, unset, dead = one + 7;
  let nothing = null;
  const fixed = 5;
  use(dead);
  leaf();
  use(int, double, text, yes, unset, nothing, fixed);
}
function blocks(x) {
  let outer = use(one + 10);
  { let gone = use(one + 11); use(gone); }
  {
    let x = use(one + 12), outer = use(one + 13);
    for (let i = one; i < 2; i++) {
      const inner = use(i + 14);
      plain();
      let early = one;
      use(i, inner, early);
    }
    use(x, outer);
  }
  let late = one;
  use(outer, late);
}
function closures() {
  var shared = use(one + 20), apart = use(one + 21);
  let changed = 0;
  escaped = () => (changed = shared + 2);
  escaped();
  for (const each of [one + 23]) {
    let mixed = use(each + 1), kept = use(each + 2);
    escaped = () => each + kept + pending;
    blocks(0);
    use(mixed);
  }
  let pending = one;
  use(apart);
}
function unallocated() {
  var counter = use(one + 30);
  var deadBump = () => { counter = use(counter + 1); closures(); counter++; };
  deadBump();
  use(counter);
}
var captures = (function (formal, hidden, unseen) {
  var outer = "outer", shadowed = "far";
  escaped = () => hidden + shadowed;
  {
    let block = "block";
    return function (hidden) {
      let shadowed = "near" + one;
      unallocated();
      use(formal, outer, block, shadowed);
    };
  }
})("formal", "far", "unseen");
function leaves() {
  let a = use(one + 35), b = use(a + 1), c = use(b + 1), d = use(c + 1), e = use(d + 1), f = use(e + 1);
  out: for (;;) for (let unused of closing) break out;
  use(a, b, c, d, e, f);
}
var closing = { [Symbol.iterator]: () => closing, next: () => ({}), return() { captures("near"); return {}; } };
function defaults(a, b = a + 1) {
  var body = use(a + b);
  let lexical = use(body + 1);
  leaves();
  use(body, lexical);
}
function patterns({ left, right }, [first]) {
  defaults(one);
  use(left, right, first);
}
function catches() {
  try {
    throw one + 40;
  } catch (error) {
    let within = use(error + 1);
    patterns({ left: one, right: "r" }, [one + 2]);
    use(error, within);
  }
}
function evals() {
  var before = use(one + 50);
  eval("var added = 52; let own = 53; catches(); use(own)");
}
function strictEval() {
  "use strict";
  eval("var kept = 54; evals(); use(kept)");
}
function* generator() {
  var before = use(one + 60);
  yield;
  let after = use(before + 1);
  strictEval();
  yield use(before, after);
}
async function awaits() {
  let first = use(one + 70), resumed = generator();
  resumed.next();
  resumed.next();
  await use(first, resumed);
}
function drive(rounds) {
  with ({}) {}
  for (var i = 0; i <= rounds; i++) {
    length = i === rounds ? 10000 : 0;
    awaits();
  }
}
