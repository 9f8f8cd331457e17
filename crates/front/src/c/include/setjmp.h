#pragma once

typedef long jmp_buf[32];
int setjmp(jmp_buf);
__attribute__((__noreturn__)) void longjmp(jmp_buf, int);
