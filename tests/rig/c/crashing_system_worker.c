/* When preloaded, aborts the worker of the system source and no other process. */
#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void on_load(int count, char **arguments) {
  if (count > 2 && !strcmp(arguments[1], "--host-worker") && !strcmp(arguments[2], "system"))
    abort();
}
