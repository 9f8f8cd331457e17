#pragma once
#include <stdarg.h>
#include <stddef.h>
#ifdef __AVR__
#include <inttypes.h>
#else
#include <sys/types.h>
#endif

typedef struct __file { void *__put, *__get; int __flags; } FILE;
typedef long fpos_t;
extern FILE *stdin, *stdout, *stderr;

#define EOF (-1)
#define BUFSIZ 1024
#define FILENAME_MAX 1024
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define _IOFBF 0
#define _IOLBF 1
#define _IONBF 2

int printf(const char *, ...), fprintf(FILE *, const char *, ...), iprintf(const char *, ...);
int vprintf(const char *, va_list), vfprintf(FILE *, const char *, va_list);
int sprintf(char *, const char *, ...), snprintf(char *, size_t, const char *, ...);
int vsprintf(char *, const char *, va_list), vsnprintf(char *, size_t, const char *, va_list);
int scanf(const char *, ...), fscanf(FILE *, const char *, ...), sscanf(const char *, const char *, ...);
int putchar(int), putc(int, FILE *), fputc(int, FILE *), puts(const char *), fputs(const char *, FILE *);
int getchar(void), getc(FILE *), fgetc(FILE *), ungetc(int, FILE *);
int fflush(FILE *), fclose(FILE *), feof(FILE *), ferror(FILE *), fseek(FILE *, long, int);
int setvbuf(FILE *, char *, int, size_t), remove(const char *), rename(const char *, const char *);
long ftell(FILE *);
char *fgets(char *, int, FILE *);
FILE *fopen(const char *, const char *);
size_t fread(void *, size_t, size_t, FILE *), fwrite(const void *, size_t, size_t, FILE *);
void perror(const char *), rewind(FILE *), clearerr(FILE *), setbuf(FILE *, char *);

#ifdef __AVR__
#define _FDEV_SETUP_READ 1
#define _FDEV_SETUP_WRITE 2
#define _FDEV_SETUP_RW 3
#define FDEV_SETUP_STREAM(put, get, flags) {(void *)(put), (void *)(get), flags}
int printf_P(const char *, ...), fprintf_P(FILE *, const char *, ...), puts_P(const char *), fputs_P(const char *, FILE *);
int sprintf_P(char *, const char *, ...), snprintf_P(char *, size_t, const char *, ...);
#endif
