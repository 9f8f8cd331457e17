#pragma once
#include <stddef.h>

void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t), *memset(void *, int, size_t);
void *memchr(const void *, int, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *), strcoll(const char *, const char *);
int strncmp(const char *, const char *, size_t);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
char *strpbrk(const char *, const char *), *strtok(char *, const char *), *strerror(int);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
size_t strxfrm(char *, const char *, size_t);

#if !defined __STRICT_ANSI__ || defined _POSIX_C_SOURCE || defined _GNU_SOURCE || defined __AVR__
#include <strings.h>
char *stpcpy(char *, const char *), *strdup(const char *), *strndup(const char *, size_t);
char *strtok_r(char *, const char *, char **), *strsep(char **, const char *);
size_t strnlen(const char *, size_t), strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
#endif
