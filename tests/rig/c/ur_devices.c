/* The benchmark's floor for urinfo: starts the loader of 2025.2 or later, finds its devices, and reads nothing of them. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

#define MOST 16
#define ALL_DEVICE_TYPES 2
#define CALL(name, ...) ((int (*)())dlsym(loader, #name))(__VA_ARGS__)

int main(void) {
  void *loader = dlopen(getenv("PROBE_HOST_LIB_UR"), RTLD_LAZY), *config, *adapters[MOST], *platforms[MOST];
  uint32_t adapter_count = 0, found = 0;
  if (!loader || CALL(urLoaderConfigCreate, &config) ||
      CALL(urLoaderConfigEnableLayer, config, "UR_LAYER_FULL_VALIDATION") || CALL(urLoaderInit, 0, config) ||
      CALL(urAdapterGet, 0, NULL, &adapter_count) || adapter_count > MOST ||
      CALL(urAdapterGet, adapter_count, adapters, NULL))
    return 1;
  for (uint32_t adapter = 0; adapter < adapter_count; adapter++) {
    uint32_t platform_count = 0;
    if (CALL(urPlatformGet, adapters[adapter], 0, NULL, &platform_count) || platform_count > MOST ||
        CALL(urPlatformGet, adapters[adapter], platform_count, platforms, NULL))
      continue;
    for (uint32_t platform = 0, count = 0; platform < platform_count; platform++, found += count)
      CALL(urDeviceGet, platforms[platform], ALL_DEVICE_TYPES, 0, NULL, &count);
  }
  /* Without the libraries' destructors, which a worker does not run either. */
  _Exit(found == 0);
}
