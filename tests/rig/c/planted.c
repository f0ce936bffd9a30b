// A library that leaves a mark in the current folder as soon as it is loaded.

#include <fcntl.h>

__attribute__((constructor)) static void leave_mark(void) { creat("planted-ran", 0644); }
