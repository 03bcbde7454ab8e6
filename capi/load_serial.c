/* glibc numbers the objects that it loads, in a private field of struct link_map: l_serial, which
 * follows l_relro_addr and l_relro_size. The values of those in our own record show where it is. */
#include "load_serial.h"

#include <dlfcn.h>
#include <stddef.h>

#include "stack.h"

/* In words; 0 if it was not found. */
static size_t serial_index;

uint64_t load_serial(const struct link_map *library) { return serial_index ? ((const uint64_t *)library)[serial_index] : 0; }

static int count_loads(struct dl_phdr_info *info, size_t size, void *loads) {
  *(uint64_t *)loads = info->dlpi_adds;
  return 1;
}

static const Elf64_Phdr *own_relro(void) {
  __attribute__((visibility("hidden"))) extern const Elf64_Ehdr __ehdr_start;
  const Elf64_Phdr *segments = (const Elf64_Phdr *)((uintptr_t)&__ehdr_start + __ehdr_start.e_phoff);
  for (int i = 0; i < __ehdr_start.e_phnum; i++)
    if (segments[i].p_type == PT_GNU_RELRO) return &segments[i];
  return NULL;
}

__attribute__((constructor)) static void find_serial(void) {
  enum { MAX_WORDS = 256 };
  const Elf64_Phdr *relro = own_relro();
  Dl_info unused;
  struct link_map *own;
  if (!relro || !dladdr1(&serial_index, &unused, (void **)&own, RTLD_DL_LINKMAP) || !own->l_prev) return;
  uint64_t loads = 0;
  dl_iterate_phdr(count_loads, &loads);
  const uint64_t *words = (const uint64_t *)own, *earlier = (const uint64_t *)own->l_prev;
  for (size_t i = 2; i < MAX_WORDS; i++) {
    if ((uintptr_t)&words[i] % PAGE_BYTES == 0 && !page_is_readable((uintptr_t)&words[i])) return;
    if (words[i - 2] != relro->p_vaddr || words[i - 1] != relro->p_memsz) continue;
    if (earlier[i] < words[i] && words[i] < loads) serial_index = i;
    return;
  }
}
