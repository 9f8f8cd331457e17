#pragma once
#include <stddef.h>
#include <stdint.h>

typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t, suseconds_t;
typedef unsigned long clock_t, useconds_t;
typedef int pid_t;
typedef uint32_t mode_t;
typedef char *caddr_t;
#ifdef __AVR__
typedef uint32_t time_t;
#else
typedef int64_t time_t;
#endif
