#pragma once
#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2

ssize_t read(int, void *, size_t), write(int, const void *, size_t);
int close(int), isatty(int), usleep(useconds_t);
unsigned sleep(unsigned);
void *sbrk(ptrdiff_t);
__attribute__((__noreturn__)) void _exit(int);
