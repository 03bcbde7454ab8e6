// Traces rays and keeps a search tree: inlined arithmetic, typed arrays, allocation, barriers and bailouts.
function Vector(x, y, z) { this.x = x; this.y = y; this.z = z; }
Vector.prototype = {
  plus(v) { return new Vector(this.x + v.x, this.y + v.y, this.z + v.z); },
  times(k) { return new Vector(this.x * k, this.y * k, this.z * k); },
  dot(v) { return this.x * v.x + this.y * v.y + this.z * v.z; },
  get unit() { return this.times(1 / Math.hypot(this.x, this.y, this.z)); },
};
const sphere = (centre, radius) => ({
  normal: point => point.plus(centre.times(-1)).unit,
  distance(from, along) {
    const to = centre.plus(from.times(-1)), near = to.dot(along), gap = radius ** 2 - to.dot(to) + near * near;
    return gap < 0 ? undefined : near - Math.sqrt(gap);
  },
});
const floor = { shiny: true, normal: () => new Vector(0, 1, 0), distance: (from, along) => (along.y < 0 ? -(from.y + 1) / along.y : null) };
const scene = [sphere(new Vector(0, 0, 4), 1), sphere(new Vector(1.5, 0.5, 3), 0.5), floor];
function round$pixel$trace_(from, along, depth) {
  let best = Infinity, hit;
  for (const shape of scene) {
    const distance = shape.distance(from, along);
    if (distance > 1e-6 && distance < best) [best, hit] = [distance, shape];
  }
  if (!hit || !depth) return Math.pow(Math.abs(Math.cos(along.y)), 2.2);
  const point = from.plus(along.times(best)), normal = hit.normal(point);
  return 0.8 * round$pixel$trace_(point, along.plus(normal.times(-2 * along.dot(normal))), depth - 1);
}
const image = new Uint8ClampedArray(256), view = new DataView(image.buffer);
function round$pixel(i) {
  const along = new Vector((i % 16) / 16 - 0.5, (i >> 4) / 16 - 0.5, 1).unit;
  image[i] = 255 * round$pixel$trace_(new Vector(0, 0, 0), along, 3);
}
function round$index$insert_(node, key) {
  if (!node) return { key, left: null, right: null, label: key.toString(16) };
  const side = key < node.key ? "left" : "right";
  node[side] = round$index$insert_(node[side], key);
  return node;
}
let tree = null;
function round$index(n) {
  const key = Math.imul(view.getUint32(n % 250), 2654435761) + n * n * n;
  tree = round$index$insert_(n % 512 ? tree : null, n % 701 ? key : String(key));
}
function round(n) {
  for (let i = 0; i < 6; i++) {
    round$pixel((n * 37 + i * 11) & 255);
    round$index(n * 6 + i);
  }
}
