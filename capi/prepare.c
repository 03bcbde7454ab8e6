/* Puts together the table that jitbt_prepare publishes, and frees earlier ones. */
#include "jitbt.h"
#include "job.h"
#include "lock.h"
#include "stack.h"
#include "system.h"

/* A layer's regions and rows lie in one block, which passes from table to table while its module stays. */
typedef struct {
  answer block;       /* without bytes unless this table must free it */
  size_t index_plus_1; /* in the last table, if it comes from there */
} layer_memory;

/* One mapping holds this, the layers and their memories. */
typedef struct table {
  prepared_table shared;
  layer_memory *memories;
  size_t count, capacity;
  struct table *older; /* which a capture may still be reading */
} table;

static table *published, *draft;
static uint64_t published_count;

static size_t table_size(size_t capacity) {
  return sizeof(table) + (capacity + 1) * sizeof(prepared_layer) + capacity * sizeof(layer_memory);
}

static void free_tables(table **first) {
  for (table *old; (old = *first); unmap_memory(old, table_size(old->capacity))) {
    for (size_t i = 0; i < old->count; i++) free_answer(&old->memories[i].block);
    *first = old->older;
  }
}

static void begin_draft(job *job, uint32_t capacity) {
  free_tables(&draft);
  if (!(draft = map_memory(table_size(capacity)))) {
    job->lacks_memory = true;
    return;
  }
  prepared_layer *layers = (prepared_layer *)(draft + 1);
  *draft = (table){{job->request.epoch, layers}, (layer_memory *)(layers + capacity + 1), .capacity = capacity};
}

static bool add_layer(answer *block, size_t region_count) {
  if (!is_whole(block) || region_count == 0 || region_count > block->size / sizeof(prepared_region)) return false;
  prepared_region *regions = block->bytes;
  prepared_row *rows = (prepared_row *)(regions + region_count);
  size_t row_count = (block->size - region_count * sizeof *regions) / sizeof *rows;
  for (size_t i = 0; i < row_count; i++) rows[i].rule = own_rule_number(rows[i].rule);
  draft->shared.layers[draft->count] = (prepared_layer){regions, rows, region_count};
  draft->memories[draft->count++].block = *block;
  *block = (answer){0};
  return true;
}

static bool keep_layer(size_t index) {
  if (!published || index >= published->count) return false;
  draft->shared.layers[draft->count] = published->shared.layers[index];
  draft->memories[draft->count++].index_plus_1 = index + 1;
  return true;
}

static bool take_table(job *job, const message *said) {
  if (said->head.kind == SAY_TABLE) return begin_draft(job, said->head.a), true;
  if (job->lacks_memory) return true;
  if (!draft || draft->count == draft->capacity) return false;
  return said->head.kind == SAY_LAYER ? add_layer(&job->answer, said->head.a) : keep_layer(said->head.a);
}

static void publish_draft(void) {
  for (layer_memory *memory = draft->memories; memory < draft->memories + draft->count; memory++) {
    if (!memory->index_plus_1) continue;
    answer *old = &published->memories[memory->index_plus_1 - 1].block;
    memory->block = *old, old->bytes = NULL;
  }
  draft->older = published, published = draft, draft = NULL;
  published_count++;
  if (publish_prepared(&published->shared)) free_tables(&published->older);
}

int jitbt_prepare(void) {
  first_window((uintptr_t)__builtin_frame_address(0), true);
  job job = {.request = {ASK_PREPARE}, .take_table = take_table};
  if (!lock_for_job(&job)) return -1;
  job.request.count = published_count;
  bool done = run_locked_job(&job) && draft;
  if (done) publish_draft();
  free_tables(&draft);
  free_answer(&job.answer);
  unlock();
  return done ? 0 : -1;
}
