#include "tensorlife/marks.h"

int main(void) {
  tensorlife_scope_end(); /* Unpaired ends are ignored. */
  tensorlife_keep_end();
  tensorlife_scope_begin(NULL);
  tensorlife_keep(NULL);
  tensorlife_keep_begin();
  tensorlife_keep_end();
  tensorlife_scope_end();
  tensorlife_step();
  return tensorlife_find_shim() ? 7 : 0;
}
