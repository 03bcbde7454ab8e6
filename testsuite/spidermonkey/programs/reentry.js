// Script calls native code that calls script, twice: three activations.
function leaf() {
  putstr(new Error().stack);
}
function toJSON() {
  leaf();
}
function viaJson() {
  JSON.stringify({ toJSON });
}
function trap() {
  viaJson();
  return [];
}
function viaProxy() {
  Object.keys(new Proxy({}, { ownKeys: trap }));
}
viaProxy();
