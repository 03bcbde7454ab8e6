// Scans, parses, folds and runs small programs: regexps, recursion, closures, exceptions and maps.
const TOKEN = /\s*(?:(\d+(?:\.\d+)?)|([a-z]\w*)|(\S))/y;
function* scan(text) {
  for (let at = 0, match; (TOKEN.lastIndex = at), (match = TOKEN.exec(text)); at += match[0].length)
    yield match[1] ? { kind: "number", value: +match[1] } : { kind: match[2] ? "name" : match[3], value: match[2] };
}
const POWER = new Map([["<", 1], ["+", 2], ["-", 2], ["*", 3], ["/", 3]]);
class Literal {
  constructor(value) { this.value = value; }
  compile() { return () => this.value; }
  toString() { return `${this.value}`; }
}
class Name extends Literal {
  compile() {
    return scope => {
      if (!(this.value in scope)) throw new ReferenceError(this.value);
      return scope[this.value];
    };
  }
}
const OPERATORS = { "<": (a, b) => a < b, "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b };
class Apply {
  constructor(callee, ...operands) { Object.assign(this, { callee, operands }); }
  compile() {
    const parts = this.operands.map(node => node.compile()), operator = OPERATORS[this.callee] || Math[this.callee];
    return scope => operator(...parts.map(part => part(scope)));
  }
  toString() { return `(${this.callee} ${this.operands.join(" ")})`; }
}
class Parser {
  constructor(text) { this.tokens = [...scan(text)]; }
  get next() { return this.tokens.length ? this.tokens[0].kind : "end"; }
  take(kind) {
    if (kind && this.next != kind) throw new SyntaxError(`${kind} expected`);
    return this.tokens.shift();
  }
  group() {
    this.take("(");
    try { return this.expression(0); } finally { this.take(")"); }
  }
  primary() {
    switch (this.next) {
      case "(": return this.group();
      case "number": return new Literal(this.take().value);
    }
    const { value } = this.take("name");
    return this.next == "(" ? new Apply(value, this.group()) : new Name(value);
  }
  expression(floor) {
    let left = this.primary();
    while (POWER.get(this.next) > floor) {
      const { kind } = this.take();
      left = new Apply(kind, left, this.expression(POWER.get(kind)));
    }
    return left;
  }
}
const SOURCES = ["1 + x * (y - 2.5)", "sqrt(x * x + y * y) < 10", "x / (z + 1)", "floor(x / 3) * (y + ", "abs(x - y) + exp(1)"];
const results = new Map();
function round(n) {
  try {
    const tree = new Parser(SOURCES[n % SOURCES.length]).expression(0), run = tree.compile();
    results.set(String(tree), [n, n / 7, n % 11 ? -n : "9"].map(x => run({ x, y: 4 })));
  } catch (error) {
    results.set(error.name, error.message);
  }
}
