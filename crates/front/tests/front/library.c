/* Each function folds what the C library answers into one number. The main program prints them for comparison. */
#include <complex.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define SIGN(x) (((x) > 0) - ((x) < 0))
#define MIX(x) (sum = sum * 1000003 + (unsigned long long)(x), sum ^= sum >> 29)
#define MIX_PLACE(pointer, base) MIX((pointer) ? (const char *)(pointer) - (const char *)(base) : -1)

static const char *const texts[] = {
    "", "a", "abc", "ABD", "abcabc", "ca", "\xe9t\xe9", " \t-42x", "+0x1F", "0x", "0778", "-", "zz", "2147483648",
    "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
    "18446744073709551615", "-18446744073709551616",
};

unsigned long long strings(int k) {
    unsigned long long sum = 0;
    const char *a = texts[k % COUNT(texts)];
    for (int i = 0; i < COUNT(texts); i++) {
        const char *b = texts[i];
        size_t n = i % 4, shorter = strnlen(a, strlen(b));
        char buffer[96] = "#######", *copy = strdup(b);
        MIX(shorter), MIX(strspn(a, b)), MIX(strcspn(a, b));
        MIX(SIGN(strcmp(a, copy))), MIX(SIGN(strncmp(a, b, n))), MIX(SIGN(strcasecmp(a, b)));
        MIX(SIGN(strncasecmp(a, b, n))), MIX(SIGN(memcmp(a, b, shorter))), MIX(!bcmp(a, b, shorter));
        MIX_PLACE(strchr(a, *b), a), MIX_PLACE(strrchr(a, *b), a), MIX_PLACE(memchr(a, *b, shorter), a);
        MIX_PLACE(strstr(a, b), a), MIX_PLACE(strpbrk(a, b), a);
        strncat(strcat(strncpy(buffer, a, n), b), a, n);
        strcpy(buffer + 64, b);
        for (int j = 0; j < COUNT(buffer); j++) MIX(buffer[j]);
        free(copy);
    }
    return sum;
}

unsigned long long integers(int k) {
    static const int bases[] = {0, 2, 8, 10, 16, 36};
    unsigned long long sum = 0;
    const char *text = texts[k % COUNT(texts)];
    for (int i = 0; i < COUNT(bases); i++) {
        char *end;
        errno = 0;
        MIX(strtol(text, &end, bases[i])), MIX(end - text), MIX(errno);
        errno = 0;
        MIX(strtoul(text, &end, bases[i])), MIX(end - text), MIX(errno);
    }
    MIX(atoi(text)), MIX(atol(text)), MIX(div(k - 9, 4).quot), MIX(div(k - 9, 4).rem), MIX(ldiv(k - 9, -5).rem);
    return sum;
}

#define CLASS(test) MIX(!test(c)), MIX(!(test)(c))

unsigned long long characters(int k) {
    unsigned long long sum = 0;
    for (int c = k - 1; c < 256; c += 20) {
        CLASS(isalpha), CLASS(isalnum), CLASS(isdigit), CLASS(isxdigit), CLASS(isspace), CLASS(isblank);
        CLASS(isupper), CLASS(islower), CLASS(isprint), CLASS(isgraph), CLASS(iscntrl), CLASS(ispunct);
        MIX(tolower(c)), MIX(toupper(c));
#ifdef __GLIBC__
        MIX((*__ctype_tolower_loc())[c - 127]), MIX((*__ctype_toupper_loc())[c]);
#endif
    }
    return sum;
}

static int ascending(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

unsigned long long sorting(int k) {
    unsigned long long sum = 0;
    short items[20];
    for (int i = 0; i < k; i++) items[i] = (i * 37 + k) % 11;
    qsort(items, k, sizeof *items, ascending);
    for (short i = 0; i < k; i++) MIX(items[i]), MIX(!bsearch(&i, items, k, sizeof *items, ascending));
    return sum;
}

static long long rounded(double x) { return x != x ? 1 : fabs(x) > 1e12 ? 2 + (x > 0) : (long long)(x * 4096); }

unsigned long long complexes(int k) {
    static const double parts[] = {0, 1.5, -7.25, INFINITY, NAN};
    unsigned long long sum = 0;
    double complex a = __builtin_complex(parts[k % 5], parts[k / 5]);
    for (int i = 0; i < 25; i++) {
        double complex b = __builtin_complex(parts[i % 5], parts[i / 5]);
        float complex c = a, d = b;
        double complex results[] = {a * b, a / b, c * d, c / d, (conj)(b)};
        for (int j = 0; j < COUNT(results); j++) MIX(rounded(creal(results[j]))), MIX(rounded(cimag(results[j])));
        MIX(rounded(cabs(b))), MIX(rounded(carg(b))), MIX(rounded(cabsf(d)));
    }
    return sum;
}

int main(void) {
#define PRINT(function) for (int k = 0; k < 20; k++) printf(#function " %d %llu\n", k, function(k))
    PRINT(strings);
    PRINT(integers);
    PRINT(characters);
    PRINT(sorting);
    PRINT(complexes);
}
