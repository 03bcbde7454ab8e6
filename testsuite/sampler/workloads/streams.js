// Node's own library: streams, buffers, hashes, URLs, inspection and assertions.
const { Readable, Transform, Writable, promises: { pipeline } } = require("stream");
const { createHash } = require("crypto");
const { inspect } = require("util");
const { deepStrictEqual } = require("assert");
function* requests(n) {
  for (let i = 0; i < 8; i++) yield `file:///shop/${n % 11}/../item?id=${i}&tag=caf%C3%A9`;
}
function describe(text, _, done) {
  const url = new URL(text);
  const fields = Object.fromEntries(url.searchParams);
  deepStrictEqual(structuredClone(fields), fields);
  done(null, Buffer.from(inspect({ path: url.pathname, fields, seen: new Set(url.searchParams.keys()) })));
}
function round(n) {
  const hash = createHash("sha1");
  const write = (chunk, _, done) => done(void hash.update(chunk.toString("base64")));
  return pipeline(Readable.from(requests(n)), new Transform({ objectMode: true, transform: describe }), new Writable({ write }));
}
