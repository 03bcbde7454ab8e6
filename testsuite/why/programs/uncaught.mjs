import fs from "fs";
const [error, twin] = [0, 1].map(() => new SyntaxError("hunter2"));
fs.writeSync(1, twin.stack.split("hunter2")[1] + "\n");
throw error;
