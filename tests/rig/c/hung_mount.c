// Preloaded, it makes a lock on any file wait for good, as a network file system can.
#include <fcntl.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

int fcntl64(int descriptor, int command, ...) {
    va_list rest;
    va_start(rest, command);
    long argument = va_arg(rest, long);
    va_end(rest);
    while (command == F_SETLK) pause();
    return syscall(SYS_fcntl, descriptor, command, argument);
}
