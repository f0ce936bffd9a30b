// Preloaded, it gives each /dev/infiniband/umadN a relay to ibsim, whose own preload knows one adapter a process.
// Run as a program, it is that relay: it passes datagrams through the real libibumad, and logs each one's method.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { HEADER = 64, MAD = 256 };

#ifdef RELAY
#include <infiniband/umad.h>
#include <signal.h>

/* Ends the wait in accept. The simulator has few places, and only a clean exit frees one. */
static void interrupt(int signal) {}

int main(int count, char **words) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = interrupt}, NULL);
    struct sockaddr_un place = {AF_UNIX};
    strncpy(place.sun_path, words[1], sizeof place.sun_path - 1);
    int port = umad_open_port(NULL, 0), server = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    int agents[] = {umad_register(port, 0x81, 1, 0, NULL), umad_register(port, 0x04, 1, 0, NULL)};
    if (port < 0 || bind(server, (void *)&place, sizeof place) || listen(server, 1)) return 1;
    for (int client; (client = accept(server, NULL, NULL)) >= 0; close(client)) {
        unsigned char outer[HEADER + MAD], inner[HEADER + MAD];
        while (read(client, outer, sizeof outer) == sizeof outer) {
            struct ib_user_mad *own = (void *)outer;
            dprintf(1, "method %d retries %u\n", outer[HEADER + 3], own->retries);
            size_t header = umad_size();
            int length = MAD;
            memcpy(inner, outer, header);
            memcpy(inner + header, outer + HEADER, MAD);
            umad_send(port, agents[outer[HEADER + 1] == 0x04], inner, MAD, 300, 0);
            own->status = umad_recv(port, inner, &length, 300) < 0 ? ETIMEDOUT : umad_status(inner);
            memcpy(outer + HEADER, inner + header, MAD);
            if (write(client, outer, sizeof outer) < 0) break;
        }
    }
}
#else
int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    if (!strstr(path, "/dev/infiniband/umad")) return ((typeof(&open64))dlsym(RTLD_NEXT, "open64"))(path, flags, mode);
    struct sockaddr_un place = {AF_UNIX};
    strncpy(place.sun_path, path, sizeof place.sun_path - 1);
    int relay = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return connect(relay, (void *)&place, sizeof place) ? -1 : relay;
}

int ioctl(int file, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    return (request >> 8 & 0xff) == 0x1b ? 0 : ((typeof(&ioctl))dlsym(RTLD_NEXT, "ioctl"))(file, request, argument);
}
#endif
