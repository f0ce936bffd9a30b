/* An AMD SMI that misbehaves as the variable FAULT or the macro FIXED_FAULT says. It is for faults
 * alone: values are tested against the real library.
 * It has two sockets with a NIC each, and fills in nothing. */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static int is(const char *fault) {
#ifdef FIXED_FAULT
  return !strcmp(FIXED_FAULT, fault);
#else
  return getenv("FAULT") && !strcmp(getenv("FAULT"), fault);
#endif
}

/* Like a process that a driver holds, one that is traced cannot be collected. The tracer lets go once
 * RELEASE_FILE is there, or after a minute. */
static void exit_while_held(void) {
  int ready[2], traced[2];
  char is_traced = 0;
  pid_t worker = getpid();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  /* The host kills what it finds below a worker, so the tracer is made init's child. */
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  if (pipe(ready) == 0 && pipe(traced) == 0 && fork() == 0) {
    setsid();
    if (fork() != 0)
      _exit(0);
    is_traced = read(ready[0], &is_traced, 1) == 1 && ptrace(PTRACE_SEIZE, worker, 0, 0) == 0;
    if (write(traced[1], &is_traced, 1) != 1)
      _exit(1);
    for (int fd = 0; fd < 64; fd++)
      close(fd);
    for (int turn = 0; is_traced && turn < 6000 && access(getenv("RELEASE_FILE"), F_OK); turn++)
      usleep(10000);
    _exit(0);
  }
  /* Before the tracing begins, since SIGCHLD would stop a traced process for good. */
  wait(NULL);
  if (write(ready[1], "", 1) != 1 || read(traced[0], &is_traced, 1) != 1 || !is_traced)
    fputs("cannot trace\n", stderr);
  _exit(0);
}

static void hang(void) {
  signal(SIGTERM, SIG_IGN);
  FILE *file = getenv("PID_FILE") ? fopen(getenv("PID_FILE"), "w") : NULL;
  if (file) {
    fprintf(file, "%d\n", getpid());
    fclose(file);
  }
  for (;;)
    pause();
}

__attribute__((constructor)) static void on_load(void) {
  if (is("crash-on-load"))
    raise(SIGBUS), raise(SIGBUS);
}

uint32_t amdsmi_get_lib_version(uint32_t *words) {
  words[0] = is("future") ? 99 : 27;
  return 0;
}

uint32_t amdsmi_init(uint64_t flags) {
  if (is("crash") || is("future"))
    *(volatile int *)8 = 0;
  if (is("abort")) {
    fputs("assertion \033[2J failed; sorry\n", stderr);
    abort();
  }
  if (is("bad-alloc")) {
    fputs("terminate called after throwing an instance of 'std::bad_alloc'\n", stderr);
    abort();
  }
  if (is("exit"))
    exit(0);
  if (is("stuck"))
    exit_while_held();
  if (is("hang"))
    hang();
  if (is("fork-and-crash")) {
    if (fork() == 0)
      hang();
    abort();
  }
  if (is("fork-and-hang")) {
    if (fork() != 0)
      unsetenv("PID_FILE");
    hang();
  }
  if (is("daemon")) {
    if (fork() == 0 && daemon(1, 0) == 0)
      hang();
    while (access(getenv("PID_FILE"), F_OK))
      usleep(1000);
  }
  if (is("killed"))
    raise(SIGKILL);
  if (is("slow")) {
    fclose(fopen(getenv("PID_FILE"), "w"));
    while (access(getenv("RELEASE_FILE"), F_OK))
      usleep(1000);
  }
  if (is("flood"))
    for (int i = 0; i < 200000; i++)
      puts("flooding stdout, line after line"), fputs("flooding stderr, line after line\n", stderr);
  while (is("flood-for-ever"))
    puts("flooding stdout"), fputs("flooding stderr\n", stderr);
  if (is("scribble"))
    for (int fd = 0; fd < 16; fd++)
      if (write(fd, "not a frame", 11) < 0)
        continue;
  return is("denied") ? 10 : 0;
}

uint32_t amdsmi_get_socket_handles(uint32_t *count, uintptr_t *sockets) {
  *count = 2;
  if (sockets)
    sockets[0] = 1, sockets[1] = 2;
  return 0;
}

uint32_t amdsmi_get_processor_handles_by_type(uintptr_t socket, uint32_t type, uintptr_t *nics, uint32_t *count) {
  *count = is("crash-on-second-nic");
  if (nics)
    *nics = socket;
  return 0;
}

uint32_t amdsmi_get_nic_asic_info(uintptr_t nic, void *info) {
  if (nic == 2)
    abort();
  return 2;
}
