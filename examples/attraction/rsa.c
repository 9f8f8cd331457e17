/* Textbook RSA (Rivest, Shamir and Adleman, 1978) with a toy key of 32 bits, decrypting by the Chinese remainder
 * theorem. The oracle is the round trip. */
#include <stdint.h>

enum { BLOCK = 3 };

typedef struct {
    uint32_t modulus, exponent;
} public_key;

typedef struct {
    uint32_t p, q, exponent_mod_p, exponent_mod_q, q_inverse_mod_p;
} private_key;

static const public_key PUBLIC = {4292870399u, 65537};
static const private_key PRIVATE = {65521, 65519, 30833, 10345, 32760};

static uint64_t power_mod(uint64_t base, uint32_t exponent, uint32_t modulus)
{
    uint64_t power = 1;
    for (base %= modulus; exponent > 0; exponent >>= 1) {
        if (exponent & 1)
            power = power * base % modulus;
        base = base * base % modulus;
    }
    return power;
}

static uint32_t encrypt(const public_key *key, const uint8_t *block)
{
    uint32_t number = 0;
    for (int k = 0; k < BLOCK; k++)
        number = number << 8 | block[k];
    return power_mod(number, key->exponent, key->modulus);
}

static void decrypt(const private_key *key, uint32_t cipher, uint8_t *block)
{
    uint64_t mod_p = power_mod(cipher, key->exponent_mod_p, key->p);
    uint64_t mod_q = power_mod(cipher, key->exponent_mod_q, key->q);
    uint64_t number = mod_q + (mod_p + key->p - mod_q) * key->q_inverse_mod_p % key->p * key->q;
    for (int k = BLOCK - 1; k >= 0; k--) {
        block[k] = number & 0xff;
        number >>= 8;
    }
}

/* Encrypts a block, decrypts it into `restored`, and returns the ciphertext. */
/*@ ensures \forall integer k; 0 <= k < BLOCK ==> restored[k] == message[k]; */
uint32_t rsa(const uint8_t message[BLOCK], uint8_t restored[BLOCK])
{
    uint32_t cipher = encrypt(&PUBLIC, message);
    decrypt(&PRIVATE, cipher, restored);
    return cipher;
}
