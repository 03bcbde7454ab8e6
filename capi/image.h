/* The helper's executable. These are for a child that has the helper's descriptors; see spawn.c. */
#pragma once
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* Replaces the process with the helper, or else tells the library why not. */
void exec_helper(char *program_id);

/* Tells the library what could not be done. result is minus an error's number. */
#define SAY_NOT_STARTED_BECAUSE(what, result) say_not_started(what, sizeof what - 1, result)
void say_not_started(const char *what, size_t size, long result);

#pragma GCC visibility pop
