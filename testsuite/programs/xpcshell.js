// Gives Firefox's shell what the tests use of SpiderMonkey's own.
var putstr = dump;
