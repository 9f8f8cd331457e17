#pragma once
#include <math.h>
#include <stdint.h>

#define _delay_ms(time) ((void)(time))
#define _delay_us(time) ((void)(time))
#define _delay_loop_1(count) ((void)(count))
#define _delay_loop_2(count) ((void)(count))
