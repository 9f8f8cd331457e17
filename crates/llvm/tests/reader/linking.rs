//! Symbols across files, the C library, other targets, and what cannot be handled.

use crate::support::{CLANGS, Files};

#[test]
fn symbols_resolve_as_a_linker_would() {
    let first = r#"
        static int hidden(void) { return 1; }
        __attribute__((weak)) int replaced(void) { return 10; }
        inline int only_inline(void) { return 100; }
        int other(void), unprototyped(), mismatched(), nothing_back(), renamed(void) __asm__("the name");
        double cbrt(double);
        extern int shared[];
        int alias(void) __attribute__((alias("hidden")));
        int sum(void) { return alias() + replaced() + only_inline() + other() + shared[1] + renamed(); }
        int own_libm(int x) { return cbrt(x); }
        int spare(int x) { nothing_back(); return unprototyped(x, 2.0); }
        int wrong(int x) { return x ? mismatched(x) : nothing_back(); }
    "#;
    let second = r#"
        static int hidden(void) { return 2000; }
        int replaced(void) { return 20; }
        int other(void) { return hidden(); }
        int shared[] = {0, 30000};
        int renamed(void) __asm__("the name");
        int renamed(void) { return 400000; }
        double cbrt(double x) { return -x; }
        int unprototyped(int x) { return x + 1; }
        int mismatched(double x) { return x; }
        void nothing_back(void) {}
    "#;
    for clang in CLANGS.iter() {
        Files::compile(clang, &[first, second], &[]).expect(
            clang,
            &[
                ("sum", &[], "432121"),
                ("own_libm", &[8], "-8"),
                ("spare", &[4], "5"),
                ("wrong", &[1], "it calls `mismatched` with arguments that do not match its definition"),
                ("wrong", &[0], "it expects another result from `nothing_back` than its definition has"),
            ],
        );
    }
}

#[test]
fn what_cannot_be_handled_ends_only_its_block() {
    let source = r#"
        #include <setjmp.h>
        #include <stdarg.h>
        #include <stdio.h>
        jmp_buf buffer;
        static int first(int n, ...) { if (!n) return 9; va_list list; va_start(list, n); return va_arg(list, int); }
        int f(int x) {
            __asm__ volatile("" ::: "memory");
            printf("%d\n", x); fputs("text", stderr); putchar('x'); fflush(stdout);
            switch (x) {
            case 1: return x * 1.5L;
            case 2: __asm__("hlt"); break;
            case 5: return setjmp(buffer);
            case 6: return first(1, 2);
            }
            return first(0, 1.0);
        }
    "#;
    for clang in CLANGS.iter() {
        Files::compile(clang, &[source], &[]).expect(
            clang,
            &[
                ("f", &[0], "9"),
                ("f", &[1], "it uses long double"),
                ("f", &[2], "it uses inline assembly"),
                ("f", &[5], "it uses setjmp"),
                ("f", &[6], "it takes a variable number of arguments"),
            ],
        );
    }
}

#[test]
fn an_undefined_function_is_declared_once_for_each_signature() {
    let source = "int log_it(int, ...); int f(void) { return log_it(1) + log_it(2) + log_it(1, 2.0); }";
    for clang in CLANGS.iter() {
        let (program, _) = Files::compile(clang, &[source], &[]).link("f");
        let declared = program.functions.values().filter(|function| !function.is_defined());
        let declared: Vec<_> =
            declared.map(|function| (&*function.name, function.signature.parameters.len())).collect();
        assert_eq!(declared, [("log_it", 1), ("log_it", 2)], "{clang}");
    }
}

#[test]
fn layout_follows_the_target() {
    let source = r#"
        struct mixed { char c; long long wide; short s; const char *text; double d; int (*call)(int); };
        static int next(int x) { return x + 1; }
        struct mixed rows[2] = {{0}, {1, 20, 300, "abcd" + 2, 4000.0, next}};
        int sum(int i) { struct mixed m = rows[i]; return m.call(m.c + m.wide + m.s + m.text[-1] + (int)m.d); }
        int gap(int i) { return (char *)&rows[i].call - (char *)rows - sizeof *rows - __builtin_offsetof(struct mixed, call); }
        int scoped(int n) { int total = 0; for (int i = 1; i <= n; i++) { int a[i]; a[i - 1] = i; total += a[i - 1]; } return total; }
    "#;
    let targets =
        [("x86_64-linux-gnu", 8), ("aarch64-linux-gnu", 8), ("i386-linux-gnu", 4), ("arm-none-eabi", 4), ("avr", 2)];
    for clang in CLANGS.iter() {
        for (target, pointer_bytes) in targets {
            let files = Files::compile(clang, &[source], &["-target", target]);
            assert_eq!(files.link("sum").0.target.pointer_bytes, pointer_bytes);
            files.expect(
                &format!("{clang} {target}"),
                &[("sum", &[1], "4420"), ("gap", &[1], "0"), ("scoped", &[4], "10")],
            );
        }
    }
}
