/* Child processes that the program does not notice. All of it is used under the lock. */
#pragma once
#include <stdbool.h>

#pragma GCC visibility push(hidden)

/* Starts the helper with its ends of the two sockets. Returns why not, or NULL. A later failure comes as a message. */
const char *spawn_helper(int talk, int lifeline);

/* Waits a while for the keeper, if there is one, whose helper has been told to end. */
void reap_keeper(void);
/* In a child: the keeper is the parent's. */
void forget_keeper(void);

/* Runs work in a child that has this memory and a copy of the descriptors, and waits for it.
 * Returns what work does, from 0 to 255, or minus an error's number. */
int run_in_child(int (*work)(void *), void *data);

/* In such a child: raises a soft limit to the hard one. */
void lift_limit(int resource);

#pragma GCC visibility pop
