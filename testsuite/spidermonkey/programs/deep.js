// A recursion of 2,000 calls.
function bottom() {
  print("stop");
}
function down(n) {
  if (n === 0) return bottom();
  return down(n - 1) + 1;
}
down(2000);
