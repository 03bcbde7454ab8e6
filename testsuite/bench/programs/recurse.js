// Crashes under as many JIT-compiled calls of down as its argument says.
function leaf(go) {
  with ({}) {} // keeps leaf out of Ion, so that its cold branch invalidates no caller
  if (go) crash();
  return 0;
}
function down(n, go) {
  return (n <= 1 ? leaf(go) : down(n - 1, go)) + 1;
}
// One call site for warming up and for the crash, so that the last call meets no new code.
const depth = Number(scriptArgs[0]) | 0;
const rounds = 2000;
for (let i = 0; i <= rounds; i++) down(i < rounds ? 10 : depth, i == rounds);
