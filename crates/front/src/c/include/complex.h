#pragma once

#define complex _Complex
#define _Complex_I (__extension__ 1.0fi)
#define I _Complex_I
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#define CMPLXF(re, im) __builtin_complex((float)(re), (float)(im))
#define CMPLXL(re, im) __builtin_complex((long double)(re), (long double)(im))

#define __COMPLEX(T, C, s) \
    T creal##s(C), cimag##s(C), cabs##s(C), carg##s(C); \
    C conj##s(C), cproj##s(C), cexp##s(C), clog##s(C), csqrt##s(C), cpow##s(C, C); \
    C csin##s(C), ccos##s(C), ctan##s(C), casin##s(C), cacos##s(C), catan##s(C); \
    C csinh##s(C), ccosh##s(C), ctanh##s(C), casinh##s(C), cacosh##s(C), catanh##s(C);
__COMPLEX(double, double _Complex, )
__COMPLEX(float, float _Complex, f)
__COMPLEX(long double, long double _Complex, l)
#undef __COMPLEX
