// Has the shell's Debugger list the variables of locals.js where that stops: a line for each
// call, with NAME=VALUE for each variable, innermost first, and a tab after each.
var observer = newGlobal({ newCompartment: true });
observer.debuggee = this;
observer.eval(`
  var observed = new Debugger(debuggee);
  function show(v) {
    if (v instanceof Debugger.Object) return v.callable ? "[function " + v.displayName + "]" : v.class + " {}";
    if (v && v.uninitialized) return "<uninitialized>";
    return typeof v == "string" ? JSON.stringify(v) : String(v);
  }
  function list() {
    var lines = [];
    for (var frame = observed.getNewestFrame().older.older; frame.callee?.name != "drive"; frame = frame.older) {
      var line = "", seen = new Set(), own = true;
      for (var env = frame.environment; env.parent.parent; env = env.parent) {
        var isCall = env.scopeKind == "function";
        for (var name of env.type == "declarative" ? env.names() : []) {
          var v = env.getVariable(name), isFormal = own && isCall && frame.callee?.parameterNames.includes(name);
          if (name != "arguments" && !isFormal && !v?.optimizedOut && (own || !seen.has(name))) line += name + "=" + show(v) + "\\t";
          seen.add(name);
        }
        own = own && !isCall;
      }
      lines.push(line);
    }
    return lines.join("\\n");
  }`);
atStop = () => printErr(observer.list());
