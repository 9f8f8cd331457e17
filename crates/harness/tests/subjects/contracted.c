/* One signature with every kind of parameter, for contracts to be mutated on. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define LIMIT 8
#define SQUARE(v) ((v) * (v))

typedef float real_t;
enum mode { OFF, SLOW, FAST };
struct node { int value; struct node *next; };
struct state { double gain; int16_t taps[3]; unsigned ready : 1; enum mode mode; union { float f; uint32_t u; } raw; };

int calls;
static const uint8_t table[4] = {1, 2, 4, 8};

int twice(int v) { return 2 * v; }

struct state identity(struct state v) { return v; }

double filter(double x, real_t y, int n, uint64_t u, bool b, const int *a, double m[2][2], const char *text,
              struct state *s, struct node *list, double *out) {
    calls++;
    *out = m[1][1] + s->gain + table[u & 3];
    return b && list && n > 0 ? x * y : a[0] + text[0];
}
