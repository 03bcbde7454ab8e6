// The TypeScript compiler, from Debian's node-typescript, checks and translates the other workloads.
const ts = require("/usr/share/nodejs/typescript");
const sources = ["compiler.js", "service.js", "geometry.js"].map(name => require("path").join(process.argv[1], "..", name));
function round(n) {
  const options = { allowJs: true, checkJs: true, noLib: true, types: [], outDir: "out", target: ts.ScriptTarget.ES2015 };
  const program = ts.createProgram([sources[n % sources.length]], options);
  program.getSemanticDiagnostics();
  program.emit(undefined, () => {});
}
