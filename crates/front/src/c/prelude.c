/* The C library as subjects see it, in the "C" locale. It includes nothing, so it compiles for any target.
   No function reads further than the standard allows: a fault in here is the caller's.
   The line that defines an exported function has no word in capitals, which is how its name is found. */

typedef __SIZE_TYPE__ size_t;
typedef __INT32_TYPE__ int32_t;
typedef unsigned char byte;
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
typedef int (*comparison)(const void *, const void *);

void *malloc(size_t);
void free(void *);
int *__errno_location(void);
double hypot(double, double), atan2(double, double);
float hypotf(float, float), atan2f(float, float);

/* Characters */

#define WITHIN(c, low, high) ((c) >= (low) && (c) <= (high))
#define IS_UPPER(c) WITHIN(c, 'A', 'Z')
#define IS_LOWER(c) WITHIN(c, 'a', 'z')
#define IS_DIGIT(c) WITHIN(c, '0', '9')
#define IS_ALPHA(c) (IS_UPPER(c) || IS_LOWER(c))
#define IS_ALNUM(c) (IS_ALPHA(c) || IS_DIGIT(c))
#define IS_XDIGIT(c) (IS_DIGIT(c) || WITHIN(c, 'a', 'f') || WITHIN(c, 'A', 'F'))
#define IS_SPACE(c) ((c) == ' ' || WITHIN(c, '\t', '\r'))
#define IS_BLANK(c) ((c) == ' ' || (c) == '\t')
#define IS_PRINT(c) WITHIN(c, ' ', '~')
#define IS_GRAPH(c) WITHIN(c, '!', '~')
#define IS_CNTRL(c) (WITHIN(c, 0, 31) || (c) == 127)
#define IS_PUNCT(c) (IS_GRAPH(c) && !IS_ALNUM(c))
#define TO_LOWER(c) (IS_UPPER(c) ? (c) - 'A' + 'a' : (c))
#define TO_UPPER(c) (IS_LOWER(c) ? (c) - 'a' + 'A' : (c))

int isupper(int c) { return IS_UPPER(c); }
int islower(int c) { return IS_LOWER(c); }
int isdigit(int c) { return IS_DIGIT(c); }
int isalpha(int c) { return IS_ALPHA(c); }
int isalnum(int c) { return IS_ALNUM(c); }
int isxdigit(int c) { return IS_XDIGIT(c); }
int isspace(int c) { return IS_SPACE(c); }
int isblank(int c) { return IS_BLANK(c); }
int isprint(int c) { return IS_PRINT(c); }
int isgraph(int c) { return IS_GRAPH(c); }
int iscntrl(int c) { return IS_CNTRL(c); }
int ispunct(int c) { return IS_PUNCT(c); }
int isascii(int c) { return WITHIN(c, 0, 127); }
int tolower(int c) { return TO_LOWER(c); }
int toupper(int c) { return TO_UPPER(c); }

/* glibc's <ctype.h> indexes these tables, from -128 to 255, and tests these bits on a little-endian target. */
#define CLASSES(c) \
    (IS_BLANK(c) | IS_CNTRL(c) << 1 | IS_PUNCT(c) << 2 | IS_ALNUM(c) << 3 | IS_UPPER(c) << 8 | IS_LOWER(c) << 9 | \
     IS_ALPHA(c) << 10 | IS_DIGIT(c) << 11 | IS_XDIGIT(c) << 12 | IS_SPACE(c) << 13 | IS_PRINT(c) << 14 | \
     (unsigned)IS_GRAPH(c) << 15)
#define LOWERED(c) ((c) < -1 ? (c) + 256 : TO_LOWER(c))
#define RAISED(c) ((c) < -1 ? (c) + 256 : TO_UPPER(c))
#define ROW4(f, c) f((c)), f((c + 1)), f((c + 2)), f((c + 3))
#define ROW16(f, c) ROW4(f, c), ROW4(f, c + 4), ROW4(f, c + 8), ROW4(f, c + 12)
#define ROW64(f, c) ROW16(f, c), ROW16(f, c + 16), ROW16(f, c + 32), ROW16(f, c + 48)
#define TABLE(f) {ROW64(f, -128), ROW64(f, -64), ROW64(f, 0), ROW64(f, 64), ROW64(f, 128), ROW64(f, 192)}

const unsigned short *const *__ctype_b_loc(void) {
    static const unsigned short classes[384] = {[128] = ROW64(CLASSES, 0), ROW64(CLASSES, 64)};
    static const unsigned short *const zero = classes + 128;
    return &zero;
}

const int32_t *const *__ctype_tolower_loc(void) {
    static const int32_t lowered[384] = TABLE(LOWERED), *const zero = lowered + 128;
    return &zero;
}

const int32_t *const *__ctype_toupper_loc(void) {
    static const int32_t raised[384] = TABLE(RAISED), *const zero = raised + 128;
    return &zero;
}

/* newlib's <ctype.h> indexes this table from -1 on. */
#define NEWLIB_CLASSES(c) \
    (char)(IS_UPPER(c) | IS_LOWER(c) << 1 | IS_DIGIT(c) << 2 | IS_SPACE(c) << 3 | IS_PUNCT(c) << 4 | \
           IS_CNTRL(c) << 5 | (IS_XDIGIT(c) && !IS_DIGIT(c)) << 6 | ((c) == ' ') << 7)
const char _ctype_[257] = {0, ROW64(NEWLIB_CLASSES, 0), ROW64(NEWLIB_CLASSES, 64)};

/* Memory and strings */

int memcmp(const void *left, const void *right, size_t n) {
    const byte *a = left, *b = right;
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i]) return a[i] - b[i];
    return 0;
}

int bcmp(const void *left, const void *right, size_t n) { return memcmp(left, right, n); }

void *memchr(const void *memory, int c, size_t n) {
    const byte *s = memory;
    for (size_t i = 0; i < n; i++)
        if (s[i] == (byte)c) return (void *)(s + i);
    return 0;
}

size_t strlen(const char *s) {
    size_t n = 0;
    while (s[n]) n++;
    return n;
}

size_t strnlen(const char *s, size_t most) {
    size_t n = 0;
    while (n < most && s[n]) n++;
    return n;
}

int strncmp(const char *a, const char *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i] || !a[i]) return (byte)a[i] - (byte)b[i];
    return 0;
}

int strcmp(const char *a, const char *b) { return strncmp(a, b, -1); }

int strncasecmp(const char *a, const char *b, size_t n) {
    for (size_t i = 0; i < n; i++) {
        int difference = tolower((byte)a[i]) - tolower((byte)b[i]);
        if (difference || !a[i]) return difference;
    }
    return 0;
}

int strcasecmp(const char *a, const char *b) { return strncasecmp(a, b, -1); }

char *stpcpy(char *to, const char *from) {
    size_t n = strlen(from);
    __builtin_memcpy(to, from, n + 1);
    return to + n;
}

char *strcpy(char *to, const char *from) {
    stpcpy(to, from);
    return to;
}

char *strncpy(char *to, const char *from, size_t size) {
    size_t n = strnlen(from, size);
    __builtin_memcpy(to, from, n);
    __builtin_memset(to + n, 0, size - n);
    return to;
}

char *strncat(char *to, const char *from, size_t most) {
    char *end = to + strlen(to);
    size_t n = strnlen(from, most);
    __builtin_memcpy(end, from, n);
    end[n] = 0;
    return to;
}

char *strcat(char *to, const char *from) { return strncat(to, from, -1); }

char *strchr(const char *s, int c) {
    for (; *s != (char)c; s++)
        if (!*s) return 0;
    return (char *)s;
}

char *strrchr(const char *s, int c) {
    for (size_t i = strlen(s) + 1; i-- > 0;)
        if (s[i] == (char)c) return (char *)s + i;
    return 0;
}

char *strstr(const char *s, const char *wanted) {
    for (size_t n = strlen(wanted); strncmp(s, wanted, n); s++)
        if (!*s) return 0;
    return (char *)s;
}

size_t strspn(const char *s, const char *set) {
    size_t n = 0;
    while (s[n] && strchr(set, s[n])) n++;
    return n;
}

size_t strcspn(const char *s, const char *set) {
    size_t n = 0;
    while (!strchr(set, s[n])) n++;
    return n;
}

char *strpbrk(const char *s, const char *set) {
    s += strcspn(s, set);
    return *s ? (char *)s : 0;
}

char *strndup(const char *s, size_t most) {
    size_t n = strnlen(s, most);
    char *copy = malloc(n + 1);
    if (!copy) return 0;
    __builtin_memcpy(copy, s, n);
    copy[n] = 0;
    return copy;
}

char *strdup(const char *s) { return strndup(s, -1); }

/* Integers */

enum { INVALID = 22, OUT_OF_RANGE = 34 };

static int digit_value(char c) { return IS_DIGIT(c) ? c - '0' : IS_ALPHA(c) ? tolower(c) - 'a' + 10 : 36; }

static int has_prefix(const char *s, char letter, int base) {
    return s[0] == '0' && tolower(s[1]) == letter && digit_value(s[2]) < base;
}

/* `most` is the type's greatest value. C23 added the prefix 0b. */
static unsigned long long parse(const char *text, char **end, int base, unsigned long long most, int is_signed,
                                int is_c23) {
    if (base < 0 || base == 1 || base > 36) {
        *__errno_location() = INVALID;
        return 0;
    }
    const char *s = text;
    while (IS_SPACE(*s)) s++;
    int negative = *s == '-';
    if (negative || *s == '+') s++;
    if ((base == 0 || base == 16) && has_prefix(s, 'x', 16)) s += 2, base = 16;
    else if (is_c23 && (base == 0 || base == 2) && has_prefix(s, 'b', 2)) s += 2, base = 2;
    else if (base == 0) base = *s == '0' ? 8 : 10;

    unsigned long long value = 0, limit = most + (is_signed && negative);
    int too_large = 0;
    const char *first = s;
    for (int digit; (digit = digit_value(*s)) < base; s++) {
        too_large |= value > (limit - digit) / base;
        value = value * base + digit;
    }
    if (end) *end = (char *)(s == first ? text : s);
    if (!too_large) return negative ? -value : value;
    *__errno_location() = OUT_OF_RANGE;
    return limit;
}

long strtol(const char *s, char **end, int base) { return parse(s, end, base, __LONG_MAX__, 1, 0); }
long long strtoll(const char *s, char **end, int base) { return parse(s, end, base, __LONG_LONG_MAX__, 1, 0); }
unsigned long strtoul(const char *s, char **end, int base) { return parse(s, end, base, -1ul, 0, 0); }
unsigned long long strtoull(const char *s, char **end, int base) { return parse(s, end, base, -1ull, 0, 0); }
long __isoc23_strtol(const char *s, char **end, int base) { return parse(s, end, base, __LONG_MAX__, 1, 1); }
long long __isoc23_strtoll(const char *s, char **end, int base) { return parse(s, end, base, __LONG_LONG_MAX__, 1, 1); }
unsigned long __isoc23_strtoul(const char *s, char **end, int base) { return parse(s, end, base, -1ul, 0, 1); }
unsigned long long __isoc23_strtoull(const char *s, char **end, int base) { return parse(s, end, base, -1ull, 0, 1); }
int atoi(const char *s) { return strtol(s, 0, 10); }
long atol(const char *s) { return strtol(s, 0, 10); }
long long atoll(const char *s) { return strtoll(s, 0, 10); }

div_t div(int a, int b) { return (div_t){a / b, a % b}; }
ldiv_t ldiv(long a, long b) { return (ldiv_t){a / b, a % b}; }
lldiv_t lldiv(long long a, long long b) { return (lldiv_t){a / b, a % b}; }

/* Sorting and searching */

/* A merge sort: equal elements keep their order, as they do with glibc. */
static void sort(byte *items, byte *spare, size_t count, size_t size, comparison compare) {
    if (count < 2) return;
    byte *middle = items + count / 2 * size, *end = items + count * size;
    sort(items, spare, count / 2, size, compare);
    sort(middle, spare, count - count / 2, size, compare);
    byte *left = items, *right = middle, *out = spare;
    for (; left < middle; out += size) {
        if (right < end && compare(left, right) > 0) __builtin_memcpy(out, right, size), right += size;
        else __builtin_memcpy(out, left, size), left += size;
    }
    __builtin_memcpy(items, spare, out - spare);
}

void qsort(void *items, size_t count, size_t size, comparison compare) {
    if (count < 2 || size == 0) return;
    /* If the count is too large, this faults before so much is allocated. */
    (void)memchr((byte *)items + count * size - 1, 0, 1);
    byte *spare = malloc(count * size);
    sort(items, spare, count, size, compare);
    free(spare);
}

void *bsearch(const void *key, const void *items, size_t count, size_t size, comparison compare) {
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const byte *item = (const byte *)items + middle * size;
        int order = compare(key, item);
        if (order == 0) return (void *)item;
        if (order < 0) high = middle;
        else low = middle + 1;
    }
    return 0;
}

/* Complex numbers. An infinite operand gives an infinite or zero result even if its other part is a NaN. */

#define COMPLEX(re, im) __builtin_complex(re, im)
#define IS_NAN(x) ((x) != (x))
#define IS_INFINITE(x) (__builtin_fabs(x) == __builtin_inf())
#define IS_FINITE(x) (__builtin_fabs(x) < __builtin_inf())

static double direction(double x) { return __builtin_copysign(IS_INFINITE(x), x); }
static double known(double x) { return IS_NAN(x) ? __builtin_copysign(0, x) : x; }

static double _Complex infinite_product(double a, double b, double c, double d) {
    if (IS_INFINITE(a) || IS_INFINITE(b)) a = direction(a), b = direction(b);
    if (IS_INFINITE(c) || IS_INFINITE(d)) c = direction(c), d = direction(d);
    a = known(a), b = known(b), c = known(c), d = known(d);
    return COMPLEX((double)__builtin_inf() * (a * c - b * d), (double)__builtin_inf() * (a * d + b * c));
}

#define ANY_INFINITE(a, b, c, d) (IS_INFINITE(a) || IS_INFINITE(b) || IS_INFINITE(c) || IS_INFINITE(d))
#define PRODUCT(real) \
    real re = a * c - b * d, im = a * d + b * c; \
    if (IS_NAN(re) && IS_NAN(im) && (ANY_INFINITE(a, b, c, d) || ANY_INFINITE(a * c, b * d, a * d, b * c))) \
        return infinite_product(a, b, c, d); \
    return COMPLEX(re, im)

double _Complex __muldc3(double a, double b, double c, double d) { PRODUCT(double); }
float _Complex __mulsc3(float a, float b, float c, float d) { PRODUCT(float); }

static double _Complex quotient_or_limit(double re, double im, double a, double b, double c, double d) {
    if (!IS_NAN(re) || !IS_NAN(im)) return COMPLEX(re, im);
    double scale = __builtin_inf();
    if (c == 0 && d == 0) return COMPLEX(__builtin_copysign(scale, c) * a, __builtin_copysign(scale, c) * b);
    if (IS_FINITE(c) && IS_FINITE(d) && (IS_INFINITE(a) || IS_INFINITE(b))) a = direction(a), b = direction(b);
    else if (IS_FINITE(a) && IS_FINITE(b) && (IS_INFINITE(c) || IS_INFINITE(d)))
        c = direction(c), d = direction(d), scale = 0;
    else return COMPLEX(re, im);
    return COMPLEX(scale * (a * c + b * d), scale * (b * c - a * d));
}

/* Smith's method, which divides through by the divisor's larger part so that no square overflows. */
double _Complex __divdc3(double a, double b, double c, double d) {
    double larger = __builtin_fabs(c) < __builtin_fabs(d) ? __builtin_fabs(d) : __builtin_fabs(c);
    double scale = larger >= __DBL_MAX__ / 2 ? 0.5 : larger < __DBL_EPSILON__ ? 1 / __DBL_EPSILON__ : 1;
    a *= scale, b *= scale, c *= scale, d *= scale;
    if (__builtin_fabs(c) < __builtin_fabs(d)) {
        double ratio = c / d, divisor = c * ratio + d;
        return quotient_or_limit((a * ratio + b) / divisor, (b * ratio - a) / divisor, a, b, c, d);
    }
    double ratio = d / c, divisor = d * ratio + c;
    return quotient_or_limit((b * ratio + a) / divisor, (b - a * ratio) / divisor, a, b, c, d);
}

float _Complex __divsc3(float narrow_a, float narrow_b, float narrow_c, float narrow_d) {
    double a = narrow_a, b = narrow_b, c = narrow_c, d = narrow_d, divisor = c * c + d * d;
    return quotient_or_limit((a * c + b * d) / divisor, (b * c - a * d) / divisor, a, b, c, d);
}

double creal(double _Complex z) { return __real__ z; }
double cimag(double _Complex z) { return __imag__ z; }
double cabs(double _Complex z) { return hypot(__real__ z, __imag__ z); }
double carg(double _Complex z) { return atan2(__imag__ z, __real__ z); }
double _Complex conj(double _Complex z) { return ~z; }
float crealf(float _Complex z) { return __real__ z; }
float cimagf(float _Complex z) { return __imag__ z; }
float cabsf(float _Complex z) { return hypotf(__real__ z, __imag__ z); }
float cargf(float _Complex z) { return atan2f(__imag__ z, __real__ z); }
float _Complex conjf(float _Complex z) { return ~z; }
