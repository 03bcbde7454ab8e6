// Each round takes fresh Ion code off its path in one way: a bailout from an
// inlined call, an invalidation, or an exception that Ion code catches.
var made = 0, changing = null;

function callback() {
  with ({}) {}
  if (!changing) return;
  if (typeof invalidate == "function") invalidate();
  else changing.value = "changed";
}

function compile() {
  with ({}) {}
  var limit = Object.create({});
  limit.value = 1;
  var top = new Function("limit", `// ${made++}
    function leaf(x) { callback(); return x + limit.value; }
    function middle(x) { return leaf(x) + 1; }
    function check(x) { if (x < 0) throw x; return x; }
    return function top(x) { try { return middle(x) + check(x); } catch (e) { return 0; } };`)(limit);
  for (var i = 0; i < 300; i++) top(i);
  return {top, limit};
}

var ready = Array.from({length: 30}, compile);
function round(n) {
  with ({}) {}
  var {top, limit} = ready[n % ready.length];
  changing = n % 3 == 1 ? limit : null;
  top([0.5, 1, -1][n % 3]);
}
