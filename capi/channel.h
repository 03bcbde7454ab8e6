/* The library's connection to its helper process. All of it is used under the lock. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "protocol.h"

#pragma GCC visibility push(hidden)

typedef struct {
  message_head head;
  size_t size;
  _Alignas(uint64_t) char body[MAX_BODY + 1]; /* a NUL follows its size */
} message;

/* Why the channel was last lost, for fail_because. */
typedef struct {
  const char *what, *why;
} channel_loss;
extern channel_loss channel_lost;

/* Whether a helper has been started, and may still be used. */
bool channel_is_open(void);
/* Ends any helper, and starts one. */
bool channel_open(void);
/* Ends the helper. */
void channel_close(void);
/* In a child: lets go of the parent's helper. */
void channel_leave(void);

/* Sends two pieces as a message, with a descriptor unless that is negative. The kernel does the
 * reading, so a bad address is an error and no fault. Returns 0 or minus the error's number. */
long channel_send(const void *head, size_t head_size, const void *body, size_t body_size, int descriptor);
/* Waits for a message, which lasts until the next. Returns NULL if the helper has ended or hangs. */
const message *channel_receive(void);

#pragma GCC visibility pop
