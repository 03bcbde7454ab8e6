// After an await the stack starts again in the microtask queue. This must be the outermost scene.
'use strict';
module.exports = async function resumed(next) {
  await null;
  next();
};
