//! Projects that are built for another machine.

use serde_json::json;

use crate::tree::{Tree, names, notes, run, trees};

fn write_database(tree: &Tree, directory: &str, file: &str, command: &str) {
    let entries = json!([{"directory": directory, "file": file, "command": command}]);
    tree.write("build/compile_commands.json", entries.to_string().replace("ROOT", tree.root.to_str().unwrap()));
}

const STANDARD_HEADERS: &str = "alloca assert complex ctype errno fenv float inttypes limits math setjmp signal stdarg \
    stdbool stddef stdint stdio stdlib string strings time unistd sys/stat sys/time sys/times sys/types";

#[test]
fn each_target_has_its_widths_and_a_c_library() {
    let includes: String = STANDARD_HEADERS.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    let source = includes
        + "enum small { A };
        long widths(void) { return sizeof(int) * 10000L + sizeof(void *) * 1000 + sizeof(double) * 100 + sizeof(enum small) * 10 + (CHAR_MIN < 0); }
        bool limits(void) { return (uint_fast8_t)-1 == UINT_FAST8_MAX && (uint32_t)-1 == UINT32_MAX && (size_t)-1 == SIZE_MAX; }
        int library(void) { char s[8]; strcpy(s, \"42\"); printf(\"%\" PRIu32, UINT32_C(1)); fputs(s, stderr); errno = 0;
            return atoi(s) + strlen(s) + !!isdigit(s[0]) + div(7, 2).rem + errno; }
        float libm(void) { int e; double m = frexp(12, &e); return pow(2, e) + m + isnan(m) + lround(2.5); }
        void checked(int x) { assert(x); }";
    for tree in trees(&[("a.c", &source)]) {
        for (command, widths) in [
            ("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16", "44810"),
            ("ccache /gone/bin/avr-gcc -mmcu=atmega328p -std=gnu99", "22421"),
            ("riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32", "44840"),
            ("msp430-elf-gcc", "22820"),
        ] {
            write_database(&tree, "ROOT/build", "../a.c", &format!("{command} -c ../a.c"));
            let project = tree.load(".");
            assert_eq!(names(&project), ["widths", "limits", "library", "libm", "checked"], "{command}");
            let outcomes = ["widths", "limits", "library", "libm"].map(|name| run(&project, name, ""));
            assert_eq!(outcomes, [widths, "true", "46", "19.75"], "{command}");
            assert!(run(&project, "checked", r#""x": 0"#).starts_with("contract at a.c"), "{command}");
        }
    }
}

#[test]
fn avr_has_program_memory_and_sixteen_bit_arithmetic() {
    let source = "#include <avr/pgmspace.h>\n#include <avr/interrupt.h>\n#include <util/delay.h>
        static const uint16_t curve[2] PROGMEM = {300, 400}; static const __flash uint8_t gain[2] = {2, 3};
        static int twice(int x) { return 2 * x; } static int (*volatile step)(int) = twice;
        int look(uint8_t k) { cli(); _delay_ms(1); return step(pgm_read_word(&curve[k])) + gain[k]; }
        int percent(int raw) { return raw * 100 / 1023; }
        ISR(TIMER0_OVF_vect) { *(volatile uint8_t *)0x25 ^= 1; }";
    for tree in trees(&[("a.c", source)]) {
        let project = tree.try_load(&["a.c"], &["--target=avr"]).unwrap();
        assert_eq!(run(&project, "look", r#""k": 1"#), "803");
        assert_eq!(run(&project, "look", r#""k": 2"#), "bounds at a.c:6:64");
        assert_eq!(run(&project, "percent", r#""raw": 327"#), "31");
        assert!(run(&project, "percent", r#""raw": 328"#).starts_with("overflow"));
        assert_eq!(run(&project, "TIMER0_OVF_vect", ""), "null");
    }
}

#[test]
fn what_clang_does_not_know_is_dropped_with_one_note() {
    let source = "#include <stdint.h>\nlong f(void);\nint32_t f(void) { return N; }";
    for tree in trees(&[("a.c", source)]) {
        let command = "arm-none-eabi-gcc -mcpu=cortex-m0 -mslow-flash-data -fconserve-stack --specs=nano.specs -DN=5";
        write_database(&tree, "ROOT/build", "../a.c", command);
        let project = tree.load(".");
        assert_eq!(run(&project, "f", ""), "5");
        let expected = "passed over flags that seamline or clang does not know: -fconserve-stack, -mslow-flash-data\n";
        assert_eq!(notes(&project), expected);
    }
}

#[test]
fn a_database_from_another_machine_is_followed() {
    let tree = Tree::new(&[
        ("my inc/n.h", "#define N sizeof(int)"),
        ("src/a.c", "#include \"n.h\"\nint f(void) { return N + sizeof S; }"),
    ]);
    for (directory, file, command) in [
        (
            r"C:\work\fw\build",
            r"C:\work\fw\src\a.c",
            r#""C:\Program Files\avr-gcc.exe" "-IC:\work\fw\my inc" -DS=\"ab\""#,
        ),
        (r"C:\work\fw", r"src\a.c", r#"avr-gcc -I"my inc" -DS=\"ab\" -c src\a.c"#),
        ("/gone/fw/build", "../src/a.c", r#"avr-gcc -I '/gone/fw/my inc' -DS='"ab"'"#),
    ] {
        write_database(&tree, directory, file, command);
        assert_eq!(run(&tree.load("."), "f", ""), "5", "{command}");
    }
}

#[test]
fn an_installed_toolchain_lends_its_headers() {
    let source = "#include <stdio.h>\nint f(void) { return helper(); }";
    let header = "static inline int helper(void) { return 7; }";
    let tree = Tree::new(&[("src/a.c", source), ("kit/bin/avr-gcc", ""), ("kit/avr/include/stdio.h", header)]);
    write_database(&tree, "ROOT/build", "../src/a.c", "'ROOT/kit/bin/avr-gcc'");
    let project = tree.load(".");
    assert_eq!((names(&project), run(&project, "f", "")), (vec!["f"], "7".into()));
}

#[test]
fn a_header_of_a_vendor_or_of_this_machine_is_missing() {
    for header in ["stm32f4xx.h", "pthread.h"] {
        for tree in trees(&[("a.c", &format!("#include <{header}>"))]) {
            let error = tree.try_load(&["a.c"], &["--target=msp430"]).err().expect("an error").to_string();
            assert!(error.contains(header) && error.contains("-- -Iinclude"), "{error}");
        }
    }
}

#[test]
fn packages_are_linked_but_hold_no_subjects() {
    let library = ".pio/libdeps/uno/filter/filter.c";
    let tree =
        Tree::new(&[("a.c", "int g(void);\nint f(void) { return g(); }"), (library, "int g(void) { return 3; }")]);
    let entries = ["a.c", library].map(|file| json!({"directory": tree.root, "file": file, "arguments": ["avr-gcc"]}));
    tree.write("compile_commands.json", json!(entries).to_string());
    let project = tree.load(".");
    assert_eq!((names(&project), run(&project, "f", "")), (vec!["f"], "3".into()));
}
