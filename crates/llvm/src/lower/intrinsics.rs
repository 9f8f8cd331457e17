//! LLVM's intrinsics.

use ir::{BinaryOp, Conversion, FaultKind, MathFn, MemoryOp, Op, Order, OverflowOp, Predicate, Type, UnaryOp, Value};

use super::checks::UNDEFINED_BEHAVIOUR;
use super::values::mistyped;
use super::{Lowered, Lowerer};
use crate::syntax::{Operand, Ty, Typed};

impl Lowerer<'_, '_> {
    /// `name` is without its `llvm.`, and `types` are those of the result's scalars.
    pub(super) fn intrinsic(&mut self, name: &str, operands: &[Typed], types: &[Type]) -> Lowered<Vec<Value>> {
        let name = without_type_suffixes(name);
        match name {
            "lifetime.start"
            | "lifetime.end"
            | "assume"
            | "prefetch"
            | "donothing"
            | "x86.sse2.pause"
            | "aarch64.isb"
            | "aarch64.hint"
            | "arm.hint"
            | "riscv.pause"
            | "sideeffect"
            | "fake.use"
            | "var.annotation"
            | "experimental.noalias.scope.decl" => return Ok(Vec::new()),
            // The last operand says whether it is volatile.
            "memcpy" | "memmove" if operands.last().is_some_and(|it| it.operand == Operand::Bits(1)) => {
                self.presume();
            }
            "va_start" | "va_copy" | "va_end" => return Err("takes a variable number of arguments".into()),
            "trap" | "debugtrap" => return Err(self.fail(FaultKind::Panic, "a trap instruction is reached")),
            "ubsantrap" => return Err(self.fail(FaultKind::Panic, UNDEFINED_BEHAVIOUR)),
            _ => {}
        }
        let unknown = || format!("uses the compiler built-in `llvm.{name}`");
        let lanes = operands.iter().map(|operand| self.values(operand)).collect::<Lowered<Vec<_>>>()?;
        if let (Some(operator), [vector]) = (name.strip_prefix("vector.reduce."), &lanes[..]) {
            let op = match operator {
                "and" => BinaryOp::And,
                "or" => BinaryOp::Or,
                "xor" => BinaryOp::Xor,
                "add" => BinaryOp::Add,
                _ => return Err(unknown().into()),
            };
            return Ok(vector.iter().copied().reduce(|a, b| self.builder.binary(op, a, b)).into_iter().collect());
        }
        let count = if let Some(Ty::Vector(..)) = operands.first().map(|first| &first.ty) { lanes[0].len() } else { 1 };
        // One row for each lane. A scalar operand, such as a flag, serves them all.
        let mut rows = Vec::new();
        for lane in 0..count {
            let arguments: Option<Vec<Value>> =
                lanes.iter().map(|values| values.get(lane).or(values.first()).copied()).collect();
            let arguments = arguments.ok_or_else(mistyped)?;
            let results = self
                .general_intrinsic(name, &arguments, operands, types)
                .or_else(|| self.integer_intrinsic(name, &arguments, operands, types))
                .or_else(|| self.float_intrinsic(name, &arguments, operands, types));
            rows.push(results.ok_or_else(unknown)?);
        }
        let columns = rows.first().map_or(0, Vec::len);
        Ok((0..columns).flat_map(|column| rows.iter().filter_map(move |row| row.get(column).copied())).collect())
    }

    /// `a` if it compares so with `b`, else `b`.
    pub(super) fn choose(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        let holds = self.builder.compare(predicate, a, b);
        self.builder.select(holds, a, b)
    }

    fn general_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value],
        operands: &[Typed],
        types: &[Type],
    ) -> Option<Vec<Value>> {
        match (name, arguments, types) {
            ("memcpy" | "memcpy.inline", &[to, from, size, _], _) => self.bulk(MemoryOp::Copy, to, from, size),
            ("memmove", &[to, from, size, _], _) => self.bulk(MemoryOp::Move, to, from, size),
            ("memset" | "memset.inline", &[to, byte, size, _], _) => self.bulk(MemoryOp::Fill, to, byte, size),
            ("stacksave", [], _) => return Some(vec![self.save_stack()]),
            ("stackrestore", &[holder], _) => self.restore_stack(holder),
            ("expect" | "expect.with.probability" | "threadlocal.address" | "ptr.annotation", &[value, ..], _)
            | ("annotation" | "canonicalize" | "arithmetic.fence" | "ssa.copy", &[value, ..], _) => {
                return Some(vec![value]);
            }
            ("x86.xgetbv", [_], &[ty]) => return Some(vec![self.builder.int(ty, SAVES_AVX_STATE)]),
            ("is.constant", _, &[ty]) => return Some(vec![self.builder.int(ty, 0)]),
            ("get.rounding" | "flt.rounds", [], &[ty]) => return Some(vec![self.builder.int(ty, ROUND_TO_NEAREST)]),
            ("objectsize", [_, _, ..], &[ty]) => {
                let unknown_size = if operands[1].integer() == Some(0) { -1 } else { 0 };
                return Some(vec![self.builder.int(ty, unknown_size)]);
            }
            _ => return None,
        }
        Some(Vec::new())
    }

    fn integer_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value],
        operands: &[Typed],
        types: &[Type],
    ) -> Option<Vec<Value>> {
        let value = match (name, arguments) {
            ("ctlz", &[a, _]) => self.builder.unary(UnaryOp::LeadingZeros, a),
            ("cttz", &[a, _]) => self.builder.unary(UnaryOp::TrailingZeros, a),
            ("ctpop", &[a]) => self.builder.unary(UnaryOp::CountOnes, a),
            ("bswap", &[a]) => self.builder.unary(UnaryOp::SwapBytes, a),
            ("bitreverse", &[a]) => self.builder.unary(UnaryOp::ReverseBits, a),
            ("abs", &[a, _]) => self.absolute(a, operands[1].integer() != Some(0)),
            ("smin", &[a, b]) => self.choose(Order::Signed.lt(), a, b),
            ("smax", &[a, b]) => self.choose(Order::Signed.gt(), a, b),
            ("umin", &[a, b]) => self.choose(Order::Unsigned.lt(), a, b),
            ("umax", &[a, b]) => self.choose(Order::Unsigned.gt(), a, b),
            ("scmp" | "ucmp", &[a, b]) => {
                let (order, ty) = (if name == "scmp" { Order::Signed } else { Order::Unsigned }, *types.first()?);
                let [greater, less] = [order.gt(), order.lt()].map(|predicate| {
                    let holds = self.builder.compare(predicate, a, b);
                    self.builder.resize(holds, ty, false)
                });
                self.builder.binary(BinaryOp::Sub, greater, less)
            }
            ("fshl" | "fshr", &[high, low, amount]) => self.funnel_shift(name == "fshl", high, low, amount),
            (_, &[a, b]) => {
                let (operator, form) =
                    name.split_once('.').filter(|parts| matches!(parts.1, "with.overflow" | "sat"))?;
                let (test, op) = overflow_named(operator)?;
                let overflows = self.builder.value(Op::Overflows(test, a, b), Type::BOOL);
                // The arithmetic is the user's, even where the sanitizer put the test around it.
                let is_synthetic = std::mem::take(&mut self.builder.synthetic);
                let wrapped = self.builder.binary(op, a, b);
                self.builder.synthetic = is_synthetic;
                if form == "with.overflow" {
                    return Some(vec![wrapped, overflows]);
                }
                let limit = self.saturation_limit(test, a);
                self.builder.select(overflows, limit, wrapped)
            }
            _ => return None,
        };
        Some(vec![value])
    }

    fn float_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value],
        operands: &[Typed],
        types: &[Type],
    ) -> Option<Vec<Value>> {
        let value = match (name, self.shape(arguments).as_str(), arguments) {
            ("fmuladd", "fff", &[a, b, c]) => {
                let product = self.builder.binary(BinaryOp::FMul, a, b);
                self.builder.binary(BinaryOp::FAdd, product, c)
            }
            ("minimum" | "maximum", "ff", &[a, b]) => self.extremum(name == "maximum", a, b),
            ("is.fpclass", "fi", &[x, _]) => self.is_class(x, operands[1].integer()? as u16),
            ("fptosi.sat", "f", &[x]) => self.builder.convert(Conversion::FloatToSigned, x, *types.first()?),
            ("fptoui.sat", "f", &[x]) => self.builder.convert(Conversion::FloatToUnsigned, x, *types.first()?),
            ("modf", "f", &[x]) => return Some(self.modf(x).to_vec()),
            ("sincos", "f", &[x]) => return Some(vec![self.math(MathFn::Sin, &[x]), self.math(MathFn::Cos, &[x])]),
            ("frexp", "f", &[x]) => {
                let [fraction, exponent] = self.frexp(x);
                return Some(vec![fraction, self.builder.resize(exponent, *types.last()?, true)]);
            }
            _ => return self.math_function(name, arguments, types.first().copied()),
        };
        Some(vec![value])
    }

    /// Where a sum or difference that overflows ends up. A signed one has the sign of its first operand.
    fn saturation_limit(&mut self, test: OverflowOp, a: Value) -> Value {
        let ty = self.builder.type_of(a);
        match test {
            OverflowOp::USub => self.builder.int(ty, 0),
            OverflowOp::UAdd | OverflowOp::UMul => self.builder.int(ty, -1),
            _ => {
                let sign = self.binary_with_int(BinaryOp::AShr, a, (ty.bits() - 1).into());
                self.binary_with_int(BinaryOp::Xor, sign, (ty.mask() >> 1) as i128)
            }
        }
    }

    /// The far half is shifted in two steps, as an amount of 0 must shift it out entirely.
    fn funnel_shift(&mut self, left: bool, high: Value, low: Value, amount: Value) -> Value {
        let ty = self.builder.type_of(high);
        let amount = self.binary_with_int(BinaryOp::URem, amount, ty.bits().into());
        let most = self.builder.int(ty, (ty.bits() - 1).into());
        let rest = self.builder.binary(BinaryOp::Sub, most, amount);
        let ((near, toward), (far, away)) = match left {
            true => ((high, BinaryOp::Shl), (low, BinaryOp::LShr)),
            false => ((low, BinaryOp::LShr), (high, BinaryOp::Shl)),
        };
        let near = self.builder.binary(toward, near, amount);
        let far = self.binary_with_int(away, far, 1);
        let far = self.builder.binary(away, far, rest);
        self.builder.binary(BinaryOp::Or, near, far)
    }
}

const ROUND_TO_NEAREST: i128 = 1;
const SAVES_AVX_STATE: i128 = 0b111;

/// `memcpy.p0.p0.i64` is `memcpy`.
fn without_type_suffixes(mut name: &str) -> &str {
    while let Some((stem, suffix)) = name.rsplit_once('.') {
        if !matches!(suffix.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]) {
            break;
        }
        name = stem;
    }
    name
}

fn overflow_named(name: &str) -> Option<(OverflowOp, BinaryOp)> {
    Some(match name {
        "sadd" => (OverflowOp::SAdd, BinaryOp::Add),
        "uadd" => (OverflowOp::UAdd, BinaryOp::Add),
        "ssub" => (OverflowOp::SSub, BinaryOp::Sub),
        "usub" => (OverflowOp::USub, BinaryOp::Sub),
        "smul" => (OverflowOp::SMul, BinaryOp::Mul),
        "umul" => (OverflowOp::UMul, BinaryOp::Mul),
        _ => return None,
    })
}
