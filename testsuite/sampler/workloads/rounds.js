// Calls round(n) for ever. Each call is a job of its own, and so is the print
// before it, which therefore has only native code on its stack.
var rounds = 0;
function nextRound() {
  round(rounds++);
  Promise.resolve("round").then(print).then(nextRound);
}
Promise.resolve().then(nextRound);
// xpcshell runs jobs only from its event loop.
if (typeof Services == "object") Services.tm.spinEventLoopUntil("rounds", () => false);
