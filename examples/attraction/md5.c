/* The MD5 digest (RFC 1321). The oracle is equal output. */
#include <stdint.h>

enum { BLOCK = 64, LENGTH_BYTES = 8, DIGEST = 16 };

/* The integer part of 2^32 |sin(k + 1)|. */
static const uint32_t SINES[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

static const int ROTATIONS[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

static uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static void absorb(uint32_t state[4], const uint32_t words[16])
{
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (int step = 0; step < 64; step++) {
        int round = step / 16;
        uint32_t mixed;
        switch (round) {
        case 0: mixed = ((b & c) | (~b & d)) + words[step]; break;
        case 1: mixed = ((b & d) | (c & ~d)) + words[(5 * step + 1) % 16]; break;
        case 2: mixed = (b ^ c ^ d) + words[(3 * step + 5) % 16]; break;
        default: mixed = (c ^ (b | ~d)) + words[7 * step % 16]; break;
        }
        uint32_t next = b + rotate_left(a + mixed + SINES[step], ROTATIONS[round][step % 4]);
        a = d;
        d = c;
        c = b;
        b = next;
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

/* The message goes on with a one bit, zeros, and its length in bits, up to `total` bytes. */
static uint32_t padded_byte(const uint8_t *message, int length, int total, int at)
{
    if (at < length)
        return message[at];
    if (at < total - LENGTH_BYTES)
        return at == length ? 0x80 : 0;
    return (uint64_t)length * 8 >> 8 * (at - (total - LENGTH_BYTES)) & 0xff;
}

/*@ requires 0 <= length <= 128 && \valid_read(message + (0 .. length - 1)); */
void md5(const uint8_t *message, int length, uint8_t digest[DIGEST])
{
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    int total = ((length + LENGTH_BYTES) / BLOCK + 1) * BLOCK;
    for (int start = 0; start < total; start += BLOCK) {
        uint32_t words[16] = {0};
        for (int k = 0; k < BLOCK; k++)
            words[k / 4] |= padded_byte(message, length, total, start + k) << 8 * (k % 4);
        absorb(state, words);
    }
    for (int k = 0; k < DIGEST; k++)
        digest[k] = state[k / 4] >> 8 * (k % 4);
}
