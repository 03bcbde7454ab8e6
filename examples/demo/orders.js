// Serves orders until a bad one crashes the engine. By then the functions are hot and
// JIT-compiled, and the stack goes from JavaScript into C++ (JSON.parse) and back.

function price(item) {
  if (item.cents < 0) {
    print(new Error().stack);
    crash(); // the shell's stand-in for a bug in native code
  }
  return item.cents;
}

function total(order) {
  let sum = 0;
  for (const item of order.items) sum += price(item);
  return sum;
}

function revive(key, value) {
  return key === "order" ? total(value) : value;
}

function serve(request) {
  return JSON.parse(request, revive);
}

for (let cents = 150; cents >= -1; cents--) {
  serve(`{"order": {"items": [{"cents": ${cents}}]}}`);
}
