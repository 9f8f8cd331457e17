#include <complex.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double x, y; } point;
typedef struct gain_s { const float k; unsigned mode : 3; int trim : 5; union { int32_t raw; char tag; }; } gain_t;
struct node { int value; struct node *next; };
struct span { double *data; size_t n; const char *label; };
typedef enum { LOW, HIGH = 7 } level;

int threshold = 3;
static point last;
static double history[3];

static uint64_t bits_of(double x) { uint64_t bits; memcpy(&bits, &x, 8); return bits; }
static uint32_t bits_of_float(float x) { uint32_t bits; memcpy(&bits, &x, 4); return bits; }
int64_t extremes(int64_t a, int b, uint64_t c, bool flag) { return flag ? a : b ^ (int64_t)c; }
double quotient(double a, double b) { return a / b; }
float sine(float sine) { return sinf(sine); }
__int128 twice(__int128 x) { return x >> 1; }
point mirror(point p, level l) { return (point){l == HIGH ? -p.x : p.x, p.y}; }
float amplify(gain_t *g, float x) { g->mode ^= 1; g->raw ^= g->trim; return g->k * x; }
double complex conjugate(double complex z) { return conj(z); }
void transpose(double m[2][2]) { double t = m[0][1]; m[0][1] = m[1][0]; m[1][0] = t; }
void split(long v, long *high, unsigned char *low) { *high = v >> 8; *low = v & 255; }
void negate(double *a, int n) { for (int i = 0; i < n; i++) a[i] = -a[i]; }
size_t upper(char *s) { for (char *c = s; *c; c++) if (*c >= 'a' && *c <= 'z') *c -= 32; return strlen(s); }
int second(const struct node *list) { return list->next ? list->next->value : 0; }
size_t clear(struct span s) { for (size_t i = 0; i < s.n; i++) s.data[i] = 1; return strlen(s.label); }
int consume(int *p) { int v = *p; free(p); return v; }
//@ requires 0 <= threshold <= 100;
int above(int x) { return x > threshold ? threshold : -1; }
int count(void) { static int calls; return ++calls; }
double remember(point p) { double old = last.x + history[1]; last = p; history[1] = p.y; return old; }

//@ requires \valid(rows + (0 .. 1)) && \valid(rows[0]) && \valid(rows[1]);
void pivot(int **rows) { int *t = rows[0]; rows[0] = rows[1]; rows[1] = t; }

int main(void) { return bits_of(1) == bits_of_float(1); }
