/* Edge detection (Canny, 1986): smooth, differentiate, thin, and follow strong edges. The oracle is equal output. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

enum { SIZE = 14, WEAK = 120, STRONG = 300 };

typedef struct {
    int across, down, strength;
} gradient;

/* A binomial kernel stands in for the Gaussian. The border is left as it is. */
static void smooth(const uint8_t image[SIZE][SIZE], int smoothed[SIZE][SIZE])
{
    int rows[SIZE][SIZE];
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            rows[y][x] = x == 0 || x == SIZE - 1 ? image[y][x]
                                                 : (image[y][x - 1] + 2 * image[y][x] + image[y][x + 1]) / 4;
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++)
            smoothed[y][x] = y == 0 || y == SIZE - 1 ? rows[y][x]
                                                     : (rows[y - 1][x] + 2 * rows[y][x] + rows[y + 1][x]) / 4;
}

static gradient sobel(int image[SIZE][SIZE], int y, int x)
{
    int falling = image[y + 1][x + 1] - image[y - 1][x - 1], rising = image[y - 1][x + 1] - image[y + 1][x - 1];
    int across = falling + rising + 2 * (image[y][x + 1] - image[y][x - 1]);
    int down = falling - rising + 2 * (image[y + 1][x] - image[y - 1][x]);
    return (gradient){across, down, abs(across) + abs(down)};
}

/* Whether the strength peaks here, along the nearest of four directions. The tangent of 22.5 degrees is near 5 / 12. */
static bool is_ridge(gradient slopes[SIZE][SIZE], int y, int x)
{
    gradient here = slopes[y][x];
    int dx = 12 * abs(here.across) < 5 * abs(here.down) ? 0 : here.across < 0 ? -1 : 1;
    int dy = 12 * abs(here.down) < 5 * abs(here.across) ? 0 : here.down < 0 ? -1 : 1;
    return here.strength > slopes[y + dy][x + dx].strength && here.strength >= slopes[y - dy][x - dx].strength;
}

/* No ridge lies on the border, so this stays inside. */
static void follow(int ridges[SIZE][SIZE], uint8_t edges[SIZE][SIZE], int y, int x)
{
    edges[y][x] = 1;
    for (int near_y = y - 1; near_y <= y + 1; near_y++)
        for (int near_x = x - 1; near_x <= x + 1; near_x++)
            if (ridges[near_y][near_x] >= WEAK && !edges[near_y][near_x])
                follow(ridges, edges, near_y, near_x);
}

/* Sets `edges` to 1 on an edge, and to 0 elsewhere. */
void canny(const uint8_t image[SIZE][SIZE], uint8_t edges[SIZE][SIZE])
{
    int smoothed[SIZE][SIZE], ridges[SIZE][SIZE] = {0};
    gradient slopes[SIZE][SIZE] = {0};
    smooth(image, smoothed);
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < SIZE - 1; x++)
            slopes[y][x] = sobel(smoothed, y, x);
    for (int y = 0; y < SIZE; y++)
        for (int x = 0; x < SIZE; x++) {
            edges[y][x] = 0;
            if (slopes[y][x].strength >= WEAK && is_ridge(slopes, y, x))
                ridges[y][x] = slopes[y][x].strength;
        }
    for (int y = 1; y < SIZE - 1; y++)
        for (int x = 1; x < SIZE - 1; x++)
            if (ridges[y][x] >= STRONG && !edges[y][x])
                follow(ridges, edges, y, x);
}
