// uncaught.js SCENE: ends the process in one way. Before it throws an error, it prints what a twin has recorded.
const fs = require("fs");
const SECRET = "hunter2";
class QuotaError extends RangeError {}

// make returns an error whose stack nothing has read.
function make(Class = QuotaError, message = SECRET) {
  const [error, twin] = [0, 1].map(() => new Class(message));
  fs.writeSync(1, twin.stack.slice(twin.stack.lastIndexOf(message) + message.length) + "\n");
  return error;
}
function raise(error) { throw error; }
function recurse(depth, error) { return depth ? recurse(depth - 1, error) + 1 : raise(error); }
async function load() { await 1; throw make(); }
async function serve() { await Promise.all([1, load()]); }
const read = (error) => (error.stack, error);

Error.stackTraceLimit = 50;
const scenes = {
  thrown() { raise(make()); },
  deep() { recurse(3000, make()); },
  formatted() { raise(read(make())); },
  rejected() { serve(); },
  awaited() { (async function outer() { await (async function inner() { await 1; const error = make(); setTimeout(raise, 0, error); })(); })(); },
  // The message has the lines of another stack, and more follow the true ones.
  disguised() { const error = read(make(Error, `failed\n    at ${SECRET} (${SECRET}.js:1:2)`)); error.stack += `\nCaused by\n    at ${SECRET} (a.js:3:4)`; raise(error); },
  wrapped() { const error = read(make()); error.message = `loading: ${error.message}`; raise(error); },
  replaced() { const error = read(new Error(`a\n    at ${SECRET} (a.js:1:2)`)); error.message = "other"; raise(error); },
  string() { raise(SECRET); },
  object() { raise({ code: 7 }); },
  // These three end for another reason than the exception.
  caught() { try { raise(make()); } catch (error) { process.abort(); } },
  handled() { Promise.reject(make()).catch(process.abort); },
  killed() { try { raise(make()); } catch (error) { process.kill(process.pid, "SIGABRT"); for (;;); } },
};
setTimeout(function start() { scenes[process.argv[2]](); });
