// Each function has one fault, which MENDED removes.
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#ifdef MENDED
enum { mended = 1 };
#else
enum { mended = 0 };
#endif

int overflows(int x) { return mended ? x : x + 1; }

int converts(double x) { return mended ? 0 : (int)x; }

int negates(int x) { return mended ? x : abs(x); }

long rounds(float x) { return mended ? 0 : lroundf(x); }

//@ requires 0 <= n <= 4 && \valid(a + (0 .. n - 1));
char overruns(const char *a, int n) { return mended ? 0 : a[n]; }

double makes_nan(double x) { return sqrt(mended ? fabs(x) : x); }

typedef struct { int status; double value; } answer;
//@ requires 0 <= x <= 4;
void jumps(double x, answer *out) { out->value = x < 2 ? x : 2 * x - 1 - mended; }

//@ requires 0 <= x <= 4; continuous within 0.5;
double jumps_too_far(double x) { return x < 2 ? x : x + 0.6 - 0.2 * mended; }

//@ requires 0 <= x <= 100; increasing x;
int falls(int x) { return x == 50 && !mended ? 40 : x; }

unsigned hangs(unsigned char x) {
    while (x == 9 && !mended) {}
    return x;
}

void asserts(int x) { assert(x != 3 || mended); }

//@ requires 0 <= x <= 1; ensures \result <= \sqrt(x);
double exceeds(double x) { return mended ? x / 2 : 2 * x; }

//@ ensures a[0] <= a[1];
void sorts(int a[2]) { if (mended && a[0] > a[1]) a[0] = a[1]; }

typedef struct { unsigned char items[2], flags; } queue;
void remembers(queue *q, unsigned char item) {
    static int count;
    q->items[mended ? count++ % 2 : count++] = item;
}

int sample(void);
unsigned senses(void) { return 10u / ((unsigned)sample() | mended); }

void annotated(int x) {
    //@ assert x != 5;
}
