// Gives Firefox's shell what the tests use of SpiderMonkey's own. Its tiers cannot
// be tuned, and Ion compiles on other threads, so scripts wait for inIon.
var putstr = dump;
var { inIon, inJit, bailout } = Cu.getJSTestingFunctions();
// On a slow machine the watchdog would interrupt a script, and in WebAssembly that is one more trap.
Services.prefs.setBoolPref("dom.use_watchdog", false);
