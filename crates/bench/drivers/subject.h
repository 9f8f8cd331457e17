/* What both drivers share. The command line defines FUNCTION, ARITY and RESULT. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#if ARITY == 1
RESULT FUNCTION(double);
#define CALL(arguments) FUNCTION((arguments)[0])
#else
RESULT FUNCTION(double, double);
#define CALL(arguments) FUNCTION((arguments)[0], (arguments)[1])
#endif

/* Where newlib keeps errno. */
int *__errno(void) {
    static int number;
    return &number;
}

static uint64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
