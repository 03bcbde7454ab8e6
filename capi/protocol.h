/* What the library and its helper process say to each other. helper/protocol.go is the
 * twin of this file. Both come from one build, so there are no versions.
 *
 * They share a socket that keeps the bounds of messages. The library sends a request,
 * and then takes messages until SAY_DONE. It replies to those that begin with WANT, with
 * an int64_t that is minus the error's number on failure, and then any bytes. */
#pragma once
#include <stdint.h>

#include "rule.h"

enum request_kind {
  ASK_CAPTURE,          /* up to count addresses, from the registers; the answer is the addresses */
  ASK_PREPARE,          /* count is how many tables have been published; an answer comes before each SAY_LAYER */
  ASK_RESOLVE,          /* count pcs at address; the answer is jitbt_calls and then their strings, by offset */
  ASK_DESCRIBE,         /* the same; the answer is text */
  ASK_CHECK_DESCRIPTOR, /* count bytes at address, and a name */
};

enum { MAX_REGS = 33 };
_Static_assert((int)REG_COUNT <= (int)MAX_REGS, "a request holds every register");

typedef struct {
  uint64_t kind, address, count, name;
  uint64_t known, thread_pointer, regs[MAX_REGS];
  /* The state of the process. */
  uint64_t epoch, loads, unloads, user;
  /* What /proc would say, which may be out of reach. */
  uint64_t own_link_map, program_headers, program_name, vdso, loader, heap_end;
} request;

/* The comments give a, b and the body. */
enum message_kind {
  WANT_MEMORY,     /* address, size */
  WANT_FILE,       /* flags of open; the path. The reply carries a descriptor. */
  WANT_GUARD_KIND, /* pc */
  SAY_ALIVE,
  SAY_RULE,       /* the helper's number for it; a frame_rule and its instructions */
  SAY_SITES,      /* learned_sites */
  SAY_ANSWER,     /* its size */
  SAY_DATA,       /* the next bytes of the answer */
  SAY_TABLE,      /* the most layers that it will have */
  SAY_LAYER,      /* how many regions the answer begins with; the rest is rows */
  SAY_KEEP_LAYER, /* its index in the last table */
  SAY_DONE,       /* whether the job failed, how many calls it lists; why it failed or fell short */
  SAY_NOT_STARTED /* an error's number; what could not be done. It comes in place of the helper. */
};

/* The socket is also the helper's standard error, so what lacks this mark is its last words. */
enum { MESSAGE_MARK = 0x00b7f500, MAX_BODY = 32 << 10 };

typedef struct {
  uint32_t mark, kind;
  uint64_t a, b;
} message_head;

typedef struct {
  uint64_t pc, interrupted;
  rule_site site;
} learned_site;

/* The helper's descriptors. */
enum { HELPER_LIFELINE, HELPER_SOCKET, HELPER_ERRORS, HELPER_IMAGE };
