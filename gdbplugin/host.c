/* Go cannot call a C function pointer itself. */
#include "abi.h"

int jitbt_host_read(jitbt_read_fn read, uint64_t addr, void *buffer, size_t size) {
  int done = 0;
  read(addr, buffer, size, &done);
  return done;
}

const char *jitbt_host_query(jitbt_query_fn query, int of_files) {
  const char *json = NULL;
  query(of_files, &json);
  return json;
}
