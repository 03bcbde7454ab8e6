// Takes the tour on a second thread, which has a heap of its own.
'use strict';
const { Worker } = require('worker_threads');
new Worker(`${__dirname}/tour.js`, { argv: process.argv.slice(2) });
