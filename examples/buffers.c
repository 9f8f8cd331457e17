#define CHANNELS 16

static int level[CHANNELS];

void clear(int count) {
    for (int i = 0; i < count; i++)
        level[i] = 0;
}
