int product(int n) {
    int all = 1;
    while (n != 0) {
        all *= n;
        n--;
    }
    return all;
}

int at(const int *a, int n, int i) { return a[i]; }

int corner(int m[2][3]) { return m[1][2]; }

void ramp(int *a, int n) {
    for (int k = 0; k < n; k++) a[k] = k;
}

void copy(int *to, const int *from) { *to = *from; }

int twice(int x) { return (x + 1) + 1; }

struct tank {
    int level;
};

int level(struct tank *s) { return s->level; }

void bump(struct tank *s) { s->level++; }

int wishes(int x) {
    //@ sometime x == 3;
    return x;
}

int calls_wishes(int x) { return wishes(x); }

int shared;
static int set_elsewhere, only_read[2] = {2, 3}, lent[2];

int *set(int value) {
    set_elsewhere = value;
    return &lent[1];
}

int globals(int i) {
    static int calls;
    return shared + set_elsewhere + ++calls + only_read[i] + lent[i];
}

int counts(void) {
    static int count;
    return ++count;
}

//@ ensures 0 <= \result <= 3;
int sample(void);
void store(int *out, const int *in);
double unknown(int, ...);

int samples(void) { return sample(); }

int fetches(void) {
    int out = 0, in = 0;
    store(&out, &in);
    return out + in;
}

volatile int ready;

int polls(void) {
    ready = 0;
    return ready;
}

long mktime(void *);
int fesetround(int);

long parses(void) { return mktime(0); }

int rounds(void) { return fesetround(1); }
