//! Panics, as faults. A branch to a block that only panics is a check.

use ir::{BinaryOp, FaultKind, Loc, Op, Order, OverflowOp, Type, Value};

use super::has_no_effect;
use crate::Module;
use crate::lexer::symbol;
use crate::lower::checks::DIVISION_BY_ZERO;
use crate::lower::{Lowered, Lowerer, Stop};
use crate::rust_name::{demangled, is_standard, is_standard_file};
use crate::syntax::{BasicBlock, Call, Cast, Instruction, Operand, Operation, Typed};

/// How many jumps, and how many of the library's helpers, may lie between a branch and its panic.
const MOST_JUMPS: usize = 8;
const MOST_HELPERS: u32 = 4;

const OUT_OF_BOUNDS: &str = "index is out of bounds";
const BAD_SHIFT: &str = "shift amount is negative, or not less than the width";

/// The functions that panic for one reason, by a part of their paths. The first that fits counts.
const REASONS: &[(&str, FaultKind, &str)] = &[
    ("add_overflow", FaultKind::Overflow, "addition overflows"),
    ("sub_overflow", FaultKind::Overflow, "subtraction overflows"),
    ("mul_overflow", FaultKind::Overflow, "multiplication overflows"),
    ("div_overflow", FaultKind::Overflow, "division overflows"),
    ("rem_overflow", FaultKind::Overflow, "the remainder's division overflows"),
    ("neg_overflow", FaultKind::Overflow, "negation overflows"),
    ("shl_overflow", FaultKind::Shift, BAD_SHIFT),
    ("shr_overflow", FaultKind::Shift, BAD_SHIFT),
    ("overflow_panic::sh", FaultKind::Shift, BAD_SHIFT),
    ("overflow_panic::", FaultKind::Overflow, "strict arithmetic overflows"),
    ("_by_zero", FaultKind::DivisionByZero, DIVISION_BY_ZERO),
    ("panic_bounds_check", FaultKind::Bounds, OUT_OF_BOUNDS),
    ("len_mismatch_fail", FaultKind::Bounds, "the slices to copy between differ in length"),
    ("core::slice::index::", FaultKind::Bounds, "range is out of bounds, or ends before it starts"),
    ("slice_error_fail", FaultKind::Bounds, "range is out of bounds, or splits a character"),
    ("core::str::traits::", FaultKind::Bounds, "range is out of bounds, or splits a character"),
    ("::assert_failed", FaultKind::Bounds, OUT_OF_BOUNDS),
    ("misaligned_pointer", FaultKind::Memory, "a misaligned pointer is dereferenced"),
    ("null_pointer", FaultKind::Memory, "a null pointer is dereferenced"),
    ("option::unwrap_failed", FaultKind::Panic, "`unwrap` is called on `None`"),
    ("raw_vec::handle_error", FaultKind::Panic, "the capacity asked for overflows"),
    ("capacity_overflow", FaultKind::Panic, "the capacity asked for overflows"),
    ("handle_alloc_error", FaultKind::Panic, "an allocation fails"),
    ("panic_for_nonpositive_argument", FaultKind::Panic, "integer logarithm of a number that is not positive"),
    ("panic_for_negative_argument", FaultKind::Panic, "integer square root of a negative number"),
    ("panic_on_ord_violation", FaultKind::Panic, "the comparison that is sorted by is no total order"),
    ("core::cell::panic_already", FaultKind::Panic, "the `RefCell` is already borrowed"),
    ("std::process::abort", FaultKind::Panic, "abort() is called"),
    ("std::process::exit", FaultKind::Panic, "exit() is called"),
];

/// The kinds of the library's panics that have only a message, by a part of it.
const WORDINGS: &[(&str, FaultKind)] = &[
    ("by zero", FaultKind::DivisionByZero),
    ("divisor of zero", FaultKind::DivisionByZero),
    ("attempt to shift", FaultKind::Shift),
    ("capacity overflow", FaultKind::Panic),
    ("overflow", FaultKind::Overflow),
    ("out of bounds", FaultKind::Bounds),
    ("out of range", FaultKind::Bounds),
    ("mid > len", FaultKind::Bounds),
    ("self.len()", FaultKind::Bounds),
    ("index", FaultKind::Bounds),
    ("length", FaultKind::Bounds),
];

enum Panic {
    Known(FaultKind, &'static str),
    /// `assert_eq!` or `assert_ne!`.
    Comparison(Option<String>),
    /// `expect`, or `unwrap` of a `Result`, with its message if that is a literal here.
    Expectation(Option<String>),
    /// With its message, if that is a literal or a template.
    Said(Option<String>),
}

impl<'a> Lowerer<'a, '_> {
    /// If one way of a branch only panics, emits a check and gives the other.
    pub(in crate::lower) fn panic_check(
        &mut self,
        condition: &Typed,
        if_true: &'a str,
        if_false: &'a str,
    ) -> Lowered<Option<&'a str>> {
        for (fails, next, fails_if_true) in [(if_false, if_true, false), (if_true, if_false, true)] {
            let start = self.block_index(fails)?;
            let Some(way) = way_to_end(self.body, start, |label| self.labels.get(label).copied()) else { continue };
            let (Some(panic), Some(call)) = (self.module.panic(&way, 0), way.last()) else { continue };
            let branch_at = self.builder.at;
            self.builder.at = self.position(call).unwrap_or(branch_at);
            let (kind, message) = self.describe(panic, self.builder.at);
            let condition = self.scalar(condition)?;
            self.recognise_carry(condition);
            self.mark_synthetic(condition);
            let ok = if fails_if_true { self.synthetic(|this| this.builder.not(condition)) } else { condition };
            self.check(ok, kind, &message);
            self.builder.at = branch_at;
            return Ok(Some(next));
        }
        Ok(None)
    }

    /// The fault, if this is the last instruction before its block's `unreachable`, and panics.
    pub(in crate::lower) fn panic_call(&mut self, instruction: &Instruction) -> Option<Stop> {
        let (end, way) = self.body[self.current].instructions.split_last().filter(|_| self.module.is_rust)?;
        if end.operation != Operation::Unreachable || !std::ptr::eq(way.last()?, instruction) {
            return None;
        }
        let (kind, message) = self.describe(self.module.panic(&Vec::from_iter(way), 0)?, self.builder.at);
        Some(self.fail(kind, &message))
    }

    /// Whether a block is what rustc gives a `match` for the values that its type does not have.
    pub(in crate::lower) fn is_impossible(&self, label: &str) -> bool {
        let first = self.labels.get(label).and_then(|&index| self.body[index].instructions.first());
        self.module.is_rust && first.is_some_and(|first| first.operation == Operation::Unreachable)
    }

    fn describe(&mut self, panic: Panic, at: Loc) -> (FaultKind, String) {
        let position = self.linker.program.sources.position(at).filter(|position| !is_standard_file(&position.path));
        let (said, is_comparison) = match panic {
            Panic::Known(kind, message) => return (kind, message.into()),
            Panic::Comparison(said) => (said, true),
            Panic::Said(said) => (said, false),
            Panic::Expectation(said) => {
                let said = said.or_else(|| self.expected.clone());
                // The library words some of its own checks as expectations.
                let is_bounds = said.as_deref() == Some("Out of bounds access");
                return (if is_bounds { FaultKind::Bounds } else { FaultKind::Panic }, panicked(said));
            }
        };
        let Some(position) = position else {
            let lowercase = said.as_deref().unwrap_or_default().to_lowercase();
            let wording = WORDINGS.iter().find(|wording| lowercase.contains(wording.0));
            return (wording.map_or(FaultKind::Panic, |wording| wording.1), panicked(said));
        };
        let quoted = said.as_deref().and_then(|said| said.strip_prefix("assertion failed: "));
        let message = match (quoted, self.linker.rust_sources.assertion(&position), &said) {
            (Some(condition), ..) => format!("assertion `{condition}` fails"),
            (None, Some(condition), Some(custom)) => format!("assertion `{condition}` fails: {custom}"),
            (None, Some(condition), None) => format!("assertion `{condition}` fails"),
            (None, None, _) if is_comparison => "an assertion fails".into(),
            (None, None, _) => return (FaultKind::Panic, panicked(said)),
        };
        (FaultKind::Contract, one_line(&message))
    }

    /// rustc tests an unsigned sum by `a + b < a`, which would lead a search away from the overflow.
    fn recognise_carry(&mut self, condition: Value) {
        let insts = &mut self.builder.function.blocks[self.builder.block].insts;
        let place = |value: Value| insts.iter().rposition(|inst| inst.results == [value]);
        if let Some(test) = place(condition)
            && let Op::Compare(predicate, sum, first) = insts[test].op
            && let Some(&Op::Binary(BinaryOp::Add, a, b)) = place(sum).map(|at| &insts[at].op)
            && (predicate, first) == (Order::Unsigned.lt(), a)
        {
            insts[test].op = Op::Overflows(OverflowOp::UAdd, a, b);
        }
    }

    /// Marks the tests in this block that make up a condition.
    fn mark_synthetic(&mut self, condition: Value) {
        let function = &mut self.builder.function;
        let mut wanted = vec![condition];
        for inst in function.blocks[self.builder.block].insts.iter_mut().rev() {
            if matches!(inst.op, Op::Compare(..) | Op::Overflows(..) | Op::Binary(..) | Op::Convert(..))
                && let [result] = inst.results[..]
                && function.values[result] == Type::BOOL
                && wanted.contains(&result)
            {
                inst.synthetic = true;
                inst.op.for_each_operand(|operand| wanted.push(operand));
            }
        }
    }
}

impl Module {
    /// What the last of some instructions stands for, a call that does not return, if it is into the standard library.
    fn panic(&self, way: &[&Instruction], depth: u32) -> Option<Panic> {
        let (name, call) = callee(way.last()?)?;
        let symbol = symbol(name);
        let path = demangled(&symbol).filter(|path| is_standard(path))?;
        let literal = || self.leading_literal(call);
        if path.starts_with("core::panicking::assert_") {
            return Some(Panic::Comparison(self.prepared(way)));
        }
        if let Some(&(_, kind, message)) = REASONS.iter().find(|reason| path.contains(reason.0)) {
            return Some(Panic::Known(kind, message));
        }
        if matches!(path.as_str(), "core::option::expect_failed" | "core::result::unwrap_failed") {
            return Some(Panic::Expectation(literal()));
        }
        if path.contains("::panicking::") {
            let said = if path.ends_with("_fmt") { self.formatted(call) } else { literal() };
            return Some(Panic::Said(said.or_else(|| self.prepared(way))));
        }
        let Some(index) = self.defined(&symbol) else { return Some(Panic::Said(None)) };
        let item = &self.items[index];
        let body = self.body(item, &self.header(item).ok().filter(|_| depth < MOST_HELPERS)?);
        self.panic(&way_to_end(&body, 0, |label| body.iter().position(|block| block.label == label))?, depth + 1)
    }

    /// The text of a `&str` that is a constant.
    pub(super) fn literal(&self, pointer: &Typed, length: i128) -> Option<String> {
        Some(String::from_utf8_lossy(self.constant_bytes(pointer)?.get(..usize::try_from(length).ok()?)?).into_owned())
    }

    fn leading_literal(&self, call: &Call) -> Option<String> {
        self.literal(call.arguments.first()?, call.arguments.get(1)?.integer()?)
    }

    /// The message that the last such call among some instructions makes, where rustc has not inlined it.
    pub(super) fn prepared(&self, way: &[&Instruction]) -> Option<String> {
        way.iter().rev().filter_map(|instruction| callee(instruction)).find_map(|(name, call)| {
            match demangled(&symbol(name))?.strip_prefix("core::fmt::Arguments::")? {
                "new" => self.template(call.arguments.first()?),
                _ => self.leading_literal(call),
            }
        })
    }

    /// The message of `fmt::Arguments`. It is a template and its arguments, or a text and twice its length plus one.
    fn formatted(&self, call: &Call) -> Option<String> {
        let [text, arguments, _, ..] = &call.arguments[..] else { return None };
        if let Operand::Expression(operation) = &arguments.operand
            && let Operation::Cast(Cast::IntToPointer, tagged, _) = &**operation
            && let Some(tagged) = tagged.integer().filter(|tagged| tagged % 2 == 1)
        {
            return self.literal(text, tagged / 2);
        }
        self.template(text)
    }

    /// The text of a compiled format string, with `{}` for each argument.
    fn template(&self, pointer: &Typed) -> Option<String> {
        let template = self.constant_bytes(pointer)?;
        let (mut rest, mut message) = (&template[..], Vec::new());
        loop {
            match *rest.split_off_first()? {
                0 => return Some(String::from_utf8_lossy(&message).into_owned()),
                length @ 1..0x80 => message.extend(rest.split_off(..usize::from(length))?),
                0x80 => {
                    let length = u16::from_le_bytes(rest.split_off(..2)?.try_into().ok()?);
                    message.extend(rest.split_off(..usize::from(length))?);
                }
                placeholder => {
                    // Its low bits say which of flags, width, precision and position follow.
                    let options = (0..).zip([4, 2, 2, 2]).filter(|(bit, _)| placeholder >> bit & 1 == 1);
                    rest.split_off(..options.map(|(_, bytes)| bytes).sum::<usize>())?;
                    message.extend(b"{}");
                }
            }
        }
    }

    fn constant_bytes(&self, pointer: &Typed) -> Option<Vec<u8>> {
        let Operand::Global(name) = pointer.operand else { return None };
        match self.global_variable(&self.items[self.defined(&symbol(name))?]).ok()?.initial.operand {
            Operand::Bytes(bytes) => Some(bytes),
            Operand::Aggregate(mut members) => match members.pop()?.operand {
                Operand::Bytes(bytes) if members.is_empty() => Some(bytes),
                _ => None,
            },
            _ => None,
        }
    }
}

/// The instructions from a block straight to a call that never returns, if the others only make its message.
fn way_to_end<'b, 'a>(
    body: &'b [BasicBlock<'a>],
    start: usize,
    index_of: impl Fn(&str) -> Option<usize>,
) -> Option<Vec<&'b Instruction<'a>>> {
    let next = |block: &&'b BasicBlock<'a>| match block.instructions.last()?.operation {
        Operation::Jump(label) => body.get(index_of(label)?),
        _ => None,
    };
    let chain = || std::iter::successors(body.get(start), next).take(MOST_JUMPS);
    chain().last()?.instructions.last().filter(|end| end.operation == Operation::Unreachable)?;
    let mut way: Vec<_> = chain().flat_map(|block| &block.instructions).collect();
    way.pop();
    way.split_last()?.1.iter().all(|instruction| is_idle(instruction)).then_some(way)
}

/// Whether an instruction is sure to end, and in no panic of its own.
fn is_idle(instruction: &Instruction) -> bool {
    let Some((name, _)) = callee(instruction) else { return !matches!(instruction.operation, Operation::Call(_)) };
    let prepares_text = |path: String| path.starts_with("core::fmt::") || has_no_effect(&path);
    name.starts_with("llvm.") || demangled(&symbol(name)).is_some_and(prepares_text)
}

fn callee<'b, 'a>(instruction: &'b Instruction<'a>) -> Option<(&'a str, &'b Call<'a>)> {
    match &instruction.operation {
        Operation::Call(call @ Call { callee: Operand::Global(name), .. }) => Some((name, call)),
        _ => None,
    }
}

fn panicked(said: Option<String>) -> String {
    said.filter(|said| said != "{}")
        .map_or("the code panics".into(), |said| one_line(&format!("the code panics: {said}")))
}

fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
