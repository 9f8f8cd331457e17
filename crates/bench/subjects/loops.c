/* Loops over arrays of any length, for `scripts/bench-commands eva`. Each contract is true. */

/*@ requires 0 <= count <= 1000000000;
    requires \valid_read(samples + (0 .. count - 1));
    requires \forall integer i; 0 <= i < count ==> -1 <= samples[i] <= 1;
    ensures -100 <= \result <= 100; */
double biquad(const double *samples, int count) {
    double last = 0, before = 0;
    for (int i = 0; i < count; i++) {
        double next = 1.5 * last - 0.7 * before + samples[i];
        before = last;
        last = next;
    }
    return last;
}

/*@ requires 0 <= count <= 1000000;
    requires \valid_read(samples + (0 .. count - 1));
    requires \forall integer i; 0 <= i < count ==> -128 <= samples[i] <= 128;
    ensures -150 <= \result <= 150; */
double rate_limit(const double *samples, int count) {
    double level = 0;
    for (int i = 0; i < count; i++) {
        double previous = level;
        double step = samples[i] - previous;
        level = samples[i];
        if (step < -16) level = previous - 16;
        if (step > 16) level = previous + 16;
    }
    return level;
}

/*@ requires 0 <= count <= 1000000;
    requires \valid(items + (0 .. count - 1)); */
void bubble(int *items, int count) {
    for (int last = count - 1; last > 0; last--) {
        for (int i = 0; i < last; i++) {
            if (items[i] > items[i + 1]) {
                int larger = items[i];
                items[i] = items[i + 1];
                items[i + 1] = larger;
            }
        }
    }
}

/*@ requires 0 <= count <= 1000000;
    requires \valid_read(items + (0 .. count - 1));
    ensures -1 <= \result < count; */
int search(const int *items, int count, int wanted) {
    int first = 0, last = count - 1;
    while (first <= last) {
        int middle = first + (last - first) / 2;
        if (items[middle] == wanted) return middle;
        if (items[middle] < wanted) first = middle + 1;
        else last = middle - 1;
    }
    return -1;
}
