/* When preloaded, aborts the worker of the system source, which alone lists this folder. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

DIR *opendir(const char *path) {
  if (!strcmp(path, "/sys/bus/pci/devices"))
    abort();
  int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return folder < 0 ? NULL : fdopendir(folder);
}
