/* LZW compression (Welch, 1984). The oracle is the round trip, so any codes that expand to the text will do. */
#include <stdint.h>

enum { TEXT = 64, BYTES = 256, NONE = -1 };

/* Code BYTES + k stands for the phrase `prefix[k]` followed by the byte `last[k]`. Smaller codes are single bytes. */
typedef struct {
    int prefix[TEXT];
    uint8_t last[TEXT];
    int size;
} dictionary;

static void add_phrase(dictionary *phrases, int prefix, uint8_t last)
{
    phrases->prefix[phrases->size] = prefix;
    phrases->last[phrases->size] = last;
    phrases->size++;
}

static int find_phrase(const dictionary *phrases, int prefix, uint8_t last)
{
    /* A phrase is added after its prefix. */
    for (int k = prefix < BYTES ? 0 : prefix - BYTES; k < phrases->size; k++)
        if (phrases->prefix[k] == prefix && phrases->last[k] == last)
            return BYTES + k;
    return NONE;
}

/* Writes a phrase from `at` on, and returns where it ends. */
static int spell(const dictionary *phrases, int code, uint8_t *text, int at)
{
    if (code >= BYTES) {
        at = spell(phrases, phrases->prefix[code - BYTES], text, at);
        code = phrases->last[code - BYTES];
    }
    text[at] = code;
    return at + 1;
}

static int lzw_compress(const uint8_t *text, int length, int *codes)
{
    dictionary phrases = {0};
    int count = 0, current = text[0];
    for (int i = 1; i < length; i++) {
        int longer = find_phrase(&phrases, current, text[i]);
        if (longer != NONE) {
            current = longer;
        } else {
            codes[count++] = current;
            add_phrase(&phrases, current, text[i]);
            current = text[i];
        }
    }
    codes[count++] = current;
    return count;
}

static int lzw_expand(const int *codes, int count, uint8_t *text)
{
    dictionary phrases = {0};
    int start = 0, end = spell(&phrases, codes[0], text, 0);
    for (int i = 1; i < count; i++) {
        /* The new phrase ends with the first byte of this one. If they are the same phrase, that is its own first. */
        add_phrase(&phrases, codes[i - 1], text[start]);
        start = end;
        end = spell(&phrases, codes[i], text, start);
        phrases.last[phrases.size - 1] = text[start];
    }
    return end;
}

/* Compresses the text into `codes`, expands those into `restored`, and returns its length. */
/*@ requires 1 <= length <= TEXT && \valid_read(text + (0 .. length - 1));
    ensures \result == length;
    ensures \forall integer k; 0 <= k < length ==> restored[k] == text[k]; */
int zip(const uint8_t *text, int length, int codes[TEXT], uint8_t restored[TEXT])
{
    return lzw_expand(codes, lzw_compress(text, length, codes), restored);
}
