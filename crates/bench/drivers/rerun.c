/* What `perturb` is measured against: examples/attraction/quicksort.c with its points marked by hand, run natively
 * from the start for each evaluation. Reads arrays, each after its length; prints the runs and the correct ones. */
#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST = 1000, UNPERTURBED = -1 };

static int items[LONGEST], length;
/* The evaluations to go before the one that is perturbed. */
static long countdown;
static jmp_buf out_of_bounds;

static inline int point(int value) { return value + (countdown-- == 0); }

static inline int *item(int index) {
    if ((unsigned)index >= (unsigned)length) longjmp(out_of_bounds, 1);
    return &items[index];
}

static inline int read_item(int index) { return point(*item(point(index))); }

static void swap(int a, int b) {
    int kept = read_item(a), other = read_item(b);
    *item(point(a)) = other;
    kept = point(kept);
    *item(point(b)) = kept;
}

static void sort_between(int low, int high) {
    int left = point(low), right = point(high);
    int pivot = read_item(point(low) + point(point(point(high) - point(low)) / point(2)));
    while (point(left) <= point(right)) {
        while (read_item(left) < point(pivot)) left++;
        while (read_item(right) > point(pivot)) right--;
        if (point(left) <= point(right)) {
            swap(point(left), point(right));
            left++;
            right--;
        }
    }
    if (point(low) < point(right)) sort_between(point(low), point(right));
    if (point(left) < point(high)) sort_between(point(left), point(high));
}

static bool returns(const int *input, long evaluation) {
    memcpy(items, input, length * sizeof *items);
    countdown = evaluation;
    if (setjmp(out_of_bounds)) return false;
    sort_between(point(0), point(point(length) - point(1)));
    return true;
}

int main(void) {
    static int input[LONGEST], sorted[LONGEST];
    long runs = 0, correct = 0;
    while (scanf("%d", &length) == 1) {
        for (int k = 0; k < length; k++)
            if (k == LONGEST || scanf("%d", &input[k]) != 1) return 1;
        returns(input, UNPERTURBED);
        memcpy(sorted, items, sizeof sorted);
        long evaluations = UNPERTURBED - countdown;
        for (long evaluation = 0; evaluation < evaluations; evaluation++)
            correct += returns(input, evaluation) && memcmp(items, sorted, length * sizeof *items) == 0;
        runs += evaluations;
    }
    printf("%ld %ld\n", runs, correct);
}
