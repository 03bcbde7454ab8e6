/* Names for captured addresses. The engine only works out the answer: the program's
 * callback and file descriptor may block, so they are served outside the lock. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "host.h"

static void resolve(void *request) { goResolve(request); }
static void describe(void *request) { goDescribe(request); }

int jitbt_resolve(const uintptr_t *pcs, size_t count, int (*each)(const jitbt_call *, void *), void *data) {
  if (count == 0) return 0;
  if (!pcs || !each) return host_fail("the addresses or the callback are NULL");
  names_request request = {pcs, count};
  int result = host_run(resolve, &request) ? 0 : -1;
  for (size_t i = 0; i < request.size && result == 0; i++) result = each(&request.calls[i], data);
  for (size_t i = 0; i < request.size; i++) {
    free((char *)request.calls[i].function);
    free((char *)request.calls[i].file);
    free((char *)request.calls[i].module);
  }
  free(request.calls);
  return result;
}

static int write_all(int fd, const char *text, size_t size) {
  while (size > 0) {
    ssize_t written = write(fd, text, size);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return host_fail(strerror(errno));
    text += written, size -= written;
  }
  return 0;
}

int jitbt_print(const uintptr_t *pcs, size_t count, int fd) {
  if (count == 0) return 0;
  if (!pcs) return host_fail("the addresses are NULL");
  names_request request = {pcs, count};
  if (!host_run(describe, &request)) {
    for (size_t i = 0; i < count; i++) dprintf(fd, "#%-2zu 0x%016" PRIxPTR " in ?? ()\n", i, pcs[i]);
    return -1;
  }
  int result = write_all(fd, request.text, request.size);
  free(request.text);
  return result;
}
