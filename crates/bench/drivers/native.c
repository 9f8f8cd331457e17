/* timer COUNT PASSES: reads COUNT pairs of doubles. Writes a 64-bit word for each result, then the nanoseconds of
   the best pass. */
#include "subject.h"

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    size_t count = strtoul(argv[1], NULL, 10);
    double (*inputs)[2] = calloc(count, sizeof *inputs);
    union { RESULT value; uint64_t bits; } *results = calloc(count, sizeof *results);
    if (!inputs || !results || fread(inputs, sizeof *inputs, count, stdin) != count) return 1;

    uint64_t best = UINT64_MAX;
    for (int passes = atoi(argv[2]); passes > 0; passes--) {
        uint64_t start = nanoseconds();
        for (size_t k = 0; k < count; k++) results[k].value = CALL(inputs[k]);
        uint64_t took = nanoseconds() - start;
        if (took < best) best = took;
    }
    fwrite(results, sizeof *results, count, stdout);
    fwrite(&best, sizeof best, 1, stdout);
    return 0;
}
