// With --blinterp-eager --no-ion, leaf and outer are compiled, and first and second share the interpreter's code.
function leaf(n) {
  if (n) putstr("stop\n");
  return 1;
}
function outer(n) {
  return leaf(n) + 1;
}
for (var i = 0; i < 200; i++) outer(0);
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
//
function second(n) {
  return outer(n) + 2;
}
function first(n) {
  return second(n) + 3;
}
first(1);
first(1);
