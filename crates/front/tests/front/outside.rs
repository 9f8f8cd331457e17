//! Undefined functions, registers and undefined globals as inputs.

use std::sync::Arc;

use exec::{Executor, Interpreter, Outcome};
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
    check(source, &[("buffer", "", "4"), ("some", data, "35"), ("excess", data, "bounds at a.c:4")]);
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

#[test]
fn what_is_handed_over_is_left_alone() {
    let source = "typedef struct { unsigned pin, mode; } setting; static setting kept;
        int UART_Transmit(void *h, unsigned char *data, short size); void GPIO_Init(setting *s); void apply(setting *s);
        void get_config(setting *s); void exchange(unsigned char *tx, unsigned char *rx);
        //@ ensures *id == 7;\nvoid timer_init(int *id);
        int sent(void) { unsigned char c = 3; UART_Transmit(0, &c, 1); return c; }
        int started(void) { GPIO_Init(&kept); return kept.pin; }
        int filled(void) { setting s = {0, 1}; apply(&s); return s.pin; }
        int blank(void) { setting s = {0}; apply(&s); return s.pin; }
        int asked(void) { setting s = {3, 1}; get_config(&s); return s.pin; }
        int both(void) { unsigned char tx = 1, rx = 0; exchange(&tx, &rx); return tx + rx; }
        int promised(void) { int id = 0; timer_init(&id); return id; }";
    let applied = r#""apply(s)": [{"pin": 9, "mode": 9}]"#;
    check(
        source,
        &[
            ("sent", "", "3"),
            ("started", "", "0"),
            ("filled", applied, "0"),
            ("blank", applied, "9"),
            ("asked", r#""get_config(s)": [{"pin": 8, "mode": 0}]"#, "8"),
            ("both", r#""exchange(rx)": [20]"#, "21"),
            ("promised", r#""timer_init(id)": [7]"#, "7"),
        ],
    );
}

#[test]
fn a_buffer_must_hold_what_is_received() {
    let source = "int UART_Receive(void *h, char *data, unsigned short size); void read_pin(char *level, int pin);
        int tail(int n) { char b[4]; UART_Receive(0, b + 1, n); return 1; }
        int no_length(void) { char level; read_pin(&level, 8); return 1; }
        int guessed(char *b) { UART_Receive(0, b, 5000); return 1; }";
    let cases = [("tail", r#""n": 3"#, "1"), ("tail", r#""n": 4"#, "bounds at a.c:2"), ("no_length", "", "1")];
    check(source, &cases);
    let tree = Tree::new(&[("a.c", source)]);
    let project = tree.load("a.c");
    let program = subject(&project, "guessed", "").unwrap().program;
    let is_check = |inst: &ir::Inst| matches!(inst.op, ir::Op::Check { .. });
    assert!(!program.functions.values().filter(|it| it.name == "guessed").any(|it| it.insts().any(is_check)));
}

#[test]
fn a_volatile_global_is_plain_if_any_file_computes_it() {
    let reader = "static volatile unsigned char tail; volatile unsigned char head, flags, reading;
        void pop(void) { tail = (tail + 1) & 7; }
        int indices(void) { return head + tail; }
        int signals(void) { return flags + reading; }
        int wait(void) { while (head == tail); return 1; }";
    let writer = "extern volatile unsigned char head, flags, reading;
        void isr(void) { unsigned char next = (head + 1) & 7; head = next; flags |= 2; reading = *(volatile int *)0x4000; }";
    for tree in trees(&[("a.c", reader), ("b.c", writer)]) {
        let project = tree.try_load(&["a.c", "b.c"], &[]).unwrap();
        assert_eq!(run(&project, "indices", r#""head": [9], "tail": [9]"#), "0");
        assert_eq!(run(&project, "wait", r#""head": [1], "tail": [0]"#), "1");
        assert_eq!(run(&project, "signals", r#""flags": [2], "reading": [40]"#), "42");
        assert_eq!(subject(&project, "signals", "").unwrap().initial_globals, [""; 0]);
    }
}

/// How a run on zeros ends within so many steps as the search first allows.
fn early_outcome(project: &seamline_front::Project, name: &str) -> Outcome {
    let subject = subject(project, name, "").unwrap();
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    interpreter.set_limits(exec::Limits { steps: 10_000, events_per_probe: 0 });
    interpreter.run(&vec![0; subject.cells.len()])
}

#[test]
fn halts_and_waits_are_no_hangs() {
    let source = "void poll(void); int sample(void); void Error_Handler(void); void log_error(void); static int ready;
        void HardFault_Handler(void) { while (1) {} }
        void caller(void) { HardFault_Handler(); }
        void by_default(void) { for (;;); }
        void error_if_ready(void) { while (!ready); }
        int guarded(int d) { if (!d) Error_Handler(); return 100 / d; }
        int logged(int d) { if (!d) log_error(); return 100 / d; }
        static void doze(void) { __asm__ volatile(\"wfi\"); }
        void task(void) { for (;;) doze(); }
        void polling(void) { while (!ready) poll(); }
        int working(void) { int n = 0; for (;;) if (!sample() && ++n == 1500) return n; }";
    for tree in trees(&[("a.c", source)]) {
        let [host, arm] = [&[][..], &["--target=arm-none-eabi"]].map(|flags| tree.try_load(&["a.c"], flags).unwrap());
        for project in [&host, &arm] {
            for name in ["HardFault_Handler", "caller", "guarded", "task", "polling"] {
                assert_eq!(early_outcome(project, name), Outcome::Rejected, "{name}");
            }
            assert_eq!(early_outcome(project, "error_if_ready"), Outcome::OutOfSteps);
            assert!(run(project, "logged", r#""d": 0"#).starts_with("division-by-zero"));
            assert_eq!(run(project, "working", r#""sample()": [0]"#), "1500");
        }
        let outcomes = [&host, &arm].map(|project| early_outcome(project, "by_default"));
        assert_eq!(outcomes, [Outcome::OutOfSteps, Outcome::Rejected]);
    }
}

#[test]
fn an_atomic_changes_only_while_it_is_polled() {
    let source = "use std::sync::{OnceLock, atomic::{AtomicBool, AtomicU8, Ordering::*}};
        static DONE: AtomicBool = AtomicBool::new(false); static GAIN: AtomicU8 = AtomicU8::new(5);
        static ONCE: OnceLock<u8> = OnceLock::new();
        pub fn finish() { DONE.store(true, Release) }
        pub fn wait() -> u8 { while !DONE.load(Acquire) { std::hint::spin_loop() } 1 }
        pub fn gain() -> u8 { GAIN.fetch_add(1, Relaxed); GAIN.load(Relaxed) }
        pub fn once() -> bool { ONCE.get().is_some() }";
    let tree = Tree::rust(&[("a.rs", source)]);
    let project = tree.load("a.rs");
    assert_eq!(run(&project, "wait", r#""DONE": [false, true]"#), "1");
    assert_eq!(early_outcome(&project, "wait"), Outcome::Rejected);
    assert_eq!(run(&project, "gain", r#""GAIN": [0]"#), "6");
    assert!(subject(&project, "once", "").unwrap().outside.is_empty());
}

#[test]
fn handles_delays_and_special_registers_skip_nothing() {
    let source =
        "extern struct queue { int length; } *q; int take(struct queue *q); void __builtin_avr_delay_cycles(long);
        int handed(void) { return take(q); }
        int followed(void) { return q->length; }
        int delay(void) { __builtin_avr_delay_cycles(100); return 1; }
        int masked(void) { int p; __asm__ volatile(\"mrs %0, primask\\ncpsid i\" : \"=r\"(p));
            __asm__ volatile(\"MSR primask, %0\" :: \"r\"(p)); return p; }";
    check(
        source,
        &[
            ("handed", r#""take()": [4]"#, "4"),
            ("followed", "", "uses `q`, which no file defines"),
            ("delay", "", "1"),
            ("masked", r#""primask()": [1]"#, "1"),
        ],
    );
}
