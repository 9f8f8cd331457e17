//! The few instructions that numerical crates write by hand, and the processor that they are told they run on.

use ir::{MathFn, Order, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use crate::lexer::unescape;
use crate::lower::{Lowered, Lowerer};
use crate::syntax::Typed;

/// What `cpuid` leaves in `ax`, `bx`, `cx` and `dx`, by leaf: an Intel processor with SSE4.2, AVX and FMA. Other leaves
/// are zero.
const PROCESSOR: [(u32, [u32; 4]); 3] = [
    (0, [7, u32::from_le_bytes(*b"Genu"), u32::from_le_bytes(*b"ntel"), u32::from_le_bytes(*b"ineI")]),
    (1, [0x0003_06c3, 0, 0x1c98_1201, 0x0780_8111]),
    (0x8000_0000, [0x8000_0001, 0, 0, 0]),
];

#[derive(Clone, Copy)]
enum Meaning {
    /// Of the last operand.
    Unary(UnaryOp),
    /// Of the operands at these places: two factors and an addend.
    MultiplyAdd([usize; 3]),
}

/// By x86's and AArch64's names. The result goes to the first operand.
fn meaning(mnemonic: &str) -> Option<Meaning> {
    Some(match mnemonic {
        "sqrtsd" | "sqrtss" | "vsqrtsd" | "vsqrtss" | "fsqrt" => Meaning::Unary(UnaryOp::Sqrt),
        "frintn" | "frintx" => Meaning::Unary(UnaryOp::RoundEven),
        "frintm" => Meaning::Unary(UnaryOp::Floor),
        "frintp" => Meaning::Unary(UnaryOp::Ceil),
        "frintz" => Meaning::Unary(UnaryOp::Trunc),
        "vfmadd132sd" | "vfmadd132ss" => Meaning::MultiplyAdd([0, 2, 1]),
        "vfmadd213sd" | "vfmadd213ss" => Meaning::MultiplyAdd([1, 0, 2]),
        "vfmadd231sd" | "vfmadd231ss" => Meaning::MultiplyAdd([1, 2, 0]),
        "vfmaddsd" | "vfmaddss" | "fmadd" => Meaning::MultiplyAdd([1, 2, 3]),
        _ => return None,
    })
}

/// Values by the name of a register, or by the number of an operand that the compiler finds one for.
type Registers = FxHashMap<String, Value>;

impl Lowerer<'_, '_> {
    pub(in crate::lower) fn assembly(
        &mut self,
        template: &str,
        constraints: &str,
        arguments: &[Typed],
        types: &[Type],
    ) -> Lowered<Vec<Value>> {
        let arguments = self.all_values(arguments)?;
        let results = self.run_assembly(&String::from_utf8_lossy(&unescape(template)), constraints, &arguments);
        results.filter(|results| self.types_of(results) == types).ok_or_else(|| "uses inline assembly".into())
    }

    fn run_assembly(&mut self, template: &str, constraints: &str, arguments: &[Value]) -> Option<Vec<Value>> {
        let mut places: Vec<String> = Vec::new();
        let (mut registers, mut outputs, mut inputs) = (Registers::default(), Vec::new(), arguments.iter());
        for constraint in constraints.split(',').filter(|constraint| !constraint.starts_with('~')) {
            let class = constraint.trim_start_matches(['=', '&']);
            let place = match (class.parse::<usize>(), class.strip_prefix('{')) {
                (Ok(tied), _) => places.get(tied)?.clone(),
                (_, Some(register)) => register.trim_end_matches('}').into(),
                _ => places.len().to_string(),
            };
            if constraint.starts_with('=') {
                outputs.push(place.clone());
            } else {
                registers.insert(place.clone(), *inputs.next()?);
            }
            places.push(place);
        }
        for line in template.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let (mnemonic, operands) = line.split_once(' ').unwrap_or((line, ""));
            let place = |operand: &str| match operand.trim() {
                "rbx" | "ebx" => Some("bx".to_owned()),
                operand => {
                    let number = operand.strip_prefix("${")?.strip_suffix('}')?.split(':').next()?;
                    places.get(number.parse::<usize>().ok()?).cloned()
                }
            };
            let operands: Option<Vec<String>> = operands.split_terminator(',').map(place).collect();
            self.run_instruction(mnemonic, &operands?, &mut registers)?;
        }
        outputs.iter().map(|output| registers.get(output).copied()).collect()
    }

    fn run_instruction(&mut self, mnemonic: &str, operands: &[String], registers: &mut Registers) -> Option<()> {
        match (mnemonic, operands) {
            // LLVM keeps `bx` for itself, so code around `cpuid` saves and restores it.
            ("mov", [to, from]) if from == "bx" => {
                registers.remove(to);
            }
            ("xchg", [to, from]) if from == "bx" => {
                let value = registers.remove(from)?;
                registers.insert(to.clone(), value);
            }
            ("cpuid", []) => {
                let leaf = *registers.get("ax")?;
                for (index, register) in ["ax", "bx", "cx", "dx"].into_iter().enumerate() {
                    registers.insert(register.into(), self.synthetic(|this| this.identify(leaf, index)));
                }
            }
            _ => {
                let float = |at: usize| {
                    registers.get(operands.get(at)?).copied().filter(|&value| self.builder.type_of(value).is_float())
                };
                let result = match meaning(mnemonic)? {
                    Meaning::Unary(op) => {
                        let operand = float(operands.len().checked_sub(1)?)?;
                        self.builder.unary(op, operand)
                    }
                    Meaning::MultiplyAdd([a, b, c]) => {
                        let operands = [float(a)?, float(b)?, float(c)?];
                        (self.shape(&operands) == "fff").then(|| self.math(MathFn::Fma, &operands))?
                    }
                };
                registers.insert(operands.first()?.clone(), result);
            }
        }
        Some(())
    }

    fn identify(&mut self, leaf: Value, register: usize) -> Value {
        let mut value = self.builder.int(Type::I32, 0);
        for (number, registers) in PROCESSOR {
            let is_asked = self.compare_to_int(Order::Unsigned.eq(), leaf, number.into());
            let answer = self.builder.int(Type::I32, registers[register].into());
            value = self.builder.select(is_asked, answer, value);
        }
        value
    }
}
