/* Answers requests for calls, one line each, and carries on after a call that kills its process. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

typedef unsigned long long word;
extern void (*callers[])(word *, word *);

struct request { word caller, outputs, *cells; };

/* Shared with the children. Code under test marks the line that it is about to fail on. */
static struct progress { word next; int line; } *progress;
void mark_line(int line) { progress->line = line; }

/* newlib's errno, and the state that holds its signgam. */
static word reentrancy[512];
void *_impure_ptr = reentrancy;
int *__errno(void) { static int value; return &value; }

static word read_word(void) {
    word value;
    if (scanf("%llu", &value) != 1) exit(2);
    return value;
}

static void answer(const struct request *request) {
    word out[request->outputs + 1];
    for (word i = 0; i < request->outputs; i++) out[i] = 0;
    progress->line = 0;
    alarm(60);
    callers[request->caller](request->cells, out);
    printf("@returned");
    for (word i = 0; i < request->outputs; i++) printf(" %llu", out[i]);
    printf("\n");
    fflush(stdout);
    progress->next++;
}

int main(int argc, char **argv) {
    int isolate = argc > 1;
    word count = read_word();
    struct request *requests = calloc(count + 1, sizeof *requests);
    for (word i = 0; i < count; i++) {
        requests[i].caller = read_word();
        requests[i].outputs = read_word();
        word cells = read_word();
        requests[i].cells = calloc(cells + 1, sizeof(word));
        for (word k = 0; k < cells; k++) requests[i].cells[k] = read_word();
    }
    progress = mmap(0, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (progress->next < count) {
        int status;
        if (fork() == 0) {
            dup2(STDOUT_FILENO, STDERR_FILENO);
            do answer(&requests[progress->next]);
            while (!isolate && progress->next < count);
            _exit(0);
        }
        if (wait(&status) < 0) return 2;
        if (status != 0) {
            printf("\n@died %d\n", progress->line);
            fflush(stdout);
            progress->next++;
        }
    }
    return 0;
}
