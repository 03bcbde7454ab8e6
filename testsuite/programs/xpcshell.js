// Gives Firefox's shell what the tests use of SpiderMonkey's own.
var putstr = dump;
// Preferences override most JIT_OPTION variables, so scripts tune the tiers with this.
var setJitCompilerOption = Cu.getJSTestingFunctions().setJitCompilerOption;
// Compiling on other threads would leave a function's tier to chance.
setJitCompilerOption("offthread-compilation.enable", 0);
