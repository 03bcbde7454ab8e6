// One chain of calls through every form in which the engine keeps a script's text.
function leaf() {
  putstr(new Error().stack); // café 日本
}
var made = new Function("a", "var b = a;\nleaf(); // made");
var wide = eval("// 日本\n(function wide() {\n  made(); // 日本 wide\n})");
// Its lines lie in several chunks, and the call's in two.
var filler = "// filler\n".repeat(6552) + "(function packed() {\n";
var packed = eval(filler + "  wide(); // packed\n})\n" + "// more\n".repeat(20000) + "// end");
var minified = eval("(function short(){packed()})/*" + "-".repeat(300) + "*/");
var far = eval("/*" + "-".repeat(300) + "*/(function far() {\n/*" + "-".repeat(300) + "*/minified()\n})");
