// Two WebAssembly modules, assembled here since Firefox's shell reads no text format.
// Every function takes an i32 and gives one.
var op = {
  arg: [0x20, 0],
  call: (index) => [0x10, index],
  indirect: (slot) => [0x41, slot, 0x11, 0, 0],
  tailCall: (index) => [0x12, index],
  grow: [0x40, 0],
  load: [0x28, 2, 0],
  floor: [0xb7, 0x9c, 0xaa],
  size: [0x3f, 0, 0x6a],
  trapIf: [0x20, 0, 0x04, 0x40, 0x00, 0x0b],
  loopOnce: [0x03, 0x40, 0x0b],
};

// Function 0 is the import. The table holds the others, then one of another type.
function assemble(moduleName, functions, imported) {
  var sized = (bytes, size = bytes.length) => [(size & 127) | 128, size >> 7, ...bytes];
  var text = (s) => sized([...unescape(encodeURIComponent(s))].map((c) => c.charCodeAt(0)));
  var list = (items) => [items.length, ...items.flat()];
  var section = (id, bytes) => [id, ...sized(bytes)];
  var named = functions.map(([name], i) => [i + 1, name]).filter(([, name]) => name);
  var all = [...functions.map(([, ...code]) => code.flat()), []];
  var bytes = [
    0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
    ...section(1, list([[0x60, 1, 0x7f, 1, 0x7f], [0x60, 0, 0]])),
    ...section(2, list([[...text("js"), ...text("out"), 0, 0]])),
    ...section(3, list([...functions.map(() => 0), 1])),
    ...section(4, list([[0x70, 0, all.length]])),
    ...section(5, list([[0, 1]])),
    ...section(7, list(named.map(([i, name]) => [...text(name), 0, i]))),
    ...section(9, list([[0, 0x41, 0, 0x0b, ...list(all.map((_, i) => i + 1))]])),
    ...section(10, list(all.map((code) => sized([0, ...code, 0x0b])))),
    ...section(0, [
      ...text("name"),
      ...(moduleName ? section(0, text(moduleName)) : []),
      ...section(1, list(named.map(([i, name]) => [i, ...text(name)]))),
    ]),
  ];
  return new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), { js: { out: imported } }).exports;
}

// run calls out through a direct, an indirect and a cross-instance call.
function instantiate(out) {
  var library = assemble("", [
    ["größe", op.arg, op.call(2), op.size],
    ["", op.arg, op.call(0), op.loopOnce],
  ], out);
  return assemble("app", [
    ["run", op.arg, op.call(2), op.floor],
    ["", op.arg, op.indirect(2)],
    ["cross", op.arg, op.call(0)],
    ["unreachable", op.arg, op.call(5)],
    ["check", op.trapIf, op.arg],
    ["load", op.arg, op.load],
    ["mistyped", op.arg, op.indirect(8)],
    ["grow", op.arg, op.grow],
  ], library.größe);
}
