#include <stdint.h>

typedef struct { int16_t x, y; } sample;
uint16_t adc(int channel);
sample measure(void);
int bus_read(uint8_t address, uint8_t *data, unsigned length);
void report(const char *text, long value);
void never_tested(void);
extern const int offset;

int difference(void) { int a = adc(0); report("a", a); return a - adc(1) + (offset & 7); }
int area(void) { sample s = measure(); return s.x * s.y; }
int word(void) { uint8_t a[1], b[2]; bus_read(1, a, 1); bus_read(2, b, 2); return a[0] << 16 | b[0] << 8 | b[1]; }
int status(void) { return *(volatile uint32_t *)0x40001000 & 1; }
void start(void) { *(volatile uint32_t *)0x40001004 = 1; }
void untested(void) { never_tested(); }
