// Three calls that stay in whichever tier the flags choose. Only the last round
// prints, and without a branch: a cold one would make Ion bail out.
function leaf(length) {
  putstr(new Error().stack.substring(0, length));
  return 1;
}
function middle(length) {
  return leaf(length) + 1;
}
function outer(length) {
  return middle(length) + 1;
}
function drive(rounds) {
  with ({}) {} // keeps drive out of Ion
  for (var i = 0; i <= rounds; i++) outer(i === rounds ? 10000 : 0);
}
drive(3000);
