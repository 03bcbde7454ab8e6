/* What names.c and names.go pass between them. */
#pragma once
#include "jitbt.h"

typedef struct {
  const uintptr_t *pcs;
  size_t count;
  /* The answer, which the asker frees: size calls with their strings, or size bytes of text. */
  jitbt_call *calls;
  char *text;
  size_t size;
} names_request;
