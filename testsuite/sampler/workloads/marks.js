// Small functions that are inlined, and whose instructions give their own lines: see "Names" in the sampler.
const cells = new Int32Array(16);
let kept;
function round$loop$make(n) {
  cells[0] ^= 0x2bad0005;
  return { n };
}
function round$loop$choose$odd() {
  cells[1] ^= 0x2bad0009;
}
function round$loop$choose(n) {
  if (n & 1) {
    round$loop$choose$odd();
  } else if (n & 2) {
    cells[2] ^= 0x2bad000f;
  }
  cells[3] ^= 0x2bad0011;
}
function round$loop(n) {
  for (let i = 0; i < n; i++) {
    cells[4] ^= 0x2bad0015;
    kept = round$loop$make(i);
    round$loop$choose(i);
    cells[5] ^= 0x2bad0018;
  }
  cells[6] ^= 0x2bad001a;
}
function round$pick$pure(n) {
  return n ^ 0x2bad001d;
}
function round$pick(n) {
  switch (n & 3) {
    case 0:
      kept = Math.random();
    case 1:
      cells[7] ^= 0x2bad0024;
      break;
    case 2:
      cells[8] = round$pick$pure(n & 0xffff);
  }
  let left = 2;
  do {
    cells[9] ^= 0x2bad002b;
  } while (--left);
}
function round(n) {
  for (let i = 0; i < 4; i++) {
    round$loop(4);
    cells[10] ^= 0x2bad0031;
    round$pick(i + (n & 0xffff));
  }
}
