/* Sudoku by backtracking. The oracle is a valid grid that keeps the clues. */
#include <stdbool.h>

enum { BOX = 3, SIDE = 9, CELLS = 81, EMPTY = 0 };

/* Whether each row, column and box has each digit. */
typedef struct {
    bool row[SIDE][SIDE + 1], column[SIDE][SIDE + 1], box[SIDE][SIDE + 1];
} digits_used;

static int box_of(int row, int column)
{
    return row / BOX * BOX + column / BOX;
}

static void mark(digits_used *used, int row, int column, int digit, bool present)
{
    used->row[row][digit] = present;
    used->column[column][digit] = present;
    used->box[box_of(row, column)][digit] = present;
}

static bool fits(const digits_used *used, int row, int column, int digit)
{
    return !used->row[row][digit] && !used->column[column][digit] && !used->box[box_of(row, column)][digit];
}

static bool fill_from(int cell, int *grid, digits_used *used)
{
    while (cell < CELLS && grid[cell] != EMPTY)
        cell++;
    if (cell == CELLS)
        return true;
    int row = cell / SIDE, column = cell % SIDE;
    for (int digit = 1; digit <= SIDE; digit++) {
        if (!fits(used, row, column, digit))
            continue;
        grid[cell] = digit;
        mark(used, row, column, digit, true);
        if (fill_from(cell + 1, grid, used))
            return true;
        mark(used, row, column, digit, false);
    }
    grid[cell] = EMPTY;
    return false;
}

bool is_solution(const int clues[CELLS], const int grid[CELLS])
{
    digits_used used = {0};
    for (int cell = 0; cell < CELLS; cell++) {
        int row = cell / SIDE, column = cell % SIDE, digit = grid[cell];
        bool keeps_clue = clues[cell] == EMPTY || clues[cell] == digit;
        if (digit < 1 || digit > SIDE || !keeps_clue || !fits(&used, row, column, digit))
            return false;
        mark(&used, row, column, digit, true);
    }
    return true;
}

/* The clues must have a solution. */
/*@ requires \forall integer k; 0 <= k < CELLS ==> 0 <= clues[k] <= SIDE;
    ensures \result && is_solution(clues, grid); */
bool sudoku(const int clues[CELLS], int grid[CELLS])
{
    digits_used used = {0};
    for (int cell = 0; cell < CELLS; cell++) {
        grid[cell] = clues[cell];
        if (grid[cell] != EMPTY)
            mark(&used, cell / SIDE, cell % SIDE, grid[cell], true);
    }
    return fill_from(0, grid, &used);
}
