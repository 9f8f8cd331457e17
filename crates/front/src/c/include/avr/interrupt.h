/* A handler is a function like any other here. */
#pragma once
#if __has_include(<avr/io.h>)
#include <avr/io.h>
#endif

#define sei() ((void)0)
#define cli() ((void)0)
#define reti() return
#define ISR(vector, ...) void vector(void)
#define SIGNAL(vector) void vector(void)
#define EMPTY_INTERRUPT(vector) void vector(void) {}
#define ISR_ALIAS(vector, other) void vector(void)
