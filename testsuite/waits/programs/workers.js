// Starts workers, each of which says what it is called.
const { Worker, isMainThread, workerData, threadId, threadName, parentPort } = require("worker_threads");
const fs = require("fs");

function announce(label) {
  fs.writeSync(1, JSON.stringify({ id: Number(fs.readlinkSync("/proc/thread-self").split("/").pop()), label, wakes: true }) + "\n");
}

if (isMainThread) {
  const names = [undefined, "short", "resizes the images of the shop's größte catalogue"];
  const online = names.map((name) => {
    const worker = new Worker(__filename, { name, workerData: name, resourceLimits: { stackSizeMb: name ? 4 : 32 } });
    return new Promise((resolve) => worker.once("message", resolve));
  });
  announce("");
  Promise.all(online).then(() => fs.writeSync(1, "ready\n"));
} else {
  announce(workerData || threadName || `worker ${threadId}`);
  parentPort.postMessage(0);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}
