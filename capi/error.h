/* What jitbt_error says. Setting it works without free memory. */
#pragma once

#pragma GCC visibility push(hidden)

/* Sets it for this thread to a text that lasts, and returns -1. */
int fail(const char *constant);
/* The same with a copy of what, followed by that of why if that is not NULL. */
int fail_because(const char *what, const char *why);
/* The text for an error's number. */
const char *error_text(int number);

#pragma GCC visibility pop
