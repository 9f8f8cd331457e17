/* Calls one symbol of a shared library as a black box. `answer`, which is generated, follows this text.
   Requests come from seamline alone, so their values are read in order and their keys are passed over. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *at;
static FILE *out;

static void answer(void *symbol);

static char *next_value(void) {
    for (;;) {
        at += strspn(at, "{}[],");
        char *value = at + (*at == '"');
        at = value + strcspn(value, *at == '"' ? "\"" : "]},");
        at += *at == '"';
        if (*at != ':') return value;
        at++;
    }
}

static double real(void) { return strtod(next_value(), NULL); }

static unsigned long long integer(void) {
    char *value = next_value();
    return *value == 't' ? 1 : strtoull(value, NULL, 10);
}

/* Enters the next list, and counts its items. */
static size_t list(void) {
    at = strchr(at, '[') + 1;
    size_t count = *at != ']';
    int depth = 0;
    for (const char *c = at; depth >= 0; c++) {
        depth += (*c == '[' || *c == '{') - (*c == ']' || *c == '}');
        count += *c == ',' && depth == 0;
    }
    return count;
}

int main(int argc, char **argv) {
    /* The library must neither read the requests nor print among the answers. */
    FILE *in = fdopen(dup(0), "r");
    out = fdopen(dup(1), "w");
    if (!in || !out || dup2(2, 1) < 0 || !freopen("/dev/null", "r", stdin)) return 2;
    void *library = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    void *symbol = library ? dlsym(library, argv[2]) : NULL;
    if (!symbol) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, in) > 0) {
        at = line;
        answer(symbol);
        fflush(stdout);
        fputc('\n', out);
        fflush(out);
    }
    return 0;
}
