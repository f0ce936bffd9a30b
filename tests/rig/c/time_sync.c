// Preloaded, it gives the clock's greatest error that CLOCK_ERROR has, in microseconds. A test may not set the real one.
#include <stdlib.h>
#include <sys/timex.h>

int adjtimex(struct timex *state) {
    state->maxerror = atol(getenv("CLOCK_ERROR"));
    return 0;
}
