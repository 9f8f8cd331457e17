/* Quicksort with Hoare's partition (Hoare, 1962).
 * An array has one sorted permutation, so the oracle is equal output. */

static void swap(int *items, int a, int b)
{
    int kept = items[a];
    items[a] = items[b];
    items[b] = kept;
}

static void sort_between(int *items, int low, int high)
{
    int left = low, right = high;
    int pivot = items[low + (high - low) / 2];
    while (left <= right) {
        while (items[left] < pivot)
            left++;
        while (items[right] > pivot)
            right--;
        if (left <= right) {
            swap(items, left, right);
            left++;
            right--;
        }
    }
    if (low < right)
        sort_between(items, low, right);
    if (left < high)
        sort_between(items, left, high);
}

/*@ requires 1 <= count <= 1000 && \valid(items + (0 .. count - 1)); */
void quicksort(int *items, int count)
{
    sort_between(items, 0, count - 1);
}
