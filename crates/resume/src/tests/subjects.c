#include <stdlib.h>
#include <string.h>

static void sort_range(int *v, int first, int last) {
    int lo = first, hi = last, pivot = v[first + (last - first) / 2];
    while (lo <= hi) {
        while (v[lo] < pivot) lo++;
        while (v[hi] > pivot) hi--;
        if (lo <= hi) {
            int held = v[lo];
            v[lo++] = v[hi];
            v[hi--] = held;
        }
    }
    if (first < hi) sort_range(v, first, hi);
    if (lo < last) sort_range(v, lo, last);
}

/*@ requires \valid(v + (0 .. 79));
    ensures \forall integer k; 0 <= k < 79 ==> v[k] <= v[k + 1]; */
void sort(int *v) { sort_range(v, 0, 79); }

struct node { struct node *next; unsigned char key; };

/*@ requires \valid(v + (0 .. 39)); */
unsigned heap(const unsigned char *v) {
    struct node *list = 0;
    unsigned char *kept = 0;
    unsigned sum = 0, count = 0;
    for (int i = 0; i < 40; i++) {
        struct node *node = malloc(sizeof *node), **place = &list;
        node->key = v[i];
        while (*place && (*place)->key < node->key) place = &(*place)->next;
        node->next = *place;
        *place = node;
    }
    while (list) {
        struct node *next = list->next;
        if (list->key & 1) {
            kept = realloc(kept, count + 1);
            kept[count++] = list->key;
        }
        free(list);
        list = next;
    }
    while (count) sum += kept[--count] / 4;
    return sum;
}

static unsigned char table[700];
static void raise_to(unsigned *most, unsigned value) { if (value > *most) *most = value; }
static void add_to(unsigned *sum, unsigned value) { *sum += value & 6; }
static void (*const folds[2])(unsigned *, unsigned) = {raise_to, add_to};

static unsigned window(int from, int length, int depth) {
    unsigned char copy[length];
    unsigned result = 0;
    memcpy(copy, table + from, length);
    for (int i = 0; i < length; i++) folds[depth & 1](&result, copy[i]);
    return depth ? result + window(from + 61, length, depth - 1) : result;
}

/*@ requires \valid(v + (0 .. 39)); */
unsigned locals(const unsigned char *v) {
    for (int i = 0; i < 40; i++) memset(table + 17 * i, v[i], 9);
    return window(3, 12, 10) + window(250, 9, 3);
}

/* The run rejoins after a wait that takes it close to the step limit, on either side. */
/*@ requires \valid(v + (0 .. 99)); */
void near_the_limit(unsigned *v) {
    for (unsigned i = 0; i < 100; i++) {
        unsigned copy = i;
        if (copy != i)
            for (unsigned wait = 9350 + 4 * i; wait; wait--) {}
        v[i] = v[i] / 2;
    }
}

static unsigned descend(unsigned n) {
    volatile unsigned char frame[100000];
    frame[n % 7] = 1;
    return n ? descend(n - 1) + frame[0] : 0;
}

/* A few more calls overflow the stack. */
unsigned deep(void) { return descend(80) + descend(82); }

static unsigned link(unsigned n) { return n ? (link(n - 1) ^ n) | 1 : 0; }

/* A saved stack for each return would not fit in a recording. */
unsigned chain(void) { return link(1500); }

/* A flipped bit asks for more heap than a resumed run has, though not more than any run has. */
unsigned greedy(void) {
    unsigned sum = 0;
    for (unsigned i = 0; i < 54000; i++) sum++;
    unsigned char *block = malloc(16u);
    block[3] = 7;
    return block[3] + sum / 2;
}

unsigned char sensor(void);

unsigned outside(void) {
    unsigned level = 0;
    for (int i = 0; i < 30; i++)
        if (sensor() > 100) level = (level + sensor()) / 2;
    return level;
}

/*@ requires 1 <= x <= 1000; ensures \result * \result < x + 0.01 && \result * \result > x - 0.01; */
double root(double x) {
    double y = x;
    float scaled[20];
    for (int i = 0; i < 20; i++) scaled[i] = (float)(y = (y + x / y) / 2) * 4.0f;
    return scaled[19] / 4.0f;
}
