// Preloaded, it moves the wall clock by CLOCK_OFFSET seconds.
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t id, struct timespec *time) {
    const char *offset = getenv("CLOCK_OFFSET");
    int status = syscall(SYS_clock_gettime, id, time);
    if (id == CLOCK_REALTIME && offset) time->tv_sec += atol(offset);
    return status;
}
