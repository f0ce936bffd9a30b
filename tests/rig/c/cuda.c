/* A stand-in for libcuda, built against NVIDIA's header. A GPU's address is no pointer, and needs its own context.
 *
 * CUDA_GPUS lists their PCI addresses. CUDA_SLOW and CUDA_WRONG each give a GPU's index, and using the GPU of
 * CUDA_UNTOUCHABLE aborts. */
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ADDRESS_CHARS = 13, OWNER_SHIFT = 56 };
static const double RATE = 1e9;
static int current = -1;

static int is(const char *fault, int gpu) { return getenv(fault) && atoi(getenv(fault)) == gpu; }
static int gpu_of(CUcontext context) { return (intptr_t)context - 1; }
static void *memory(CUdeviceptr address, int gpu) {
    return address >> OWNER_SHIFT == gpu + 1 ? (void *)(address & ((1ull << OWNER_SHIFT) - 1)) : NULL;
}

static CUresult copy(char *target, const void *source, size_t size, int one, int other) {
    struct timespec end;
    if (!target || !source) return CUDA_ERROR_INVALID_VALUE;
    clock_gettime(CLOCK_MONOTONIC, &end);
    memcpy(target, source, size);
    target[0] += is("CUDA_WRONG", one) || is("CUDA_WRONG", other);
    long nanoseconds = end.tv_nsec + size / RATE * 1e9 * (is("CUDA_SLOW", one) || is("CUDA_SLOW", other) ? 2 : 1);
    end = (struct timespec){end.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) { return getenv("CUDA_GPUS") ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuGetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : NULL;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuDeviceGetCount(int *count) { return *count = (strlen(getenv("CUDA_GPUS")) + 1) / ADDRESS_CHARS, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int index) { return *device = index, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int room, CUdevice device) { return snprintf(name, room, "NVIDIA H100"), CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char *address, int room, CUdevice device) {
    return snprintf(address, room, "%.12s", getenv("CUDA_GPUS") + device * ADDRESS_CHARS), CUDA_SUCCESS;
}
CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) { return *can = 1, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    return *context = (CUcontext)(intptr_t)(device + 1), is("CUDA_UNTOUCHABLE", device) ? abort(), 0 : CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) { return current = gpu_of(context), CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return current < 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS; }
CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
    static char is_on[64][64];
    return is_on[current][gpu_of(peer)]++ ? CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED : CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
    return *address = (uintptr_t)calloc(size, 1) | (current + 1ull) << OWNER_SHIFT, CUDA_SUCCESS;
}
CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) { return *address = calloc(size, 1), CUDA_SUCCESS; }
CUresult cuMemcpyHtoD(CUdeviceptr target, const void *source, size_t size) { return copy(memory(target, current), source, size, current, current); }
CUresult cuMemcpyDtoH(void *target, CUdeviceptr source, size_t size) { return copy(target, memory(source, current), size, current, current); }
CUresult cuMemcpyPeer(CUdeviceptr target, CUcontext to, CUdeviceptr source, CUcontext from, size_t size) {
    return copy(memory(target, gpu_of(to)), memory(source, gpu_of(from)), size, gpu_of(to), gpu_of(from));
}
