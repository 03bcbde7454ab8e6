// Serves requests from a store: async functions, proxies, bound functions, JSON, sorting and events.
class Emitter {
  constructor() { this.listeners = {}; }
  on(name, listener) { (this.listeners[name] = this.listeners[name] || []).push(listener); }
  emit(name) {
    for (const listener of this.listeners[name] || []) listener.apply(this, Array.prototype.slice.call(arguments, 1));
  }
}
class Store extends Emitter {
  constructor() {
    super();
    this.rows = new Map();
    this.changes = new WeakMap();
    this.on("change", this.count.bind(this, 1));
  }
  count(step, row) { this.changes.set(row, (this.changes.get(row) || 0) + step); }
  watch(row) {
    return new Proxy(row, {
      get: (row, key) => Reflect.get(row, key),
      set: (row, key, value) => (this.emit("change", row, key), Reflect.set(row, key, value)),
    });
  }
  async load(id) {
    if (!this.rows.has(id)) this.rows.set(id, { id, name: `Kund\u0117 ${id}`, total: 0n, tags: new Set(), seen: new Date(id * 1e9) });
    return this.watch(this.rows.get(id));
  }
  async *best(count) {
    yield* [...this.rows.values()].sort((a, b) => Number(b.total - a.total) || a.id - b.id).slice(0, count);
  }
}
const store = new Store();
const routes = {
  async order({ id, items }) {
    const row = await store.load(id);
    row.total += BigInt(items.reduce((sum, { price, count = 1 }) => sum + Math.round(price * count), 0));
    items.forEach(item => row.tags.add(item.name.toLowerCase().split("-")[0]));
    return { ...row, tags: [...row.tags] };
  },
  async report() {
    const lines = [];
    for await (const { name, total } of store.best(2)) lines.push(name.padEnd(12, ".") + total);
    return lines;
  },
  async broken({ missing }) { return missing.field; },
};
let log = [];
async function serve(text) {
  const request = JSON.parse(text, (key, value) => (key == "price" ? parseFloat(value) : value));
  try {
    return JSON.stringify(await routes[request.route](request), (key, value) => (typeof value == "bigint" ? `${value}` : value));
  } catch (error) {
    return error.message.replace(/\w+/g, word => word[0]);
  }
}
function round(n) {
  const route = ["order", "report", "order", "broken", "order"][n % 5];
  serve(`{"route":"${route}","id":${n % 7},"items":[{"name":"Tea-${n % 3}","price":"2.5","count":${n % 4}}]}`)
    .then(reply => (log = [reply, ...log.slice(0, 3)]));
}
