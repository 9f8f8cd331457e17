#pragma once
#include <stddef.h>

typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
#define MB_CUR_MAX 1

void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *aligned_alloc(size_t, size_t), free(void *);
__attribute__((__noreturn__)) void abort(void), exit(int), _Exit(int), quick_exit(int);
int atexit(void (*)(void)), system(const char *);
char *getenv(const char *);

int abs(int), atoi(const char *), rand(void);
long labs(long), atol(const char *), strtol(const char *, char **, int);
long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
long double strtold(const char *, char **);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void srand(unsigned);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));

#ifndef __STRICT_ANSI__
#include <alloca.h>
long random(void);
char *itoa(int, char *, int), *utoa(unsigned, char *, int);
#endif
#ifdef __AVR__
#define RANDOM_MAX 0x7fffffffL
char *ltoa(long, char *, int), *ultoa(unsigned long, char *, int);
char *dtostrf(double, signed char, unsigned char, char *);
#endif
