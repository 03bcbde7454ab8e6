/* Preloaded into the programs that the tests debug. It adds no frame to their stops. */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under Yama, a second gdb may attach only by invitation. */
__attribute__((constructor)) static void allow_attach(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

/* gcore would write out all of a JIT's 2 GB reservation. The pages that the JIT
   goes on to use are mapped afresh, and so are dumped as usual. */
void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset) {
  void *start = (void *)syscall(SYS_mmap, hint, size, protection, flags, fd, offset);
  if (start != MAP_FAILED && protection == PROT_NONE && size >= 1ul << 30)
    madvise(start, size, MADV_DONTDUMP);
  return start;
}

void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));
