//! The C library apart from libm: memory, ending the program, and printing.

use ir::{Address, BinaryOp, FaultKind, MemoryOp, Op, Order, Type, Value};

use super::{Lowered, Lowerer, Stop};

impl Lowerer<'_, '_> {
    pub(super) fn libc(&mut self, name: &str, arguments: &[Value]) -> Lowered<Option<Vec<Value>>> {
        let result = match (name, self.shape(arguments).as_str(), arguments) {
            ("malloc", "i", &[size]) | ("aligned_alloc" | "memalign", "ii", &[_, size]) => self.allocate(size),
            ("calloc", "ii", &[count, each]) => {
                let size = self.total_size(count, each);
                let pointer = self.allocate(size);
                self.zero_for_proof(pointer, size);
                pointer
            }
            ("posix_memalign", "pii", &[result, _, size]) => {
                let pointer = self.allocate(size);
                self.builder.store(result, pointer);
                let failed = self.synthetic(|this| this.compare_to_int(Order::Unsigned.eq(), pointer, 0));
                self.synthetic(|this| this.select_ints(failed, Type::I32, ENOMEM, 0))
            }
            ("realloc", "pi", &[pointer, size]) => {
                let size = self.size(size);
                self.builder.value(Op::Memory(MemoryOp::Reallocate, vec![pointer, size]), Type::Ptr)
            }
            ("free", "p", &[pointer]) => {
                self.builder.effect(Op::Memory(MemoryOp::Free, vec![pointer]));
                return Ok(Some(Vec::new()));
            }
            ("memcpy" | "memmove", "ppi", &[to, source, size])
            | ("__memcpy_chk" | "__memmove_chk", "ppii", &[to, source, size, _]) => {
                self.bulk(if name.contains("memcpy") { MemoryOp::Copy } else { MemoryOp::Move }, to, source, size);
                to
            }
            ("memset", "pii", &[to, byte, size]) | ("__memset_chk", "piii", &[to, byte, size, _]) => {
                self.bulk(MemoryOp::Fill, to, byte, size);
                to
            }
            ("__errno_location" | "__errno" | "__error", "", _) => {
                let errno = self.linker.errno();
                self.address(Address::Global(errno, 0))
            }
            ("abs" | "labs" | "llabs" | "imaxabs", "i", &[value]) => self.absolute(value, true),

            ("putchar", "i", &[character]) | ("putc" | "fputc" | "_IO_putc", "ip", &[character, _]) => {
                self.presume();
                self.binary_with_int(BinaryOp::And, character, 0xff)
            }
            ("fwrite", "piip", &[_, _, count, _]) => {
                self.presume();
                self.binary_with_int(BinaryOp::Add, count, 0)
            }
            _ if only_prints(name) => self.builder.int(Type::I32, 0),

            ("abort", "", _) => return Err(self.fail(FaultKind::Panic, "abort() is called")),
            ("exit" | "_exit" | "_Exit" | "quick_exit", "i", _) => {
                return Err(self.fail(FaultKind::Panic, &format!("{name}() is called")));
            }
            ("__assert_fail", _, &[text, ..])
            | ("__assert_func" | "__assert_rtn" | "__assert", "pipp" | "ppip", &[.., text])
            | ("__assert", "pip", &[.., text])
            | ("__assert", "ppi", &[text, ..]) => return Err(self.failed_assertion(text)),
            ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp", ..) => return Err("uses setjmp".into()),
            ("longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk", ..) => return Err("uses longjmp".into()),
            _ => return Ok(None),
        };
        Ok(Some(vec![result]))
    }

    /// An integer's absolute value. `checked` makes that of the minimum a fault.
    pub(super) fn absolute(&mut self, value: Value, checked: bool) -> Value {
        let zero = self.builder.int(self.builder.type_of(value), 0);
        if checked {
            self.check_absolute(value);
        }
        let negated = self.builder.binary(BinaryOp::Sub, zero, value);
        self.synthetic(|this| {
            let is_negative = this.builder.compare(Order::Signed.lt(), value, zero);
            this.builder.select(is_negative, negated, value)
        })
    }

    /// The text that a pointer to the start of a constant holds.
    pub(super) fn string(&self, pointer: Value) -> Option<String> {
        let global = &self.linker.program.globals[*self.globals.get(&pointer)?];
        let text = global.bytes.split(|&byte| byte == 0).next().filter(|_| global.constant)?;
        Some(String::from_utf8_lossy(text).into_owned())
    }

    fn allocate(&mut self, size: Value) -> Value {
        let size = self.size(size);
        self.builder.value(Op::Memory(MemoryOp::Allocate, vec![size]), Type::Ptr)
    }

    fn failed_assertion(&mut self, text: Value) -> Stop {
        let message = self.string(text).map_or("an assertion fails".into(), |text| format!("assertion `{text}` fails"));
        self.fail(FaultKind::Contract, &message)
    }
}

const ENOMEM: i128 = 12;

/// Whether a function does nothing but print, and may report success with 0.
pub(super) fn only_prints(name: &str) -> bool {
    matches!(name, "printf" | "fprintf" | "vprintf" | "vfprintf" | "puts" | "fputs" | "fflush" | "perror")
        || matches!(name, "__printf_chk" | "__fprintf_chk" | "iprintf" | "fiprintf")
        || matches!(name, "viprintf" | "vfiprintf" | "printf_P" | "fprintf_P" | "vfprintf_P" | "puts_P" | "fputs_P")
}

/// Whether a format has `%n`, the one conversion that writes to the program's memory.
pub(super) fn stores_a_count(format: &str) -> bool {
    format
        .replace("%%", "")
        .split('%')
        .skip(1)
        .any(|rest| rest.trim_start_matches(['h', 'l', 'j', 'z', 't']).starts_with('n'))
}
