//! Turns the branches of clang's sanitizer into checks, and adds those that it lacks.

use ir::{BinaryOp, FaultKind, Op, Order, OverflowOp, Type, Value};

use super::{Lowered, Lowerer};
use crate::syntax::{Call, Instruction, Operand, Operation, Typed};

/// The argument of `llvm.ubsantrap`: a place in clang's list of sanitizer handlers.
mod trap {
    pub const ADD: i128 = 0;
    pub const DIVIDE: i128 = 3;
    pub const FLOAT_CAST: i128 = 5;
    pub const MULTIPLY: i128 = 12;
    pub const NEGATE: i128 = 13;
    pub const BOUNDS: i128 = 18;
    pub const SHIFT: i128 = 20;
    pub const SUBTRACT: i128 = 21;
}

pub(super) const DIVISION_BY_ZERO: &str = "division by zero";
pub(super) const DOES_NOT_FIT: &str = "value does not fit the integer type";
pub(super) const UNDEFINED_BEHAVIOUR: &str = "a sanitizer finds undefined behaviour";

impl<'a> Lowerer<'a, '_> {
    /// If a branch belongs to the sanitizer, emits its checks and gives the block where execution goes on.
    pub(super) fn sanitizer_check(
        &mut self,
        condition: &'a Typed<'a>,
        if_true: &'a str,
        if_false: &'a str,
    ) -> Lowered<Option<&'a str>> {
        let other = self.block_index(if_false)?;
        if let Some(code) = self.trap_code(other) {
            // Each part of a conjunction is a check of its own, which search can steer by.
            let parts = match self.definition(self.current, condition) {
                Some(Operation::Binary(BinaryOp::And, first, second)) => vec![first, second],
                _ => vec![condition],
            };
            let parts = if code == trap::SHIFT && self.tests_shifted_bits(self.current) { &parts[1..] } else { &parts };
            for (position, part) in parts.iter().enumerate() {
                self.check_part(code, part, position, if_true)?;
            }
        } else if self.builder.synthetic && self.tests_shifted_bits(other) {
            // This branch only skips that test when the amount is bad, which fails anyway.
            self.check_part(trap::SHIFT, condition, 0, if_true)?;
        } else {
            return Ok(None);
        }
        Ok(Some(if_true))
    }

    /// Checks a divisor, unless it is a nonzero literal or the sanitizer just has.
    pub(super) fn check_divisor(&mut self, divisor: &Typed, values: &[Value]) {
        // rustc checks each division itself.
        if self.is_sanitized(divisor) || self.module.is_rust || divisor.integer().is_some_and(|literal| literal != 0) {
            return;
        }
        for &value in values {
            let ok = self.synthetic(|this| this.compare_to_int(Order::Unsigned.ne(), value, 0));
            self.check(ok, FaultKind::DivisionByZero, DIVISION_BY_ZERO);
        }
    }

    /// Checks for `INT_MIN / -1` where the sanitizer has not. It traps on x86 even if arithmetic wraps.
    pub(super) fn check_quotient(&mut self, divisor: &Typed, dividends: &[Value], divisors: &[Value]) {
        let is_checked = !self.wraps && (self.is_sanitized(divisor) || divisor.integer().is_some());
        if is_checked || self.module.is_rust || divisor.integer().is_some_and(|literal| literal != -1) {
            return;
        }
        for (&dividend, &divisor) in dividends.iter().zip(divisors) {
            let ok = self.synthetic(|this| {
                let least = i128::MIN >> (128 - this.builder.type_of(dividend).bits());
                let is_not_least = this.compare_to_int(Order::Unsigned.ne(), dividend, least);
                let is_not_negation = this.compare_to_int(Order::Unsigned.ne(), divisor, -1);
                this.builder.binary(BinaryOp::Or, is_not_least, is_not_negation)
            });
            self.check(ok, FaultKind::Overflow, "signed division overflows");
        }
    }

    fn is_sanitized(&self, divisor: &Typed) -> bool {
        matches!(divisor.operand, Operand::Local(name) if self.checked_divisors.contains(&(self.current, name)))
    }

    /// Checks that an integer has an absolute value, unless arithmetic wraps.
    pub(super) fn check_absolute(&mut self, value: Value) {
        if self.wraps {
            return;
        }
        let ok = self.synthetic(|this| {
            let zero = this.builder.int(this.builder.type_of(value), 0);
            let overflows = this.builder.value(Op::Overflows(OverflowOp::SSub, zero, value), Type::BOOL);
            this.builder.not(overflows)
        });
        self.check(ok, FaultKind::Overflow, "the absolute value of the most negative integer overflows");
    }

    /// clang 14 expands `__builtin_abs` with no check, around a comparison that it calls `abscond`.
    pub(super) fn check_expanded_absolute(&mut self, instruction: &Instruction) -> Lowered<()> {
        if let Operation::Compare(_, value, _) = &instruction.operation
            && !instruction.synthetic
            && instruction.result.is_some_and(|name| name.starts_with("abscond"))
        {
            let value = self.scalar(value)?;
            self.check_absolute(value);
        }
        Ok(())
    }

    /// Checks the argument of `__builtin_clz` or `__builtin_ctz`, where the target leaves their result for 0 undefined.
    pub(super) fn check_counted_zeros(&mut self, call: &Call, instruction: &Instruction) -> Lowered<()> {
        let (Operand::Global(name), [value, flag]) = (&call.callee, &call.arguments[..]) else { return Ok(()) };
        let counts = name.starts_with("llvm.ctlz.i") || name.starts_with("llvm.cttz.i");
        if !counts || flag.integer() == Some(0) || self.module.is_rust {
            return Ok(());
        }
        // `ffs` and the built-ins with a fallback discard that result, by a comparison that clang calls `iszero`.
        let rest = self.body[self.current].instructions.iter().skip_while(|&other| !std::ptr::eq(other, instruction));
        if !rest.take(4).any(|next| next.result.is_some_and(|name| name.starts_with("iszero"))) {
            let value = self.scalar(value)?;
            let ok = self.synthetic(|this| this.compare_to_int(Order::Unsigned.ne(), value, 0));
            self.check(ok, FaultKind::Shift, "the leading or trailing zeros of 0 are counted, which is undefined");
        }
        Ok(())
    }

    fn check_part(&mut self, code: i128, part: &'a Typed<'a>, position: usize, next: &str) -> Lowered<()> {
        if part.integer().is_some_and(|literal| literal != 0) {
            return Ok(());
        }
        let definition = self.definition(self.current, part);
        let comparison = match definition {
            Some(Operation::Compare(_, value, limit)) => Some((value, limit.integer())),
            _ => None,
        };
        let limit = comparison.and_then(|comparison| comparison.1);
        let is_disjunction = matches!(definition, Some(Operation::Binary(BinaryOp::Or, ..)));
        let overflow = |what: &str| (FaultKind::Overflow, format!("signed {what} overflows"));
        let (kind, message) = match code {
            trap::ADD => overflow("addition"),
            trap::SUBTRACT => overflow("subtraction"),
            trap::MULTIPLY => overflow("multiplication"),
            trap::NEGATE => overflow("negation"),
            trap::DIVIDE if position > 0 || is_disjunction || limit.is_some_and(|limit| limit != 0) => {
                overflow("division")
            }
            trap::DIVIDE => {
                if let Some((Typed { operand: Operand::Local(divisor), .. }, _)) = comparison {
                    self.checked_divisors.push((self.block_index(next)?, divisor));
                }
                (FaultKind::DivisionByZero, DIVISION_BY_ZERO.into())
            }
            trap::FLOAT_CAST => (FaultKind::Conversion, DOES_NOT_FIT.into()),
            trap::BOUNDS => match limit {
                Some(length) => (FaultKind::Bounds, format!("index is out of bounds for an array of {length}")),
                None => (FaultKind::Bounds, "index is out of bounds".into()),
            },
            trap::SHIFT if matches!(definition, Some(Operation::Phi(..))) => {
                if self.wraps {
                    return Ok(());
                }
                (FaultKind::Shift, "left shift of a signed value overflows, or the value is negative".into())
            }
            trap::SHIFT => match limit {
                Some(most) => (FaultKind::Shift, format!("shift amount is not between 0 and {most}")),
                None => (FaultKind::Shift, "shift amount is negative, or not less than the width".into()),
            },
            _ => (FaultKind::Panic, UNDEFINED_BEHAVIOUR.into()),
        };
        if !(self.wraps && kind == FaultKind::Overflow) {
            let ok = self.scalar(part)?;
            self.check(ok, kind, &message);
        }
        Ok(())
    }

    fn trap_code(&self, block: usize) -> Option<i128> {
        let Operation::Call(call) = &self.body[block].instructions.first()?.operation else { return None };
        call.arguments.first().filter(|_| call.callee == Operand::Global("llvm.ubsantrap"))?.integer()
    }

    /// Whether a block is the end of the test of a signed left shift: `br (and amount_ok, phi), next, trap`.
    fn tests_shifted_bits(&self, block: usize) -> bool {
        let last = self.body[block].instructions.last().map(|last| &last.operation);
        let Some(Operation::Branch(condition, _, if_false)) = last else { return false };
        let Some(Operation::Binary(BinaryOp::And, _, bits_ok)) = self.definition(block, condition) else {
            return false;
        };
        matches!(self.definition(block, bits_ok), Some(Operation::Phi(..)))
            && self.labels.get(if_false).is_some_and(|&target| self.trap_code(target) == Some(trap::SHIFT))
    }

    /// The sanitizer's instruction in a block that computes a value.
    fn definition(&self, block: usize, value: &Typed) -> Option<&'a Operation<'a>> {
        let Operand::Local(name) = value.operand else { return None };
        let found = self.body[block].instructions.iter().rev().find(|instruction| instruction.result == Some(name));
        found.filter(|instruction| instruction.synthetic).map(|instruction| &instruction.operation)
    }
}
