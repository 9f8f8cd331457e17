//! Undefined functions, registers and undefined globals as inputs.

use subject::{Scalar, Shape, Subject};

use crate::tree::{Tree, invalid, run, subject, trees};

/// Each case is a function, its input, and what comes of it.
fn check(source: &str, cases: &[(&str, &str, &str)]) {
    for tree in trees(&[("a.c", source)]) {
        for flags in [&[][..], &["--target=arm-none-eabi"]] {
            let project = tree.try_load(&["a.c"], flags).unwrap();
            for (name, input, expected) in cases {
                let outcome = run(&project, name, input);
                assert!(
                    outcome == *expected || outcome.contains(expected) && expected.len() > 8,
                    "{name} {flags:?}: {outcome}"
                );
            }
        }
    }
}

/// The least and greatest value of the first number under a key.
fn range(subject: &Subject, key: &str) -> (f64, f64) {
    let index = subject.inputs.iter().position(|(name, _)| name == key).expect(key);
    assert!(subject.outside.contains(&index));
    let cell = &subject.cells[subject.inputs[index].1.leaves("")[0].index];
    (cell.scalar.number(cell.low), cell.scalar.number(cell.high))
}

#[test]
fn results_come_from_lists() {
    let source = "typedef struct { float x, y, z; } vec; typedef struct { double m[4]; int on : 3, n : 9; } big;
        short sample(void); vec gyro(vec bias); big state(void); _Bool ready(void); void pause(int);
        int two(void) { int a = sample(); pause(1); return a - sample(); }
        float spin(void) { vec bias = {0}, v = gyro(bias); return v.x + 10 * v.z; }
        double large(void) { big b = state(); return b.m[3] + b.on + b.n; }
        int wait(void) { int n = 0; while (!ready()) n++; return n; }
        void idle(void) { for (;;) pause(1); }";
    check(
        source,
        &[
            ("two", r#""sample()": [7, -2]"#, "9"),
            ("spin", r#""gyro()": [{"x": 1, "y": 2, "z": 3}]"#, "31.0"),
            ("large", r#""state()": [{"m": [0, 0, 0, 0.5], "on": -2, "n": 200}]"#, "198.5"),
            ("wait", r#""ready()": [false, false, true]"#, "2"),
            ("wait", r#""ready()": [false]"#, "rejected"),
            ("idle", "", "rejected"),
        ],
    );
}

#[test]
fn pointers_are_written_only_where_that_is_safe() {
    let source = "void adc_read(int channel, unsigned short *value); void send(unsigned char *data, int length);
        void bus_read(void *data, int size); static const unsigned short fixed = 5;
        int some(void) { unsigned char b[3] = {0, 0, 5}; bus_read(b, 2); return b[0] + b[1] + b[2]; }
        int excess(void) { unsigned char b[2]; bus_read(b, 9); return b[1]; }
        int one(void) { unsigned short v = 0; adc_read(1, &v); return v; }
        int null(void) { adc_read(1, 0); return 1; }
        int small(void) { char c = 3; adc_read(1, (void *)&c); return c; }
        int constant(void) { adc_read(1, (unsigned short *)&fixed); return fixed; }
        int buffer(void) { unsigned char b[2] = {4, 5}; send(b, 2); return b[0]; }";
    let value = r#""adc_read(value)": [900]"#;
    let cases = [("one", value, "900"), ("null", value, "1"), ("small", value, "3"), ("constant", value, "5")];
    check(source, &cases);
    let data = r#""bus_read(data)": [10, 20, 40]"#;
    check(source, &[("buffer", r#""send(data)": [9]"#, "4"), ("some", data, "35"), ("excess", data, "20")]);
}

#[test]
fn what_cannot_be_made_up_is_not() {
    let source = "#include <stdlib.h>\nint *find(int); int report(const char *, ...); double gamma(double);
        _Noreturn void reset(void); void assert_failed(const char *, int); void assert_select(void);
        int pointer(void) { return *find(1); }
        int variadic(void) { return report(\"%d\", 1); }
        int ignored(void) { find(1); report(\"%f\", 1.0); assert_select(); return 2; }
        double own_prototype(void) { return gamma(2); }
        double library(void) { return strtod(\"1\", 0); }
        int restart(void) { reset(); }
        void failing(void) { assert_failed(\"a.c\", 1); }
        int masked(void) { __asm__ volatile(\"nop\\n\\tnop\" ::: \"memory\"); return 1; }
        int assembly(void) { int x; __asm__ volatile(\"nop\" : \"=r\"(x)); return x; }";
    check(
        source,
        &[
            ("pointer", "", "calls `find`"),
            ("variadic", "", "calls `report`"),
            ("ignored", "", "2"),
            ("own_prototype", "", "calls `gamma`"),
            ("library", "", "calls `strtod`"),
            ("restart", "", "rejected"),
            ("failing", "", "contract at a.c:10"),
            ("masked", "", "1"),
            ("assembly", "", "uses inline assembly"),
        ],
    );
}

#[test]
fn types_and_contracts_bound_the_cells() {
    let header = "#define TOP 4095\nenum mode { OFF = 2, ON = 7 }; enum mode mode(void);
        //@ requires channel < 4; ensures 0 <= \\result <= TOP && \\result != channel;\nint adc(int channel);
        //@ ensures -1 <= *out <= 1;\nvoid level(float *out);\n//@ ensures \\result > 300;\nunsigned char never(void);";
    let source = "#include \"hal.h\"\n#include <stdlib.h>
        float all(int k) { float x; level(&x); return x + adc(k) + mode() + (rand() & 1); }
        int impossible(void) { return never(); }";
    for tree in trees(&[("hal.h", header), ("a.c", source)]) {
        let project = tree.load("a.c");
        let all = subject(&project, "all", "").unwrap();
        let ranges = ["adc()", "level(out)", "mode()", "rand()"].map(|key| range(&all, key));
        assert_eq!(ranges, [(0.0, 4095.0), (-1.0, 1.0), (2.0, 7.0), (0.0, 2147483647.0)]);
        let input =
            |k, adc| format!(r#""k": {k}, "adc()": [{adc}], "level(out)": [0.5], "mode()": [2], "rand()": [1]"#);
        let outcomes = [(1, 9), (1, 1), (1, 5000), (4, 9)].map(|(k, adc)| run(&project, "all", &input(k, adc)));
        assert_eq!(outcomes, ["12.5", "rejected", "rejected", "rejected"]);
        assert!(invalid(&project, "impossible").message.contains("no result of `never`"));
    }
}

#[test]
fn registers_are_inputs() {
    let source =
        "typedef struct { volatile unsigned SR, DR; volatile struct { unsigned on : 1, gain : 3; } bits; } block;
        #define ADC1 ((block *)0x40012400)
        #define TICK (*(volatile unsigned *)0xE000E018)
        int convert(void) { ADC1->DR = 1; while (!(ADC1->SR & 2)); return ADC1->DR; }
        static int through(block *adc) { adc->DR = 0; return adc->DR; }
        int passed(void) { return through(ADC1) + through((block *)0xE0001000); }
        int fields(void) { ADC1->bits.on = 1; return ADC1->bits.gain; }
        int elapsed(void) { unsigned start = TICK; return TICK - start; }
        int raw(void) { return *(volatile short *)0x40000010; }
        int calibration(void) { return *(short *)0x1fff7a2c - *(short *)0x1fff7a2c; }
        int null(void) { return through(0); }
        void blink(void) { for (;;) ADC1->DR = 1; }";
    check(
        source,
        &[
            ("convert", r#""ADC1->SR": [0, 1, 2], "ADC1->DR": [77]"#, "77"),
            ("convert", r#""ADC1->SR": [0], "ADC1->DR": [77]"#, "rejected"),
            ("passed", r#""adc->DR": [3, 4]"#, "7"),
            ("fields", r#""ADC1->bits.on": [0], "ADC1->bits.gain": [10]"#, "5"),
            ("elapsed", r#""TICK": [5, 25]"#, "20"),
            ("blink", "", "rejected"),
            ("raw", r#""*0x40000010": [-4]"#, "-4"),
            ("calibration", r#""*0x1fff7a2c": [12]"#, "0"),
            ("null", r#""adc->DR": []"#, "memory at a.c:5"),
        ],
    );
}

#[test]
fn volatile_memory_is_an_input_only_where_something_else_may_write_it() {
    let source = "volatile short level; volatile unsigned char head, countdown; volatile char samples[2];
        static volatile double tiny = 0.25, zero;
        static int get(volatile int *p) { return *p; }
        int interrupt(void) { return level; }
        int outside(int k) { return samples[k & 3]; }
        double constants(void) { volatile double x = 2; return x + tiny + zero; }
        int local(void) { volatile int x = 6; return get(&x); }
        int ring(void) { head = (head + 1) % 4; return head; }
        int delay(int n) { countdown = n; while (countdown); return 1; }";
    check(
        source,
        &[
            ("interrupt", r#""level": [-3]"#, "-3"),
            ("outside", r#""k": 2, "samples": [1]"#, "bounds at a.c:5"),
            ("constants", "", "2.25"),
            ("local", r#""*p": [0]"#, "6"),
            ("ring", r#""head": [200]"#, "1"),
            ("delay", r#""n": 5, "countdown": [3, 0]"#, "1"),
        ],
    );
}

#[test]
fn undefined_globals_are_inputs() {
    let source = "extern const float table[2]; extern unsigned clock_hz; extern struct handle { int *p; } uart;
        extern int unknown[]; extern volatile unsigned char PORT; void start(struct handle *);
        float sum(void) { return table[0] + table[1]; }
        unsigned rate(void) { return clock_hz / 2; }
        //@ requires clock_hz > 0;\nunsigned period(void) { return 100 / clock_hz; }
        int port(void) { int before = PORT; return PORT - before; }
        int handed(void) { start(&uart); return 1; }
        int followed(void) { return *uart.p; }
        int *alias = unknown; int aliased(void) { return *alias; }
        int unsized(void) { return unknown[1]; }";
    check(
        source,
        &[
            ("sum", r#""table": [1.5, 2]"#, "3.5"),
            ("rate", r#""clock_hz": 4000000000"#, "2000000000"),
            ("period", r#""clock_hz": 0"#, "rejected"),
            ("port", r#""PORT": [1, 5]"#, "4"),
            ("handed", "", "1"),
            ("followed", "", "uses `uart`, which no file defines"),
            ("aliased", "", "uses `unknown`, which no file defines"),
            ("unsized", "", "uses `unknown`, which no file defines"),
        ],
    );
}

#[test]
fn a_vendors_system_header_declares_inputs() {
    let files = [
        ("vendor/hal.h", "signed char hal_read(void);"),
        ("a.c", "#include <hal.h>\nint f(void) { return hal_read(); }"),
    ];
    let project = Tree::new(&files);
    let subject = subject(&project.try_load(&["a.c"], &["-isystemROOT/vendor"]).unwrap(), "f", "").unwrap();
    let Shape::List { items, .. } = &subject.inputs[0].1 else { panic!("{:?}", subject.inputs) };
    assert_eq!(items[0], Shape::Leaf(0, Scalar::Int { bits: 8, signed: true }));
}
