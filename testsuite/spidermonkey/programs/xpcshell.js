// Gives Firefox's shell what the tests use of SpiderMonkey's own. Its tiers cannot
// be tuned, and Ion compiles on other threads, so scripts wait for inIon.
var putstr = dump;
var { inIon, inJit, bailout } = Cu.getJSTestingFunctions();
