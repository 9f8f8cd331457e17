//! Each run-time error has its kind, message and position, and what is legal passes.

use ir::{Exit, Op};

use crate::support::{CLANGS, Files};

const SOURCE: &str = r#"#include <assert.h>
#include <stdlib.h>
int add(int a, int b) { return a + b; }
int sub(int a, int b) { return a - b; }
int mul(int a, int b) { return a * b; }
int neg(int a) { return -a; }
int quo(int a, int b) { return a / b; }
int rem(unsigned a, unsigned b) { return a % b; }
int by_minus_one(int a) { return a / -1; }
int by_zero(int a) { return a / 0; }
int shl(int a, long long b) { return a << b; }
int shr(int a, int b) { return a >> b; }
int shl_four(int a) { return a << 4; }
int table[5] = {1, 2, 3, 4, 5};
int at(int i) { return table[i]; }
int end(int i) { return &table[i] - table; }
int vla(int n, int i) { int a[n]; a[2] = 7; return a[i]; }
int cast(int a) { return (signed char)(a * 0.5); }
int magnitude(int a) { return abs(a); }
int builtin_magnitude(int a) { return __builtin_abs(a); }
int asserts(int a) { assert(a > 0); return a; }
int ends(int a) { if (a == 1) abort(); if (a == 2) exit(1); if (a == 3) __builtin_trap(); return a; }
int twice(int a, int b) { int c = a + b;
  return c + b; }
typedef int pair __attribute__((vector_size(8)));
int lanes(int a) { pair p = {6, 6}, q = {1, a}; return (p / q)[1]; }
int of_minimum(int a) { return (-2147483647 - 1) / a; }
"#;

const MIN: i64 = i32::MIN as i64;
const MAX: i64 = i32::MAX as i64;

#[test]
fn errors_are_found_where_they_happen() {
    for clang in CLANGS.iter() {
        let files = Files::compile(clang, &[SOURCE], &[]);
        let shifted_out = "shift: left shift of a signed value overflows, or the value is negative";
        files.expect(
            clang,
            &[
                ("add", &[MAX, 0], "2147483647"),
                ("add", &[MAX, 1], "3:34 overflow: signed addition overflows"),
                ("sub", &[MIN, 1], "4:34 overflow: signed subtraction overflows"),
                ("mul", &[65536, 32768], "5:34 overflow: signed multiplication overflows"),
                ("neg", &[MIN], "6:25 overflow: signed negation overflows"),
                ("quo", &[-7, 2], "-3"),
                ("quo", &[MIN, 0], "7:34 division-by-zero: division by zero"),
                ("quo", &[MIN, -1], "7:34 overflow: signed division overflows"),
                ("rem", &[1, 0], "8:44 division-by-zero: division by zero"),
                ("by_minus_one", &[MIN], "9:36 overflow: signed division overflows"),
                ("by_zero", &[1], "10:31 division-by-zero: division by zero"),
                ("of_minimum", &[-1], "27:50 overflow: signed division overflows"),
                ("of_minimum", &[0], "27:50 division-by-zero: division by zero"),
                ("shl", &[1, 30], "1073741824"),
                ("shl", &[0, 32], "11:40 shift: shift amount is not between 0 and 31"),
                ("shl", &[1, 31], &format!("11:40 {shifted_out}")),
                ("shr", &[-8, 1], "-4"),
                ("shr", &[1, -1], "12:34 shift: shift amount is not between 0 and 31"),
                ("shl_four", &[-1], &format!("13:32 {shifted_out}")),
                ("at", &[4], "5"),
                ("at", &[5], "15:24 bounds: index is out of bounds for an array of 5"),
                ("end", &[5], "5"),
                ("end", &[6], "16:26 bounds: index is out of bounds for an array of 5"),
                ("vla", &[3, 2], "7"),
                ("vla", &[3, 3], "17:52 bounds: index is out of bounds"),
                ("cast", &[-257], "-128"),
                ("cast", &[256], "18:26 conversion: value does not fit the integer type"),
                ("magnitude", &[-5], "5"),
                ("asserts", &[0], "21:22 contract: assertion `a > 0` fails"),
                ("ends", &[1], "22:31 panic: abort() is called"),
                ("ends", &[2], "22:52 panic: exit() is called"),
                ("ends", &[3], "22:73 panic: a trap instruction is reached"),
                ("twice", &[MAX - 1, 1], "24:12 overflow: signed addition overflows"),
                ("lanes", &[2], "3"),
                ("lanes", &[0], "26:59 division-by-zero: division by zero"),
            ],
        );
        assert!(files.outcome("magnitude", &[MIN]).starts_with("19:31 overflow"), "{clang}");
        assert!(files.outcome("builtin_magnitude", &[MIN]).starts_with("20:39 overflow"), "{clang}");
    }
}

#[test]
fn wrapping_arithmetic_is_no_error() {
    for clang in CLANGS.iter() {
        Files::compile(clang, &[SOURCE], &["-fwrapv"]).expect(
            clang,
            &[
                ("add", &[MAX, 1], "-2147483648"),
                ("neg", &[MIN], "-2147483648"),
                ("quo", &[MIN, -1], "7:34 overflow: signed division overflows"),
                ("shl", &[-1, 31], "-2147483648"),
                ("magnitude", &[MIN], "-2147483648"),
                ("builtin_magnitude", &[MIN], "-2147483648"),
                ("quo", &[1, 0], "7:34 division-by-zero: division by zero"),
                ("shl", &[0, 32], "11:40 shift: shift amount is not between 0 and 31"),
            ],
        );
    }
}

#[test]
fn the_sanitizer_leaves_checks_and_no_decisions() {
    for clang in CLANGS.iter() {
        let files = Files::compile(clang, &[SOURCE], &[]);
        for (name, checks) in [("add", 1), ("quo", 2), ("rem", 1), ("shl", 2), ("shl_four", 1), ("cast", 2)] {
            let (program, function) = files.link(name);
            let function = &program.functions[function];
            assert_eq!(
                function.insts().filter(|inst| matches!(inst.op, Op::Check { .. })).count(),
                checks,
                "{clang} {name}"
            );
            assert!(function.blocks.values().all(|block| matches!(block.exit, Exit::Jump(_) | Exit::Return(_))));
            assert!(
                function.insts().all(|inst| inst.synthetic || !matches!(inst.op, Op::Compare(..) | Op::Overflows(..)))
            );
        }
    }
}

#[test]
fn libm_sets_errno() {
    let source = r"#include <errno.h>
#include <math.h>
static int named(double result) { return errno == EDOM ? 1 : errno == ERANGE ? 2 : errno; }
int root(int a) { errno = 7; return named(sqrt(a)); }
int grows(int a) { return named(exp(a)); }
int logarithm(int a) { return named(logf(a)); }
int power(int a, int b) { return named(pow(a, b)); }
";
    for clang in CLANGS.iter() {
        let files = Files::compile(clang, &[source], &["-fmath-errno"]);
        files.expect(
            clang,
            &[("root", &[0], "7"), ("root", &[-1], "1"), ("logarithm", &[0], "2"), ("logarithm", &[1], "0")],
        );
        files.expect(clang, &[("grows", &[999], "2"), ("grows", &[-999], "2"), ("power", &[0, 3], "0")]);
    }
}

#[test]
fn zeros_of_zero_are_undefined_on_x86() {
    let source = "int lead(int a) { return __builtin_clz(a); }\nint first(long long a) { return __builtin_ffsll(a); }";
    for clang in CLANGS.iter() {
        let undefined = "1:26 shift: the leading or trailing zeros of 0 are counted, which is undefined";
        let files = Files::compile(clang, &[source], &["--target=x86_64-linux-gnu"]);
        files.expect(clang, &[("lead", &[1], "31"), ("lead", &[0], undefined), ("first", &[0], "0")]);
        Files::compile(clang, &[source], &["--target=thumbv7em-none-eabi"]).expect(clang, &[("lead", &[0], "32")]);
    }
}
