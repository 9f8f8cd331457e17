/* Subjects whose late conditions constrain their early choices. */

/*@ requires 1 <= a <= 1000000 && 1 <= b <= 1000000; */
int gcd(int a, int b) {
    while (a != b) {
        if (a < b) b -= a;
        else a -= b;
    }
    return a;
}

/*@ requires 1 <= a <= 1000000 && 1 <= b <= 1000000; */
int gcd_in_seven_steps(int a, int b) {
    int steps = 0;
    for (; a != b; steps++) {
        if (a < b) b -= a;
        else a -= b;
    }
    if (steps == 7 && a == 1009) return -1;
    return a;
}

/*@ requires 0 <= n <= 8; requires \valid(a + (0 .. n - 1)); */
int selection_sort(int *a, int n) {
    int swaps = 0;
    for (int i = 0; i < n; i++) {
        int least = i;
        for (int j = i + 1; j < n; j++)
            if (a[j] < a[least]) least = j;
        if (least != i) {
            int held = a[i];
            a[i] = a[least];
            a[least] = held;
            swaps++;
        }
    }
    if (swaps == 4) return -1;
    return swaps;
}
