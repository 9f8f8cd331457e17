/* Calls a function on the pairs of doubles in its standard input. Given a number of seconds instead, it draws bit
   patterns uniformly for that long, and prints how many. The command line includes the function's source, and defines
   FUNCTION and ARITY. That source has newlib's headers, so libc is declared by hand. */
long host_read(int, void *, unsigned long) __asm__("read");
long host_clock(void) __asm__("clock");
double host_atof(const char *) __asm__("atof");

int *__errno(void) {
    static int number;
    return &number;
}

static union { unsigned long long bits; double value; } arguments[2];
static volatile double last_result;

static void call(void) {
#if ARITY == 1
    last_result = FUNCTION(arguments[0].value);
#else
    last_result = FUNCTION(arguments[0].value, arguments[1].value);
#endif
}

/* SplitMix64. */
static unsigned long long draw(void) {
    static unsigned long long state;
    unsigned long long mixed = state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

int main(int count, char **words) {
    if (count == 1) {
        while (host_read(0, arguments, sizeof arguments) == sizeof arguments) call();
        return 0;
    }
    long samples = 0, end = host_clock() + 1e6 * host_atof(words[1]);
    for (; samples % 1024 || host_clock() < end; samples++) {
        arguments[0].bits = draw();
        arguments[1].bits = draw();
        call();
    }
    __builtin_printf("%ld\n", samples);
    return 0;
}
