/* A preloaded stand-in for amdgpu, behind plain files at /dev/kfd and /dev/dri/renderD*. It answers as
 * much as the ROCm runtimes need to start, from the topology that is mounted on /sys.
 *
 * GPU_DRIVER_REFUSE is the number of a KFD request to refuse, in hexadecimal. */
#define _GNU_SOURCE
#include <libdrm/amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

enum { NO_DEVICE = 0, KFD = 1, DRM_MAJOR = 226, KFD_MAJOR = 240, MAX_NODES = 128 };
/* Newer than the header that this is built with. */
enum { KFD_RUNTIME_ENABLE = 0x25 };

/* KFD, or a render node's minor number. */
static int device_at(const char *path) {
  int minor = NO_DEVICE;
  sscanf(path, "/dev/dri/renderD%d", &minor);
  return strcmp(path, "/dev/kfd") ? minor : KFD;
}

static int device_behind(int fd) {
  char link[32], path[64] = "";
  int saved = errno;
  sprintf(link, "/proc/self/fd/%d", fd);
  int found = fd >= 0 && readlink(link, path, sizeof path - 1) > 0;
  errno = saved;
  return found ? device_at(path) : NO_DEVICE;
}

/* The number after `key` in a file of a node, or with no key the file's own. Zero if there is none. */
static uint64_t node_number(int node, const char *name, const char *key) {
  char path[128], word[64];
  unsigned long long value = 0;
  sprintf(path, "/sys/devices/virtual/kfd/kfd/topology/nodes/%d/%s", node, name);
  FILE *file = fopen(path, "r");
  if (!file)
    return 0;
  int found = !key && fscanf(file, "%llu", &value) == 1;
  while (!found && key && fscanf(file, "%63s %llu", word, &value) == 2)
    found = !strcmp(word, key);
  fclose(file);
  return found ? value : 0;
}

static int answer_kfd(unsigned number, void *arguments) {
  static uint32_t last_id;
  const char *refused = getenv("GPU_DRIVER_REFUSE");
  if (refused && strtoul(refused, NULL, 16) == number)
    return EINVAL;

  switch (number) {
  case _IOC_NR(AMDKFD_IOC_GET_VERSION):
    *(struct kfd_ioctl_get_version_args *)arguments = (struct kfd_ioctl_get_version_args){1, 14};
    return 0;
  case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS): {
    struct kfd_ioctl_get_clock_counters_args *clocks = arguments;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    clocks->system_clock_freq = 1000000000;
    clocks->system_clock_counter = now.tv_sec * clocks->system_clock_freq + now.tv_nsec;
    clocks->cpu_clock_counter = clocks->gpu_clock_counter = clocks->system_clock_counter;
    return 0;
  }
  case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW): {
    struct kfd_ioctl_get_process_apertures_new_args *request = arguments;
    struct kfd_process_device_apertures *apertures = (void *)request->kfd_process_device_apertures_ptr;
    unsigned count = 0;
    for (int node = 0; node < MAX_NODES && count < request->num_of_nodes; node++) {
      uint32_t gpu_id = node_number(node, "gpu_id", NULL);
      if (gpu_id)
        apertures[count++] = (struct kfd_process_device_apertures){
            .gpu_id = gpu_id,
            .lds_base = 1ull << 48,     .lds_limit = (1ull << 48) + UINT32_MAX,
            .scratch_base = 2ull << 48, .scratch_limit = (2ull << 48) + UINT32_MAX,
            .gpuvm_base = 1 << 24,      .gpuvm_limit = (1ull << 47) - 1,
        };
    }
    request->num_of_nodes = count;
    return 0;
  }
  case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
    ((struct kfd_ioctl_alloc_memory_of_gpu_args *)arguments)->handle = __sync_add_and_fetch(&last_id, 1);
    ((struct kfd_ioctl_alloc_memory_of_gpu_args *)arguments)->mmap_offset = 0;
    return 0;
  case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
  case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU): {
    struct kfd_ioctl_map_memory_to_gpu_args *mapping = arguments;
    mapping->n_success = mapping->n_devices;
    return 0;
  }
  case _IOC_NR(AMDKFD_IOC_CREATE_EVENT): {
    struct kfd_ioctl_create_event_args *event = arguments;
    event->event_id = event->event_slot_index = __sync_add_and_fetch(&last_id, 1) % KFD_SIGNAL_EVENT_LIMIT;
    event->event_page_offset = 1ull << 62;
    return 0;
  }
  case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
    usleep(1000);
    ((struct kfd_ioctl_wait_events_args *)arguments)->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    return 0;
  case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE): {
    struct kfd_ioctl_set_xnack_mode_args *mode = arguments;
    int is_turning_on = mode->xnack_enabled > 0;
    mode->xnack_enabled = 0;
    return is_turning_on ? EPERM : 0;
  }
  }
  /* What is left only sets state. Later requests are a debugger's, which runtimes do without. */
  return number <= KFD_RUNTIME_ENABLE ? 0 : EINVAL;
}

static void give_text(char *buffer, __kernel_size_t *room, const char *text) {
  if (buffer)
    memcpy(buffer, text, *room < strlen(text) ? *room : strlen(text));
  *room = strlen(text);
}

static int answer_drm(int minor, unsigned long request, void *arguments) {
  if (_IOC_NR(request) == _IOC_NR(DRM_IOCTL_VERSION)) {
    struct drm_version *version = arguments;
    version->version_major = 3, version->version_minor = 57, version->version_patchlevel = 0;
    give_text(version->name, &version->name_len, "amdgpu");
    give_text(version->date, &version->date_len, "20150101");
    give_text(version->desc, &version->desc_len, "AMD GPU");
    return 0;
  }
  if (_IOC_NR(request) != _IOC_NR(DRM_IOCTL_AMDGPU_INFO))
    return EINVAL;

  struct drm_amdgpu_info *query = arguments;
  void *reply = (void *)query->return_pointer;
  memset(reply, 0, query->return_size);
  if (query->query == AMDGPU_INFO_ACCEL_WORKING)
    *(uint32_t *)reply = 1;
  if (query->query == AMDGPU_INFO_DEV_INFO) {
    int node = 0;
    while (node < MAX_NODES && node_number(node, "properties", "drm_render_minor") != minor)
      node++;
    struct drm_amdgpu_info_device device = {
        .device_id = node_number(node, "properties", "device_id"),
        .pci_rev = node_number(node, "pci_revision", NULL),
        .family = AMDGPU_FAMILY_AI,
        .vram_type = AMDGPU_VRAM_TYPE_HBM,
        .gpu_counter_freq = 100000,
        .virtual_address_offset = 2 << 20,
        .virtual_address_max = 1ull << 47,
        .virtual_address_alignment = 4096,
    };
    memcpy(reply, &device, query->return_size < sizeof device ? query->return_size : sizeof device);
  }
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *arguments = va_arg(rest, void *);
  va_end(rest);
  int device = device_behind(fd);
  if (device == NO_DEVICE)
    return syscall(SYS_ioctl, fd, request, arguments);
  errno = device == KFD ? answer_kfd(_IOC_NR(request), arguments) : answer_drm(device, request, arguments);
  return errno ? -1 : 0;
}

/* A device's memory is only memory. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
  if (!(flags & MAP_ANONYMOUS) && device_behind(fd))
    flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, fd = -1, offset = 0;
  return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

static int as_device(int result, struct stat *status, int device) {
  if (!result && device) {
    status->st_mode = S_IFCHR | (status->st_mode & 0777);
    status->st_rdev = device == KFD ? makedev(KFD_MAJOR, 0) : makedev(DRM_MAJOR, device);
  }
  return result;
}

int stat(const char *path, struct stat *status) {
  return as_device(syscall(SYS_newfstatat, AT_FDCWD, path, status, 0), status, device_at(path));
}

int fstat(int fd, struct stat *status) {
  return as_device(syscall(SYS_fstat, fd, status), status, device_behind(fd));
}

/* The other names under which libraries call those. */
void *mmap64(void *a, size_t s, int p, int f, int fd, off64_t o) { return mmap(a, s, p, f, fd, o); }
int stat64(const char *path, struct stat64 *status) { return stat(path, (void *)status); }
int fstat64(int fd, struct stat64 *status) { return fstat(fd, (void *)status); }
int __xstat(int version, const char *path, struct stat *status) { return stat(path, status); }
int __xstat64(int version, const char *path, struct stat *status) { return stat(path, status); }
int __fxstat(int version, int fd, struct stat *status) { return fstat(fd, status); }
int __fxstat64(int version, int fd, struct stat *status) { return fstat(fd, status); }
