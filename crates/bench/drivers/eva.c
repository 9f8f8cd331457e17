/* Callers of subjects/loops.c for Eva, which does not build arrays from a contract. The filters get an array of fixed
   length, which leaves Eva only their bounds to prove. The others get one of exactly `count` items. */
#include <__fc_builtin.h>
#include <stdlib.h>

#include "../subjects/loops.c"

enum { SAMPLES = 1000, MOST_ITEMS = 1000000 };

static double any_samples[SAMPLES];

static int fill_samples(double size) {
    for (int i = 0; i < SAMPLES; i++) any_samples[i] = Frama_C_double_interval(-size, size);
    return Frama_C_interval(0, SAMPLES);
}

static int *any_items(int count) {
    int *items = calloc(count, sizeof *items);
    if (!items) exit(0);
    Frama_C_make_unknown((char *)items, count * sizeof *items);
    return items;
}

void call_biquad(void) { biquad(any_samples, fill_samples(1)); }

void call_rate_limit(void) { rate_limit(any_samples, fill_samples(128)); }

void call_bubble(void) {
    int count = Frama_C_interval(1, MOST_ITEMS);
    bubble(any_items(count), count);
}

void call_search(int wanted) {
    int count = Frama_C_interval(1, MOST_ITEMS);
    search(any_items(count), count, wanted);
}
