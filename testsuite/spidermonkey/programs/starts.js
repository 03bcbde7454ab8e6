// Each kind of function is the last in its own source, and has a start that is spread over lines.
var next = () => putstr(new Error().stack);
for (let text of [
  "(function\nnamed\n(\n) {\ncallee(); /*here*/ })",
  "(async function\n(a\n) {\ncallee(); /*here*/ })",
  "(\na,\nb) =>\ncallee() /*here*/",
  "async (\na) =>\ncallee() /*here*/",
  "() => ({ get\n[\n'x'\n]\n() {\ncallee(); /*here*/ } }).x",
  "() => new (class\nA {\nconstructor\n() {\ncallee(); /*here*/ } })",
  "() => new (\nclass\nB extends\nfunction () { callee(); /*here*/ }\n{\n})",
  "() => new (class {\nm() {}\nstatic\nn() {}\n[\n'f'\n] =\ncallee(); /*here*/\n})",
  "() => (class {\nstatic\nf =\ncallee(); /*here*/\n})",
  "() => (class {\nstatic\n{\ncallee(); /*here*/ }\n})",
]) {
  try {
    next = new Function("callee", "\n\nreturn " + text + ";")(next);
  } catch (notInThisVersion) {}
}
next();
