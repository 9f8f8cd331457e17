#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/*@ requires 1 <= a <= 2000000000 && 1 <= b <= 2000000000; */
int steps(int a, int b) {
    int n = 0, g = a;
    while (a != b && n < 50) {
        if (a < b) b -= a;
        else a -= b;
        n++;
    }
    if (n == 7 && a == 1000003) return -1;
    return g == a;
}

int triangle(int a, int b, int c) {
    if (a <= 0 || b <= 0 || c <= 0) return 0;
    if ((long long)a + b <= c || (long long)a + c <= b || (long long)b + c <= a) return 0;
    if (a == b && b == c) return 1;
    if (a == b || b == c || a == c) return 2;
    if (a > 1000 && a < 40000 && b < 40000 && c < 40000 && (long long)a * a + (long long)b * b == (long long)c * c) return 3;
    return 4;
}

int contradiction(int a, int b, int c) {
    if (a < b && b < c) {
        if (c < a) return 1;
        return 2;
    }
    return 0;
}

/*@ requires \valid(a + (0 .. 7)); requires 0 <= i <= 7 && 0 <= j <= 7; */
int aliasing(int *a, int i, int j) {
    int before = a[j];
    a[i] = 41;
    if (a[j] != before && before == 77777) return 1;
    if (a[(i + 3) % 8] == -123456 && j == (i + 3) % 8) return 2;
    return 0;
}

/*@ requires 0 <= n <= 12; requires \valid(a + (0 .. n - 1)); */
int swaps(int *a, int n) {
    int count = 0;
    for (int i = 0; i < n; i++) {
        int least = i;
        for (int j = i + 1; j < n; j++)
            if (a[j] < a[least]) least = j;
        if (least != i) {
            int t = a[i]; a[i] = a[least]; a[least] = t;
            count++;
        }
    }
    if (count == 11) return -1;
    return count;
}

int scramble(uint32_t key) {
    uint32_t h = key * 2654435761u;
    h ^= h >> 15;
    h *= 0x2c1b3c6du;
    if (h == 0x5ea311e5u) return 1;
    return 0;
}

/*@ requires 0 <= lo <= hi; */
int midpoint(int lo, int hi) { return (lo + hi) / 2; }

static const double gain[5] = {1.0, 1.5, 2.5, 4.0, 6.0};

/*@ requires 0 <= x <= 100; */
double lookup(double x) {
    int i = (int)(x / 25);
    return gain[i] + (gain[i + 1] - gain[i]) * (x / 25 - i);
}

/*@ requires -1000000000 <= a <= 1000000000 && -1000000000 <= b <= 1000000000; */
int ratio(int a, int b) { return 1000 / (a - b - 123457); }

/*@ requires 0 <= width <= 32; */
unsigned mask(int width) { return (1u << width) - 1; }

/*@ requires 0 <= seconds <= 3e6; */
int millis(double seconds) { return (int)(seconds * 1000); }

/*@ requires -100 <= x <= 100; ensures -1 <= \result <= 1; */
double soft_clip(double x) {
    if (x > 1.6) return 1;
    if (x < -1.6) return -1;
    return x - x * x * x / 6.7501;
}

/*@ requires 1 <= n <= 64; */
double stale(int n) {
    double *w = malloc(n * sizeof *w);
    if (!w) return 0;
    w[0] = n;
    if (n == 37) free(w);
    double first = w[0];
    if (n != 37) free(w);
    return first;
}

/*@ requires 1 <= a <= 1000000 && 1 <= b <= 1000000; */
int gcd(int a, int b) {
    while (a != b) {
        if (a < b) b -= a;
        else a -= b;
    }
    return a;
}

/*@ requires \valid(a + (0 .. 3)) && \valid(b + (0 .. 3)); requires 0 <= i <= 3; */
int either(int *a, int *b, int which, int i) {
    int *p = which == 90001 ? a : b;
    p[i] += 5;
    if (a[2] == 70007 && b[2] == 70002 && i == 2) return 1;
    return 0;
}

struct reading { short kind; unsigned flags : 3; double value; };

int copied(struct reading r) {
    struct reading kept[2];
    memset(kept, 0, sizeof kept);
    memcpy(&kept[1], &r, sizeof r);
    uint64_t bits;
    memcpy(&bits, &kept[1].value, sizeof bits);
    if (kept[1].kind == -321 && bits >> 32 == 0x40091234 && kept[1].flags == 5) return 1;
    return kept[0].kind;
}

static const int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};

int chosen(unsigned k, int x) {
    if (k >= 8) return 0;
    switch (x) {
    case 100003: if (primes[k] == 13) return 1; return 2;
    case -9: return 3;
    default: return 4;
    }
}

int word(const char *s) {
    int n = 0;
    while (*s == 'a') s++, n++;
    if (n == 3 && s[0] == 'z' && s[1] == 0) return 1;
    return 0;
}

static int sum_to(int n) { return n <= 0 ? 0 : n + sum_to(n - 1); }

/*@ requires 0 <= n <= 1000; */
int recursive(int n, int x) {
    if (sum_to(n) == 10 && x == 555555) return 1;
    return 0;
}

/*@ requires 0 <= n <= 60; requires \valid_read(a + (0 .. n - 1)); */
int length(const int *a, int n) {
    if (n == 53 && a[n - 1] == 424242) return 1;
    return 0;
}

int late_contradiction(int a, unsigned noise) {
    int n = 0;
    if (a <= 10) return 0;
#define BIT(k) if (noise >> k & 1) n += a & k;
    BIT(1) BIT(2) BIT(3) BIT(4) BIT(5) BIT(6) BIT(7) BIT(8)
    if (a < 5) return -1;
    return n;
}

/*@ requires 0 <= n <= 100000; */
int clear(int n, int key) {
    char buffer[16];
    memset(buffer, 1, key == 271828 ? n : 16);
    return buffer[3];
}

int heap(int x, int y, int z) {
    int *kept = x > 5 ? calloc(4, sizeof *kept) : calloc(8, sizeof *kept);
    for (int k = 0; k < 4; k++)
        if (y >> k & 1) kept[k] = z + k;
    int found = kept[0] == 0 && kept[3] == 31415926;
    free(kept);
    return found;
}
