/* When preloaded, aborts the worker of the system source, which alone resolves this folder. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>

char *realpath(const char *path, char *buffer) {
  if (!strcmp(path, "/sys/bus/pci/devices"))
    abort();
  char *real = canonicalize_file_name(path);
  return real && buffer ? strcpy(buffer, real) : real;
}
