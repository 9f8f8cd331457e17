/* The longest common subsequence, by dynamic programming (Wagner and Fischer, 1974). The oracle is equal output. */

enum { LONGEST = 24 };

static int larger(int a, int b)
{
    return a > b ? a : b;
}

/* Writes the subsequence to `common`, and returns its length. */
/*@ requires 0 <= a_length <= LONGEST && \valid_read(a + (0 .. a_length - 1));
    requires 0 <= b_length <= LONGEST && \valid_read(b + (0 .. b_length - 1)); */
int lcs(const char *a, int a_length, const char *b, int b_length, char common[LONGEST])
{
    /* The length for the first i letters of a and the first j of b. */
    int best[LONGEST + 1][LONGEST + 1] = {0};
    for (int i = 0; i < a_length; i++)
        for (int j = 0; j < b_length; j++)
            best[i + 1][j + 1] = a[i] == b[j] ? best[i][j] + 1 : larger(best[i + 1][j], best[i][j + 1]);

    int length = best[a_length][b_length];
    for (int i = a_length, j = b_length, left = length; i > 0 && j > 0;) {
        if (best[i][j] == best[i - 1][j]) {
            i--;
        } else if (best[i][j] == best[i][j - 1]) {
            j--;
        } else {
            common[--left] = a[i - 1];
            i--;
            j--;
        }
    }
    return length;
}
