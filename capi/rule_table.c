/* The tables that rule.h describes. */
#include <stdatomic.h>
#include <string.h>

#include "rule.h"

uint64_t briefs[1 << BRIEFS_BITS];

static atomic_uint current_epoch = 1;

uint32_t rule_epoch(void) { return current_epoch; }

enum { SITE_WORDS = sizeof(rule_site) / sizeof(uint64_t) };

/* A slot's version is odd while it is written. A reader that sees it odd or
 * changed takes that as a miss, and a second writer gives up. */
typedef struct {
  _Alignas(64) atomic_uint version;
  atomic_uint epoch;
  atomic_uintptr_t key;
  atomic_uint_least64_t site[SITE_WORDS];
} site_slot;

/* All pcs of a granule share a set, so a range is forgotten without a search of the
 * whole table. Neighbours in the code are neighbours in a way, which spares the caches. */
enum { SETS = 1 << 12, WAYS = 8, GRANULE = 16 };
static site_slot sites[WAYS][SETS];

static unsigned set_of(uintptr_t pc) { return (pc / GRANULE + (pc / GRANULE / SETS * SCATTER >> 32)) % SETS; }

/* No code lies in the upper half of the address space. */
static uintptr_t key_of(uintptr_t pc, bool interrupted) { return (intptr_t)pc <= 0 ? UINTPTR_MAX : pc << 1 | interrupted; }

bool find_site(uintptr_t pc, bool interrupted, rule_site *site) {
  uintptr_t key = key_of(pc, interrupted);
  for (unsigned set = set_of(pc), way = 0; way < WAYS; way++) {
    site_slot *slot = &sites[way][set];
    unsigned version = slot->version;
    if (slot->key != key || slot->epoch != current_epoch) continue;
    for (size_t i = 0; i < SITE_WORDS; i++) {
      uint64_t word = slot->site[i];
      memcpy((char *)site + i * sizeof word, &word, sizeof word);
    }
    return version % 2 == 0 && slot->version == version;
  }
  return false;
}

static site_slot *slot_for(uintptr_t pc, uintptr_t key) {
  static atomic_uint evictions;
  unsigned set = set_of(pc);
  for (int way = 0; way < WAYS; way++)
    if (sites[way][set].key == key) return &sites[way][set];
  for (int way = 0; way < WAYS; way++)
    if (sites[way][set].epoch != current_epoch) return &sites[way][set];
  return &sites[evictions++ % WAYS][set];
}

static void store_site(uintptr_t pc, uintptr_t key, const rule_site *site, uint32_t epoch) {
  site_slot *slot = slot_for(pc, key);
  unsigned version = slot->version;
  if (version % 2 != 0 || !atomic_compare_exchange_strong(&slot->version, &version, version + 1)) return;
  uint64_t words[SITE_WORDS];
  memcpy(words, site, sizeof words);
  slot->key = key;
  slot->epoch = epoch;
  for (size_t i = 0; i < SITE_WORDS; i++) slot->site[i] = words[i];
  slot->version = version + 2;
}

void remember_site(uintptr_t pc, bool interrupted, const rule_site *site, uint32_t epoch) {
  if (epoch == current_epoch && (intptr_t)pc > 0 && site->guard.kind != GUARD_GENERATED)
    store_site(pc, key_of(pc, interrupted), site, epoch);
}

void remember_brief(uintptr_t pc, const rule_site *site, uint32_t epoch) {
  uint64_t tag = pc >> BRIEFS_BITS, *word = &briefs[pc % (1 << BRIEFS_BITS)];
  uint32_t brief = frame_rules[site->rule].brief, salt = salt_of(&site->guard);
  uint64_t old = __atomic_load_n(word, __ATOMIC_RELAXED), new = (tag ^ salt) << 32 | brief;
  /* Only a word that may be stale gives way, lest every thread fight for its cache line. */
  if (brief == BRIEF_NONE || tag >= SALTED || old == new || (old != 0 && !(old >> 32 & SALTED))) return;
  __atomic_store_n(word, new, __ATOMIC_SEQ_CST);
  /* forget_all_rules may have passed this word just before. */
  if (epoch != current_epoch) __atomic_store_n(word, 0, __ATOMIC_SEQ_CST);
}

static _Atomic(prepared_table *) prepared;
static atomic_uint prepared_readers;

/* Returns the first region that ends after addr, or NULL. */
static prepared_region *region_from(const prepared_layer *layer, uintptr_t addr) {
  size_t low = 0, high = layer->region_count - 1;
  if (layer->regions[high].end <= addr) return NULL;
  while (low < high && layer->regions[low].end <= addr) {
    size_t middle = (low + high) / 2;
    if (layer->regions[middle].end <= addr) low = middle + 1;
    else high = middle;
  }
  return &layer->regions[low];
}

static bool search_prepared(const prepared_table *table, uintptr_t pc, bool interrupted, rule_site *site) {
  uintptr_t addr = pc - !interrupted;
  for (const prepared_layer *layer = table->layers; layer->region_count > 0; layer++) {
    const prepared_region *region = region_from(layer, addr);
    if (!region || addr < region->start) continue;
    const prepared_row *row = &layer->rows[region->first_row];
    for (size_t count = region->row_count; count > 1; count -= count / 2)
      if (row[count / 2].offset <= addr - region->start) row += count / 2;
    *site = (rule_site){region->guard, row->rule, pc - region->start};
    return site->rule != 0 && !__atomic_load_n(&region->forgotten, __ATOMIC_SEQ_CST);
  }
  return false;
}

bool find_prepared(uintptr_t pc, bool interrupted, bool last_resort, rule_site *site, uint32_t *epoch) {
  if (!prepared) return false;
  prepared_readers++;
  const prepared_table *table = prepared;
  *epoch = table->epoch;
  bool found = search_prepared(table, pc, interrupted, site);
  prepared_readers--;
  return found && (last_resort || (*epoch == current_epoch && site->guard.kind != GUARD_GENERATED));
}

bool publish_prepared(prepared_table *table) {
  prepared = table;
  return prepared_readers == 0;
}

/* Only the first layer can have generated code. */
static void forget_prepared(const prepared_layer *layer, uintptr_t start, uintptr_t end) {
  prepared_region *region = layer->region_count > 0 ? region_from(layer, start) : NULL;
  for (; region && region < layer->regions + layer->region_count && region->start < end; region++)
    if (region->guard.kind == GUARD_CODE) __atomic_store_n(&region->forgotten, true, __ATOMIC_SEQ_CST);
}

static void forget_in_set(unsigned set, uintptr_t start, uintptr_t end) {
  for (int way = 0; way < WAYS; way++) {
    site_slot *slot = &sites[way][set];
    uintptr_t key = slot->key;
    if (key != 0 && start <= key >> 1 && key >> 1 <= end) slot->epoch = 0;
  }
}

static void forget_all_rules(void) {
  current_epoch++;
  for (int i = 0; i < 1 << BRIEFS_BITS; i++)
    if (__atomic_load_n(&briefs[i], __ATOMIC_SEQ_CST)) __atomic_store_n(&briefs[i], 0, __ATOMIC_SEQ_CST);
}

void rules_forget(uintptr_t start, uintptr_t end) {
  if (start == 0 && end == UINTPTR_MAX) {
    forget_all_rules();
    return;
  }
  if (prepared) forget_prepared(prepared->layers, start, end);
  if ((end - start) / GRANULE >= SETS)
    for (int set = 0; set < SETS; set++) forget_in_set(set, start, end);
  else
    for (uintptr_t granule = start / GRANULE; granule <= end / GRANULE; granule++)
      forget_in_set(set_of(granule * GRANULE), start, end);
}
