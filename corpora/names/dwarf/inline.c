#include "inline.h"
volatile int sink;
void outer(struct shared *s) { inlined_step(s); sink = VALUE; }
