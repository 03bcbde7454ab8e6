#pragma once

// Compiles a file of LLVM IR in this process, and returns the address of one of its functions.
void *compile(const char *path, const char *function);
