// One stack that goes through every way of calling a function. Each way calls the
// next. Only the last of ROUNDS rounds prints.
var armed = false;
function leaf() {
  with ({}) {} // keeps the cold branch out of Ion
  if (armed) putstr(new Error().stack);
  return 1;
}
function* fresh() {
  yield leaf();
}
function* resumed() {
  yield 0;
  yield* fresh();
}
function* thrownInto() {
  try {
    yield 0;
  } catch (e) {
    for (var value of resumed()) if (value) break;
  }
}
function generators() {
  var generator = thrownInto();
  generator.next();
  generator.throw(1);
}
async function beforeAwait() {
  generators();
}
var accessors = {
  get reading() {
    return beforeAwait();
  },
  set writing(value) {
    this.reading;
  },
};
var proxy = new Proxy(function () {}, {
  get(target, key) {
    accessors.writing = 1;
  },
  has(target, key) {
    return proxy[key];
  },
  apply() {
    return "key" in proxy;
  },
});
var made = new Function("return proxy();");
function evals() {
  eval("\n(0, eval)('made()')");
}
function target(a, b) {
  evals();
}
var bound = target.bind(null, 1).bind(null, 2);
class Base {
  field = bound();
}
class Derived extends Base {
  constructor() {
    super();
  }
}
var computed = {
  ["鍵" + 1]() {
    Reflect.construct(Derived, []);
  },
};
function 𠮷野家(...rest) {
  computed.鍵1();
}
function naïve() {
  𠮷野家.apply(null, arguments);
}
var coerced = {
  valueOf() {
    naïve.call(null, ...[1, 2]);
    return 1;
  },
};
function replacer() {
  return coerced + 1;
}
function comparator(a, b) {
  "abc".replace(/b+/, replacer);
  return a - b;
}
function tag() {
  [0].map(() => [2, 1].sort(comparator));
}
async function* afterYield() {
  yield 0;
  tag`text`;
}
async function afterAwait() {
  await 0;
  tag`text`;
}
async function drive() {
  for (var round = 1; round <= ROUNDS; round++) {
    armed = round === ROUNDS;
    await afterAwait();
    for await (var value of afterYield());
  }
}
var finished = drive();
