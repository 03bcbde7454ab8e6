// Hashes text in WebAssembly, which calls back into JavaScript, directly and through its table.
const sized = bytes => [bytes.length, ...bytes];
const list = (...items) => [items.length, ...items.flat()];
const section = (id, ...items) => [id, ...sized(list(...items))];
const text = name => sized([...name].map(letter => letter.charCodeAt(0)));
const I32 = 0x7f, GET = 0x20, SET = 0x21, TEE = 0x22, CONST = 0x41, CALL = 0x10, END = 0x0b;
const [ADD, SUB, MUL, XOR, AND] = [0x6a, 0x6b, 0x6c, 0x73, 0x71];
const bytes = [
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
  ...section(1, [0x60, 2, I32, I32, 1, I32]),
  ...section(2, [...text("host"), ...text("note"), 0, 0]),
  ...section(3, [0], [0], [0]),
  ...section(4, [0x70, 0, 2]),
  ...section(5, [0, 1]),
  ...section(7, [...text("memory"), 2, 0], [...text("hash"), 0, 2], [...text("fold"), 0, 3]),
  ...section(9, [0, CONST, 0, END, 2, 0, 1]),
  ...section(10,
    // mix(a, b) is a * 31 ^ b.
    sized([0, GET, 0, CONST, 31, MUL, GET, 1, XOR, END]),
    // hash(count, sum) passes each byte to table[count & 1].
    sized([0, 0x03, 0x40, GET, 1, GET, 0, 0x2d, 0, 0, GET, 0, CONST, 1, AND, 0x11, 0, 0, SET, 1,
      GET, 0, CONST, 1, SUB, TEE, 0, 0x0d, 0, END, GET, 1, END]),
    // fold(depth, sum) recurses down to note.
    sized([0, GET, 0, 0x04, I32, GET, 0, CONST, 1, SUB, GET, 1, GET, 0, CALL, 1, CALL, 3, CONST, 1, ADD,
      0x05, GET, 0, GET, 1, CALL, 0, END, END])),
];
const counts = new Uint32Array(16);
function round$digest$note(sum, byte) {
  if (++counts[byte & 15] % 997 == 0) throw new RangeError("too many");
  return (sum + byte) | 0;
}
const { memory, hash, fold } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), { host: { note: round$digest$note } }).exports;
const heap = new Uint8Array(memory.buffer);
function round$digest(line) {
  for (let i = 0; i < line.length; i++) heap[i + 1] = line.charCodeAt(i);
  return fold(line.length % 5, hash(line.length, 7));
}
const seen = {};
function round(n) {
  for (let i = 0; i < 4; i++) {
    try {
      seen[round$digest("line " + (n * 4 + i)) & 63] = n;
    } catch (error) {
      delete seen[n & 63];
    }
  }
}
