#pragma once
#include <avr/interrupt.h>

#define ATOMIC_BLOCK(kind) for (unsigned char __once = 1; __once; __once = 0)
#define NONATOMIC_BLOCK(kind) ATOMIC_BLOCK(kind)
