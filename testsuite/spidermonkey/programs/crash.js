// A segmentation fault in native code under script frames.
function leaf(go) {
  if (go) crash();
}
function outer(go) {
  leaf(go);
}
for (var i = 0; i <= 50; i++) outer(i === 50);
