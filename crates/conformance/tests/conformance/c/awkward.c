/* Corners of C that the random programs do not reach. Each public function is defined on every input. */
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

unsigned duffs_device(uint8_t count) {
    unsigned sum = 0, turns = (count + 3u) / 4;
    if (count == 0) return 0;
    switch (count % 4) {
    case 0: do { sum = sum * 3 + 1;
    case 3:      sum = sum * 5 + 2;
    case 2:      sum = sum * 7 + 3;
    case 1:      sum = sum * 9 + 4;
            } while (--turns);
    }
    return sum;
}

int case_ranges(int8_t c) {
    switch (c) {
    case -128 ... -100: return 1;
    case 0 ... 9: return 2;
    case 10 ... 127: return 3;
    }
    return 4;
}

struct __attribute__((packed)) frame { uint8_t tag; uint32_t length : 20; int64_t stamp : 41; double gain; uint16_t crc; };
static struct frame stamped(struct frame f, int32_t n) { f.length += (uint32_t)n & 0xffff; f.stamp = n; return f; }
double packed_by_value(int32_t n, double gain) {
    struct frame f = stamped((struct frame){.tag = 1, .length = 0xfff00, .gain = gain, .crc = 7}, n);
    return f.gain * f.tag + f.length + (double)f.stamp + f.crc;
}

struct rgb { uint8_t r, g, b; };
struct three { float x, y, z; };
struct mixed { float weight; int32_t count; double mean; };
struct empty {};
static struct rgb rotated(struct rgb c) { return (struct rgb){c.g, c.b, c.r}; }
static struct three scaled(struct empty nothing, struct three v, struct mixed m) {
    return (struct three){v.x * m.weight, v.y + m.count, v.z - m.mean};
}
double coerced_structs(uint32_t n, float x, double y) {
    struct rgb c = rotated(rotated((struct rgb){n, n >> 8, n >> 16}));
    struct three v = scaled((struct empty){}, (struct three){x, c.r, c.b}, (struct mixed){0.3f, c.g, y});
    return v.x + 2 * v.y + 3 * v.z;
}

struct node { struct node *next; uint32_t value; };
static struct node ring[3] = {{&ring[2], 10}, {ring, 20}, {ring + 1, 30}};
static const char *const names[] = {"zero", "one" + 1, [4] = "four"};
uint32_t pointers_in_initialisers(uint8_t steps) {
    const struct node *at = ring;
    ring[steps % 3].value += steps;
    for (int i = 0; i < steps; i++) at = at->next;
    return at->value + (names[steps % 5] ? strlen(names[steps % 5]) : 99);
}

uint32_t reversed_list(uint8_t length) {
    struct node *list = NULL, **tail = &list, *reversed = NULL;
    for (uint32_t i = 0; i < length; i++, tail = &(*tail)->next) *(*tail = malloc(sizeof **tail)) = (struct node){NULL, i};
    for (struct node *next; list; reversed = list, list = next) next = list->next, list->next = reversed;
    uint32_t sum = 0;
    for (struct node *next; reversed; free(reversed), reversed = next) next = reversed->next, sum = sum * 31 + reversed->value;
    return sum;
}

struct packet { size_t count; int16_t samples[]; };
long flexible_member(uint8_t count) {
    struct packet *p = malloc(sizeof *p + count * sizeof p->samples[0]);
    for (p->count = 0; p->count < count; p->count++) p->samples[p->count] = p->count * p->count;
    long sum = 0;
    for (const int16_t *s = p->samples + count; s != p->samples;) sum += *--s;
    free(p);
    return sum;
}

struct outer { double before; struct { union { int32_t whole; uint8_t part[4]; }; }; char after; };
int container_of(int32_t n) {
    struct outer o = {.before = 2, .whole = n, .after = 'x'};
    struct outer *back = (struct outer *)((char *)&o.after - offsetof(struct outer, after));
    return back->part[2] + (int)back->before;
}

int tagged_pointer(uint8_t n) {
    int64_t cells[4] = {5, 6, 7, 8};
    uintptr_t tagged = (uintptr_t)&cells[n % 4] | (n & 1);
    return *(int64_t *)(tagged & ~(uintptr_t)1) * 2 + (tagged & 1);
}

static double trace(int n, double m[n][n]) { double sum = 0; while (n--) sum += m[n][n]; return sum; }
double variable_matrices(uint8_t size, double x) {
    double total = 0;
    for (int n = 1; n <= size % 6; n++) {
        double m[n][n];
        for (int i = 0; i < n * n; i++) m[i / n][i % n] = x + i;
        total += trace(n, m) + sizeof m;
    }
    return total;
}

static unsigned next_ticket(void) { static unsigned ticket = 40; return ticket++; }
static _Thread_local unsigned calls = 2;
unsigned state_starts_afresh(uint8_t n) {
    while (n--) calls += next_ticket();
    return calls;
}

static bool is_odd(unsigned n);
static bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
static bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
bool mutual_recursion(uint8_t n, bool flip) { return is_even(n) != flip; }

static double twice(double x) { return 2 * x; }
static double (*const steps[])(double) = {twice, sqrt, fabs, cos, floor};
static double (*choose(unsigned n))(double) { return steps[n % 5]; }
double library_functions_by_pointer(uint8_t n, double x) { return choose(n)(choose(n / 5)(x)); }

static int ascending(const void *a, const void *b) { return *(const uint8_t *)a - *(const uint8_t *)b; }
uint64_t sorted_bytes(uint64_t bits) {
    qsort(&bits, 8, 1, ascending);
    return bits;
}

double complex_arithmetic(int16_t a, int16_t b) {
    double complex z = a + b * I, w = z * z + conj(z) * 0.5;
    float complex narrow = w;
    return creal(w) - cimagf(narrow) + cabs(z);
}

uint64_t wide_integers(int64_t a, uint64_t b) {
    __int128 product = (__int128)a * b, divisor = (__int128)(b | 1) << (b & 31);
    unsigned __int128 folded = product / divisor + product % divisor;
    return (uint64_t)(folded >> 64) ^ (uint64_t)folded ^ (uint64_t)(__int128)((double)product / 4) ^ (product < a);
}

double conversions(uint64_t n, double x) {
    float rounded_once = n;
    uint64_t large = x > -1 && x < 0x1p64 ? x : 0;
    return rounded_once + (double)n + (float)(int64_t)n + large + (bool)x + (float)x;
}

unsigned promotions(uint8_t a, int8_t b, uint16_t c) {
    int8_t wrapped = b;
    wrapped += 100, wrapped++, wrapped >>= 1;
    bool flag = a;
    flag--;
    return (a - c < 0) + 2 * (b < 1u) + 4 * (~a > 0) + 8 * flag + 16u * wrapped + (char)a + sizeof(a + b);
}

uint64_t bit_builtins(uint64_t n) {
    return __builtin_bswap64(n) + __builtin_bswap16(n) + __builtin_parityll(n) + __builtin_ffsll(n)
         + (n << (n & 63) | n >> (-n & 63)) + __builtin_expect(n > 5, 0) + ({ uint32_t low = n; low ?: 7; });
}

int mixed_overflow_builtins(int64_t a, uint64_t b) {
    int8_t small;
    uint32_t medium;
    int flags = __builtin_add_overflow(a, b, &small) + 2 * __builtin_mul_overflow(a, b, &medium);
    return flags + 4 * small + (medium & 0xffff00);
}

int classification(double x, float y) {
    return fpclassify(x) + 8 * fpclassify(y) + 64 * isunordered(x, y) + 128 * islessgreater(x, y) + 256 * isgreaterequal(x, y);
}

double outputs_of_libm(double x, int exponent[1], double whole[1]) {
    if (!isfinite(x)) return 0;
    int quotient;
    double rest = remquo(x, 0.75, &quotient);
    return frexp(x, exponent) + modf(x, whole) + rest + quotient % 8 + scalbn(x, -3) + (x != 0 ? ilogb(x) : 0);
}

long rounding_to_integers(double x) { return fabs(x) < 1e15 ? lround(x) + 3 * lrint(x) + 5 * llroundf(x) : 0; }

long quotients(int16_t a, int16_t b) {
    div_t d = div(a, b | 1);
    return d.quot * 100000L + d.rem + abs(a) + labs(b);
}

int characters(uint8_t c) {
    return !!isdigit(c) + 2 * !!isalpha(c) + 4 * !!isspace(c) + 8 * !!ispunct(c) + 16 * toupper(c) + 4096 * tolower(c);
}

size_t string_spans(uint8_t n) {
    char *copy = strdup(&"  12.5e3, volts"[n % 16]);
    size_t spans = strspn(copy, " 12") + 16 * strcspn(copy, ",") + 256 * strnlen(copy, n % 7);
    free(copy);
    return spans;
}

int own_errno(int8_t n) {
    errno = 0;
    if (n < 0) errno = EDOM;
    return errno;
}

static void count_exit(unsigned **counter) { ++**counter; }
unsigned cleanups(uint8_t n) {
    unsigned exits = 0;
    for (int i = 0; i < n; i++) {
        __attribute__((cleanup(count_exit))) unsigned *guard = &exits;
        if (i % 3 == 0) continue;
        if (i == 20) break;
        exits *= 2;
    }
    return exits;
}

enum mode { OFF = -1, IDLE, RUN = 1 << 20 };
static int old_style(c, x) char c; float x; { return c + (x > 1); }
int odd_declarations(enum mode mode, float x) {
    volatile int spin = mode;
    register int digit = (mode & 3)["0123"];
    return spin + digit + old_style(mode, x) + _Generic(x, float: 1, default: 2) + L"wide"[mode & 3];
}
