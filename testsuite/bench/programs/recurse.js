// Crashes under as many JIT-compiled calls of down as its argument says.
function leaf(go) {
  with ({}) {} // keeps leaf out of Ion, so that its cold branch invalidates no caller
  if (go) crash();
  return 0;
}
function down(n, go) {
  return (n <= 1 ? leaf(go) : down(n - 1, go)) + 1;
}
for (let i = 0; i < 500; i++) down(10, false);
down(Number(scriptArgs[0]) | 0, true);
