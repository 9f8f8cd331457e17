/* A libFuzzer target that prints, as it exits, the nanoseconds from one execution to the next. */
#include "subject.h"

static uint64_t start, executions;
static volatile RESULT result;

static void report(void) {
    printf("%f\n", (double)(nanoseconds() - start) / executions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (executions++ == 0) {
        atexit(report);
        start = nanoseconds();
    }
    double arguments[ARITY] = {0};
    memcpy(arguments, data, size < sizeof arguments ? size : sizeof arguments);
    result = CALL(arguments);
    return 0;
}
