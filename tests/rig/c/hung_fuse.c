// Mounts a file system that takes each request and never answers. Not even SIGKILL frees a process that has asked.
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

int main(int count, char **arguments) {
    static char request[1 << 20], options[99];
    int device = open("/dev/fuse", O_RDWR);
    sprintf(options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
    if (count != 2 || mount("server", arguments[1], "fuse", 0, options) || read(device, request, sizeof request) < 0) return perror("mount"), 1;
    struct { struct fuse_out_header head; struct fuse_init_out init; } reply = {
        {sizeof reply, 0, ((struct fuse_in_header *)request)->unique}, {.major = 7, .minor = 31, .max_write = 4096}};
    if (write(device, &reply, sizeof reply) < 0 || daemon(0, 0)) return perror("start"), 1;
    while (read(device, request, sizeof request) > 0) {}
}
