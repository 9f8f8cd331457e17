/*@ requires 1 <= n <= 20; */
int sum_to(int n) {
    int sum = 0;
    for (int i = 1; i <= n; i++)
        sum += i;
    return n > 99 ? -1 : sum;
}

/*@ requires 0 <= n <= 3 && n != 1; requires \valid(a + (0 .. n - 1));
    requires \forall integer i; 0 <= i < n ==> 0 <= a[i] <= 2; */
int few(const int *a, int n) { return n ? a[0] : 0; }

/*@ requires -3 <= d <= 3; */
int share(int d) { return 12 / d; }

int total(const int *a, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

static const unsigned char gaps[4] = {2, 4, 6, 8};

/*@ requires 0 <= k <= 3; requires \valid(a + (0 .. 15)); */
unsigned mixed(unsigned char *a, int k) {
    unsigned count = 0;
    for (unsigned left = gaps[k]; left != 0; left -= 2) count++;
    for (int i = 1; i < 16; i++)
        for (int j = i; j > 0 && a[j - 1] > a[j]; j--) {
            unsigned char held = a[j];
            a[j] = a[j - 1];
            a[j - 1] = held;
        }
    return count;
}

static int halve(int x) { return x / 2; }

/*@ requires 0 <= x <= 9; ensures halve(\result) == x; */
int twice(int x) { return x + x; }

/*@ requires 1 <= x <= 2; approximates x within 1e-9; */
double same(double x) { return x; }

/*@ requires \valid(a + (0 .. 11)); requires x + y == 1000003 && x > 0 && y > 0;
    requires \forall integer i; 0 <= i < 11 ==> a[i] < a[i + 1]; */
int picky(const int *a, int x, int y) { return a[0] < x; }
