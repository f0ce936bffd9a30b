/* Preloaded before gpu_driver.c, so that the real ROCr can copy. One thread plays every GPU's SDMA rings.
 *
 * COPY_RATE is in bytes a second. COPY_SLOW, COPY_WRONG, COPY_STUCK and COPY_IDLE each name a gpu_id whose engines
 * run at half that rate, change a byte, never finish a copy, or finish without copying. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_RINGS = 512, NOP = 0, COPY = 1, FENCE = 5, TRAP = 6, POLL = 8, ATOMIC = 10, TIMESTAMP = 13 };

static struct ring {
    struct kfd_ioctl_create_queue_args made;
    double free_at;
} rings[MAX_RINGS];
static _Atomic int ring_count;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static int has(const struct ring *ring, const char *fault) {
    const char *id = getenv(fault);
    return id && strtoul(id, NULL, 10) == ring->made.gpu_id;
}

static void *pointer_at(const uint32_t *words) {
    void *pointer;
    return *(void **)memcpy(&pointer, words, sizeof pointer);
}

/* Gives the packet's length in words, or 0 if it must wait. */
static int run(struct ring *ring, const uint32_t *packet) {
    int opcode = packet[0] & 0xff;
    if (opcode == COPY) {
        size_t size = packet[1] + 1ul;
        if (has(ring, "COPY_STUCK")) return 0;
        ring->free_at = (ring->free_at ?: now()) + size / atof(getenv("COPY_RATE")) * (has(ring, "COPY_SLOW") ? 2 : 1);
        if (!has(ring, "COPY_IDLE")) memcpy(pointer_at(packet + 5), pointer_at(packet + 3), size);
        if (has(ring, "COPY_WRONG")) ((char *)pointer_at(packet + 5))[size - 1] += 1;
        return 7;
    }
    if (now() < ring->free_at) return 0;
    ring->free_at = 0;
    switch (opcode) {
    case NOP: return 1 + (packet[0] >> 16 & 0x3fff);
    case FENCE: return __atomic_store_n((uint32_t *)pointer_at(packet + 1), packet[3], __ATOMIC_RELEASE), 4;
    case TRAP: return 2;
    case POLL: return packet[0] >> 31 && (*(volatile uint32_t *)pointer_at(packet + 1) & packet[4]) != packet[3] ? 0 : 6;
    case ATOMIC: return __atomic_add_fetch((uint64_t *)pointer_at(packet + 1), (uint64_t)pointer_at(packet + 3), __ATOMIC_RELEASE), 8;
    case TIMESTAMP: return 3;
    }
    abort();
}

static void *play(void *unused) {
    for (;; usleep(50))
        for (struct ring *ring = rings; ring < rings + ring_count; ring++) {
            volatile uint64_t *read = (void *)ring->made.read_pointer_address, *written = (void *)ring->made.write_pointer_address;
            for (int words = 1; words && *read != *written; *read += 4 * words)
                words = run(ring, (void *)(ring->made.ring_base_address + *read % ring->made.ring_size));
        }
    return NULL;
}

int ioctl(int fd, unsigned long request, ...) {
    static int queues;
    va_list rest;
    va_start(rest, request);
    struct kfd_ioctl_create_queue_args *queue = va_arg(rest, void *);
    va_end(rest);
    if (_IOC_TYPE(request) != 'K' || _IOC_NR(request) != _IOC_NR(AMDKFD_IOC_CREATE_QUEUE))
        return ((int (*)(int, unsigned long, void *))dlsym(RTLD_NEXT, "ioctl"))(fd, request, queue);

    queue->queue_id = queues++;
    queue->doorbell_offset = 3ull << 62 | 8 * queue->queue_id;
    if (queue->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL) {
        pthread_t thread;
        rings[ring_count].made = *queue;
        if (!ring_count++) pthread_create(&thread, NULL, play, NULL);
    }
    return 0;
}
