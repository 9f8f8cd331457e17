/* The tests of findings. Each may take this many seconds of processor time. */
#ifndef SEAMLINE_SECONDS
#define SEAMLINE_SECONDS 5
#endif

void seamline_start(void);
void seamline_need_sanitizers(void);
void seamline_number(const char *, double);
void seamline_begin_wrong_outputs(void);
void seamline_end_wrong_outputs(void);
void seamline_clause(int);
int seamline_is_side(int);
void seamline_observe(double);
void seamline_change(const char *, double, double);

#if !defined SEAMLINE_PART || SEAMLINE_PART == 0
int seamline_set_timer(int, const void *, void *) SEAMLINE_SYMBOL("setitimer");
void *seamline_map(void *, seamline_size, int, int, int, long) SEAMLINE_SYMBOL("mmap");

const char *__asan_default_options(void) {
    return "detect_leaks=0:allocator_may_return_null=1:detect_stack_use_after_return=1";
}

const char *__ubsan_default_options(void) { return "halt_on_error=1"; }

/* SIGPROF ends the process. */
void seamline_start(void) {
    long timer[4] = {0, 0, SEAMLINE_SECONDS, 0};
    seamline_set_timer(2, timer, 0);
}

static void seamline_fail(const char *what, const char *how) {
    __builtin_printf("FAIL %s: %s%s\n", seamline_current, what, how);
    seamline_has_failed = 1;
}

#if defined __has_feature
#if __has_feature(address_sanitizer)
#define SEAMLINE_IS_SANITIZED
#endif
#endif

/* Without them, undefined behaviour would pass unseen. */
void seamline_need_sanitizers(void) {
#if !defined __SANITIZE_ADDRESS__ && !defined SEAMLINE_IS_SANITIZED
    seamline_fail("this test needs the sanitizers", ", as the first comment of its file says");
#endif
}

void seamline_number(const char *what, double got) {
    if (got != got) seamline_fail(what, " is NaN");
}

void seamline_begin_wrong_outputs(void) { seamline_is_quiet = 1; }

void seamline_end_wrong_outputs(void) {
    int has_changed = seamline_has_failed;
    seamline_is_quiet = seamline_has_failed = 0;
    if (!has_changed) seamline_fail("the outputs are still those that break the contract", "");
}

void seamline_clause(int holds) {
    if (!holds && !seamline_has_failed) seamline_fail("the result breaks the contract", "");
}

/* The two sides of a jump start from the same state, each in a process, and answer in shared memory. */
static double *seamline_sides;
static int seamline_side;

int seamline_is_side(int side) {
#ifdef __linux__
    const int shared_and_anonymous = 0x21;
#else
    const int shared_and_anonymous = 0x1001;
#endif
    int child, status = -1;
    if (side == 0) seamline_sides = seamline_map(0, 2 * sizeof(double), 3, shared_and_anonymous, -1, 0);
    seamline_sides[seamline_side = side] = __builtin_nan("");
    child = seamline_fork();
    if (child == 0) {
        seamline_start();
        return 1;
    }
    if (child > 0) seamline_wait(child, &status, 0);
    if (status != 90 << 8) {
        seamline_report_end(seamline_current, status);
        seamline_exit(91);
    }
    return 0;
}

void seamline_observe(double value) { seamline_sides[seamline_side] = value; }

void seamline_change(const char *what, double least, double most) {
    double a = seamline_sides[0], b = seamline_sides[1];
    if (a == b || (least <= b - a && b - a <= most)) return;
    __builtin_printf("FAIL %s: %s goes from %.17g to %.17g\n", seamline_current, what, a, b);
    seamline_has_failed = 1;
}
#endif
