typedef __SIZE_TYPE__ seamline_size;
struct seamline_test { const char *seamline_name; void (*seamline_run)(void); };

void seamline_signed(const char *, long long, long long);
void seamline_unsigned(const char *, unsigned long long, unsigned long long);
void seamline_float(const char *, double, double);
void seamline_copy(void *, const volatile void *, seamline_size);
void *seamline_on_heap(const volatile void *, seamline_size);
void seamline_supply(const char *, const void *, seamline_size, seamline_size, const unsigned *, seamline_size);
void seamline_take(const char *, void *);

/* libc under other names, so that no header can clash with the code under test. */
#define SEAMLINE_QUOTED(text) #text
#define SEAMLINE_PREFIXED(prefix, name) __asm__(SEAMLINE_QUOTED(prefix) name)
#define SEAMLINE_SYMBOL(name) SEAMLINE_PREFIXED(__USER_LABEL_PREFIX__, name)
int seamline_fork(void) SEAMLINE_SYMBOL("fork");
int seamline_wait(int, int *, int) SEAMLINE_SYMBOL("waitpid");
void seamline_exit(int) SEAMLINE_SYMBOL("exit");
int seamline_flush(void *) SEAMLINE_SYMBOL("fflush");

#if !defined SEAMLINE_PART || SEAMLINE_PART == 0
static const char *seamline_current;
static int seamline_has_failed, seamline_is_quiet;

void seamline_signed(const char *what, long long got, long long expected) {
    if (got == expected) return;
    if (!seamline_is_quiet) __builtin_printf("FAIL %s: %s is %lld, expected %lld\n", seamline_current, what, got, expected);
    seamline_has_failed = 1;
}

void seamline_unsigned(const char *what, unsigned long long got, unsigned long long expected) {
    if (got == expected) return;
    if (!seamline_is_quiet) __builtin_printf("FAIL %s: %s is %llu, expected %llu\n", seamline_current, what, got, expected);
    seamline_has_failed = 1;
}

/* Bit for bit, but any NaN equals any other. */
void seamline_float(const char *what, double got, double expected) {
    unsigned long long a = 0, b = 0, infinity = 0x7ffULL << 53;
    seamline_copy(&a, &got, sizeof a);
    seamline_copy(&b, &expected, sizeof b);
    if (a == b || (a << 1 > infinity && b << 1 > infinity)) return;
    if (!seamline_is_quiet)
        __builtin_printf("FAIL %s: %s is %.17g (%a), expected %.17g (%a)\n", seamline_current, what, got, got, expected,
                         expected);
    seamline_has_failed = 1;
}

__attribute__((noinline)) void seamline_copy(void *to, const volatile void *from, seamline_size size) {
    while (size--) ((char *)to)[size] = ((const volatile char *)from)[size];
}

void *seamline_on_heap(const volatile void *from, seamline_size size) {
    void *to = __builtin_calloc(1, size ? size : 1);
    seamline_copy(to, from, size);
    return to;
}

/* What a stub gives: the items in turn, as many at each call as `counts` says. Both go round. */
static struct {
    const char *name, *items;
    const unsigned *counts;
    seamline_size size, length, calls, next_item, next_call;
} seamline_feeds[SEAMLINE_FEEDS + 1];

void seamline_supply(const char *name, const void *items, seamline_size size, seamline_size length,
                     const unsigned *counts, seamline_size calls) {
    __typeof__(&seamline_feeds[0]) feed = seamline_feeds;
    while (feed->name) feed++;
    feed->name = name, feed->items = items, feed->size = size, feed->length = length;
    feed->counts = counts, feed->calls = calls;
}

void seamline_take(const char *name, void *to) {
    __typeof__(&seamline_feeds[0]) feed = seamline_feeds;
    unsigned k, count;
    while (feed->name && __builtin_strcmp(feed->name, name)) feed++;
    count = feed->name ? feed->counts[feed->next_call++ % feed->calls] : 0;
    for (k = 0; k < count; k++) {
        const char *item = feed->items + feed->next_item++ % feed->length * feed->size;
        seamline_copy((char *)to + k * feed->size, item, feed->size);
    }
}

static void seamline_report_end(const char *test, int status) {
    const int timer_signal = 27;
    if (status == timer_signal) __builtin_printf("FAIL %s: it ran out of time\n", test);
    else __builtin_printf("FAIL %s: it did not return (wait status %d)\n", test, status);
}

/* Each test has a process of its own, so it starts from the initial values of all statics and globals. */
static int seamline_passes(const struct seamline_test *test) {
    int child, status = -1;
    seamline_flush(0);
    child = seamline_fork();
    if (child == 0) {
        seamline_current = test->seamline_name;
        test->seamline_run();
        seamline_exit(seamline_has_failed ? 91 : 90);
    }
    if (child > 0) seamline_wait(child, &status, 0);
    if (status != 90 << 8 && status != 91 << 8) seamline_report_end(test->seamline_name, status);
    return status == 90 << 8;
}

extern const struct seamline_test *const seamline_parts[];

int main(void) {
    const struct seamline_test *const *part, *test;
    int passed = 0, failed = 0;
    for (part = seamline_parts; *part; part++)
        for (test = *part; test->seamline_name; test++) ++*(seamline_passes(test) ? &passed : &failed);
    __builtin_printf("%d passed, %d failed\n", passed, failed);
    return failed != 0;
}
#endif

#pragma GCC diagnostic ignored "-Wunused-function"
