/* A libFuzzer target that prints, as it exits, the nanoseconds an execution took in the best stretch. Stretches are
   short, so that some are free of the machine's other work. */
#include "subject.h"

enum { STRETCH = 512 };

static uint64_t start, executions, best = UINT64_MAX;
static volatile RESULT result;

static void report(void) {
    printf("%f\n", (double)best / STRETCH);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (executions % STRETCH == 0) {
        uint64_t now = nanoseconds();
        if (executions == 0) atexit(report);
        else if (now - start < best) best = now - start;
        start = now;
    }
    executions++;
    double arguments[ARITY] = {0};
    memcpy(arguments, data, size < sizeof arguments ? size : sizeof arguments);
    result = CALL(arguments);
    return 0;
}
