#pragma once
#include <stddef.h>

int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t), ffs(int);
int bcmp(const void *, const void *, size_t);
void bzero(void *, size_t);
