//! Hand-written functions. A comment says what becomes of the last condition on its line being true.

use super::*;

const DEAD: &str = r#"
int f_order(int a, int b, int c) {
    if (a < b)
        if (b < c)
            if (c < a) return 1; // dead: contradicts the conditions at lines 3 and 4
    return 0;
}
/*@ requires 0 <= n <= 10; requires \valid(a + (0 .. n - 1)); */
int f_requires(int *a, int n) {
    if (n > 10) return a[0]; // dead: excluded by `requires`
    return 0;
}
struct gains { double p, i; };
/*@ requires g->p > 0; */
int f_field(const struct gains *g) {
    if (g->p < 0) return 1; // dead: excluded by `requires`
    return 0;
}
int f_constant(int x) {
    int debug = 0;
    if (debug) { // dead: the condition is constant
        if (x) return 1; // dead: the condition is in code that never runs
    }
    return 0;
}
int f_merged(int x) {
    int k = 1;
    if (x > 5) k = x;
    if (k < 1) return 1; // dead:
    return 0;
}
int f_counter(int n) {
    int sum = 0;
    for (int i = 0; i < n; i++)
        if (i < 0) sum = 1; // dead: the range of the loop
    return sum;
}
static const unsigned char table[4] = {1, 2, 3, 4};
int f_table(unsigned k) {
    if (table[k & 3] > 4) return 1; // dead:
    return 0;
}
int f_stored(int *p) {
    p[0] = 1;
    p[1] = 2;
    if (p[0] == 2) return 1; // dead:
    return 0;
}
int f_rounding(double x) {
    if (x > -1 && x < 1)
        if (1e300 + x <= 1) return 1; // dead:
    return 0;
}
"#;

const TRAPS: &str = r#"
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
static int mode;
void set_mode(int m) { mode = m; }
int f_static(void) { if (mode == 3) return 1; return 0; } // live
int f_own_static(void) { static int calls; if (calls++ == 900) return 1; return 0; } // live
int f_long_array(const int *a, int n) {
    int s = 0;
    for (int i = 0; i < n; i++) s ^= a[i];
    if (n > 300000) return 1; // live
    return s;
}
int f_aliased(int *p, int *q) { *p = 1; *q = 2; if (*p == 2) return 1; return 0; } // live
int f_overlap(int *p, char *q) { *p = 0; *q = 1; if (*p == 256) return 1; return 0; } // live
int f_global_alias(int *p) { mode = 1; *p = 2; if (mode == 2) return 1; return 0; } // live
int f_null(int *p) { if (p == 0) return 1; return *p; } // live
int f_nan(double x) { if (x < 0 || x >= 0) return 0; if (x != x) return 1; return 2; } // live
int f_infinite(double x) { if (x > 1.7976931348623157e308) return 1; return 0; } // live
int f_turns(int n) { int k = 0; for (int i = 0; i < n; i++) k++; if (k == 1000) return 1; return 0; } // live
int f_wraps(unsigned x) { if (x + 1 < x) return 1; return 0; } // live
int f_counter_wraps(unsigned n) { unsigned char c = 1; while (n--) c++; if (c < 1) return 1; return 0; } // live
int f_loop_writes(int *p, int n) { *p = 0; while (n-- > 0) *p ^= 1; if (*p == 1) return 1; return 0; } // live
enum colour { RED, GREEN };
int f_enum(enum colour c) { if (c == 7) return 1; return 0; } // live
/*@ requires 1 <= n <= 5; */
int f_recursive(int n) { if (n == 0) return 1; return f_recursive(n - 1); } // live
int sensor(void); void touch(void);
int f_outside(void) { int a = sensor(); if (sensor() != a) return 1; return 0; } // live
int shared;
int f_touched(void) { shared = 0; touch(); if (shared) return 1; return 0; } // live
volatile int flag;
int f_volatile(void) { flag = 0; if (flag) return 1; return 0; } // live
extern const int limit;
int f_extern(void) { if (limit == 9) return 1; return 0; } // live
int f_malloc(void) { char *p = malloc(1); if (p == 0) return 1; free(p); return 0; } // live
static void hidden(int *p) { __asm__("movl $1, %0" : "=m"(*p)); }
int f_hidden(void) { int x = 0; hidden(&x); if (x) return 1; return 0; } // live
int f_assembly(int c) { int x = 0; if (c) __asm__("movl $1, %0" : "=r"(x)); if (x) return 1; return 0; } // live
int f_into_loop(int n) { int k = 0; if (n & 1) goto in; while (k < 9) { k++; in: k++; } if (k == 9) return 1; return 0; } // live
struct link { struct link *next; };
int f_chain(struct link *l) { int k = 0; for (; l; l = l->next) k++; if (k == 500) return 1; return 0; } // live
int f_string(const char *s) { int k = 0; while (s[k]) k++; if (k > 5000) return 1; return 0; } // live
int parse(const char *format, ...);
int f_variadic(void) { int x = 0; parse("%d", &x); if (x) return 1; return 0; } // live
static void set(int n, ...) { va_list all; va_start(all, n); *va_arg(all, int *) = n; va_end(all); }
int f_own_variadic(void) { int x = 0; set(1, &x); if (x) return 1; return 0; } // live
int f_scanned(const char *s) { int x = 0; sscanf(s, "%d", &x); if (x) return 1; return 0; } // live
int f_formatted(int n) { char s[16] = ""; snprintf(s, 16, "%d", n); if (s[0]) return 1; return 0; } // live
int f_errno(double x) { errno = 0; x = log(x); if (errno) return 1; return x > 0; } // live
int f_volatile_float(volatile float *p) { *p = 0; if (*p > 1) return 1; return 0; } // live
int f_aligned(void) { char c[2] = {0}; if ((unsigned long)c & 1) return 1; return c[0]; } // live
int f_rounding(void) { volatile double one = 1; fesetround(FE_UPWARD); if (one + 1e-30 > 1) return 1; return 0; } // live
int f_printed(void) { if (printf("a") < 0) return 1; return 0; } // live
int f_written(FILE *to) { if (fwrite("ab", 1, 2, to) != 2) return 1; return 0; } // live
int f_reread(volatile float *p) { float a = *p; if (a < *p) return 1; return 0; } // live
int *volatile posted;
int f_posted(void) { posted = 0; if (posted) return 1; return 0; } // live
extern void optional(void) __attribute__((weak));
int f_weak(void) { if (!optional) return 1; return 0; } // live
const volatile int tuned = 0;
int f_tuned(void) { if (tuned) return 1; return 0; } // live
int f_atomic(_Atomic int *a) { *a = 0; if (*a) return 1; return 0; } // live
int f_sign(double x) { signgam = 0; lgamma(x); if (signgam < 0) return 1; return 0; } // live
struct port { int a, b; };
int f_copies(volatile struct port *p) { struct port u = *p, v = *p; if (u.a != v.a) return 1; return 0; } // live
/*@ allow overflow; */
int f_allowed(int x) { int y = x + 1; if (y < x) return 1; return 0; } // live
"#;

const RUST: &str = r#"
pub fn f_order(a: i32, b: i32) -> i32 {
    if a < b {
        if b < a { return 1; } // dead: contradicts the condition at line 3
    }
    0
}
pub fn f_slice(a: &[u8]) -> i32 {
    if a.len() > 100_000 { 1 } else { 0 } // live
}
pub fn f_caught(x: i32) -> i32 {
    if std::panic::catch_unwind(|| assert!(x != 3)).is_err() { 1 } else { 0 } // live
}
pub fn f_panicking() -> i32 {
    if std::thread::panicking() { 1 } else { 0 } // live
}
struct Shown<'a>(&'a std::cell::Cell<u8>);
impl std::fmt::Display for Shown<'_> {
    fn fmt(&self, _: &mut std::fmt::Formatter) -> std::fmt::Result { self.0.set(1); Ok(()) }
}
pub fn f_shown() -> i32 {
    let cell = std::cell::Cell::new(0);
    println!("{}", Shown(&cell));
    if cell.get() == 1 { 1 } else { 0 } // live
}
pub fn f_turns(n: u32) -> i32 {
    let mut k = 0u32;
    for _ in 0..n { k += 1; }
    if k > 999 { 1 } else { 0 } // live
}
"#;

fn check(file: &str, text: &str, environments: &[front::Environment]) {
    let (functions, mut smt, mut wrong) = (marked(file, text, environments), Smt::find(), Vec::new());
    for (line, code) in (1..).zip(text.lines()) {
        let Some((_, wanted)) = code.split_once("// ") else { continue };
        let reason = wanted.strip_prefix("dead:").map(str::trim);
        let mut verdict = |function: &Marked| function.verdict(line, smt.as_mut().filter(|_| reason.is_none()));
        let verdicts: Vec<Verdict> = functions.iter().filter_map(&mut verdict).collect();
        assert_eq!(verdicts.len(), environments.len(), "{code}");
        for verdict in verdicts {
            let is_right = match &verdict {
                Verdict::Infeasible(given) => reason.is_some_and(|reason| given.contains(reason)),
                _ => reason.is_none(),
            };
            wrong.extend((!is_right).then(|| format!("{code}\n    {verdict:?}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn dead_outcomes_are_proved_without_an_smt_solver() {
    check("dead.c", DEAD, &each_clang());
}

#[test]
fn what_the_harness_cannot_reach_is_not_infeasible() {
    check("traps.c", TRAPS, &each_clang());
}

#[test]
fn rust_goes_the_same_way() {
    check("lib.rs", RUST, &[front::Environment::default()]);
}

#[test]
fn an_smt_solver_settles_what_remains() {
    let Some(mut smt) = Smt::find() else { return };
    let text = "int f_bits(unsigned char a, unsigned char b) {
        if ((a | b) - (a & b) != (a ^ b)) return 1;
        if ((a * 37 ^ b * 11) == 0x1234) return 2;
        return 0;
    }";
    for function in marked("bits.c", text, &each_clang()) {
        assert!(matches!(function.verdict(2, Some(&mut smt)), Some(Verdict::Infeasible(_))));
        let Some(Verdict::Candidate(cells)) = function.verdict(3, Some(&mut smt)) else { panic!("no input") };
        assert_eq!((cells[0] * 37) ^ (cells[1] * 11), 0x1234);
    }
}
