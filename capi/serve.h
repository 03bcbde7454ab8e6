#pragma once
#include "channel.h"

#pragma GCC visibility push(hidden)

/* Replies to a message that begins with WANT. Returns 0 or minus the error's number. */
long serve(const message *want);

#pragma GCC visibility pop
