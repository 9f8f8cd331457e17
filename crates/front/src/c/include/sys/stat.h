#pragma once
#include <sys/types.h>

struct stat { mode_t st_mode; off_t st_size; long st_blksize; };
#define S_IFCHR 0020000
#define S_IFREG 0100000
int stat(const char *, struct stat *), fstat(int, struct stat *);
