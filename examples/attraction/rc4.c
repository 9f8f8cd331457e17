/* The RC4 stream cipher. The oracle is equal output, which is the only one that decrypts to the message. */
#include <stdint.h>

enum { STATES = 256 };

static void transpose(uint8_t *permutation, int i, int j)
{
    uint8_t kept = permutation[i];
    permutation[i] = permutation[j];
    permutation[j] = kept;
}

static void schedule_key(uint8_t *permutation, const uint8_t *key, int key_length)
{
    for (int i = 0; i < STATES; i++)
        permutation[i] = i;
    for (int i = 0, j = 0; i < STATES; i++) {
        j = (j + permutation[i] + key[i % key_length]) & 0xff;
        transpose(permutation, i, j);
    }
}

/* Encrypts or decrypts in place. */
/*@ requires 1 <= key_length <= 16 && \valid_read(key + (0 .. key_length - 1));
    requires 0 <= length <= 64 && \valid(message + (0 .. length - 1)); */
void rc4(const uint8_t *key, int key_length, uint8_t *message, int length)
{
    uint8_t permutation[STATES];
    schedule_key(permutation, key, key_length);
    for (int k = 0, i = 0, j = 0; k < length; k++) {
        i = (i + 1) & 0xff;
        j = (j + permutation[i]) & 0xff;
        transpose(permutation, i, j);
        message[k] ^= permutation[(permutation[i] + permutation[j]) & 0xff];
    }
}
