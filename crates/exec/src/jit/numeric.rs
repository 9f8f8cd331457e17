//! Arithmetic. An integer lives zero-extended in the smallest machine type that holds it.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64, I128};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData};
use ir::{BinaryOp, Conversion, MathFn, Op, Order, OverflowOp, Predicate, Type, UnaryOp, Value};

use super::lower::Lowering;
use crate::math;

pub fn container(ty: Type) -> clif::Type {
    match ty {
        Type::Int(..=8) => I8,
        Type::Int(..=16) => I16,
        Type::Int(..=32) => I32,
        Type::Int(..=64) | Type::Ptr => I64,
        Type::Int(_) => I128,
        Type::F32 => F32,
        Type::F64 => F64,
    }
}

fn spare_bits(ty: Type) -> u32 {
    container(ty).bits() - ty.bits()
}

/// Whether the machine has all operations on this type.
fn is_native(ty: Type) -> bool {
    spare_bits(ty) == 0 && ty.bits() <= 64
}

impl Lowering<'_, '_, '_> {
    /// `None` for what is rare enough to leave to the host.
    pub fn compute(&mut self, op: &Op, ty: Type) -> Option<clif::Value> {
        match *op {
            Op::Const(bits) => Some(self.constant(ty, bits)),
            Op::Unary(op, a) => self.unary(op, ty, self.value(a)),
            Op::Binary(op, a, b) => self.binary(op, ty, a, b),
            Op::Compare(predicate, a, b) => {
                Some(self.compare(predicate, self.type_of(a), self.value(a), self.value(b)))
            }
            Op::Overflows(op, a, b) => self.overflows(op, self.type_of(a), self.value(a), self.value(b)),
            Op::Convert(conversion, a) => self.convert(conversion, self.type_of(a), self.value(a), ty),
            Op::Select { condition, if_true, if_false } => {
                let [condition, if_true, if_false] = [condition, if_true, if_false].map(|value| self.value(value));
                Some(self.select(condition, if_true, if_false))
            }
            Op::Math(function, ref arguments) => self.math(function, arguments, ty),
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> clif::Value {
        match container(ty) {
            F32 => self.b.ins().f32const(clif::immediates::Ieee32::with_bits(bits as u32)),
            F64 => self.b.ins().f64const(clif::immediates::Ieee64::with_bits(bits as u64)),
            I128 => {
                let (low, high) = (self.word(bits as u64), self.word((bits >> 64) as u64));
                self.b.ins().iconcat(low, high)
            }
            narrow => self.b.ins().iconst(narrow, bits as i64),
        }
    }

    /// The bits of a value of at most 64 bits, zero-extended.
    pub fn bits(&mut self, value: Value) -> clif::Value {
        let (ty, mut bits) = (self.type_of(value), self.value(value));
        if ty.is_float() {
            bits = self.b.ins().bitcast(container(ty).as_int(), MemFlagsData::new(), bits);
        }
        self.resize(bits, I64, false)
    }

    /// Clears the spare bits.
    pub fn wrap(&mut self, value: clif::Value, ty: Type) -> clif::Value {
        if spare_bits(ty) == 0 {
            return value;
        }
        let mask = self.constant(ty, ty.mask());
        self.b.ins().band(value, mask)
    }

    /// Fills the spare bits with the sign.
    fn signed(&mut self, value: clif::Value, ty: Type) -> clif::Value {
        if spare_bits(ty) == 0 {
            return value;
        }
        let raised = self.b.ins().ishl_imm_u(value, i64::from(spare_bits(ty)));
        self.b.ins().sshr_imm_u(raised, i64::from(spare_bits(ty)))
    }

    fn resize(&mut self, value: clif::Value, to: clif::Type, signed: bool) -> clif::Value {
        match self.b.func.dfg.value_type(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.b.ins().ireduce(to, value),
            std::cmp::Ordering::Less if signed => self.b.ins().sextend(to, value),
            std::cmp::Ordering::Less => self.b.ins().uextend(to, value),
        }
    }

    pub fn clamp(&mut self, value: clif::Value, least: i64, greatest: i64) -> clif::Value {
        let (least, greatest) = (self.word(least as u64), self.word(greatest as u64));
        let raised = self.b.ins().smax(value, least);
        self.b.ins().smin(raised, greatest)
    }

    /// Goes by halves for 128 bits, lest the optimiser make a minimum or an absolute value that no back end has.
    fn select(&mut self, condition: clif::Value, if_true: clif::Value, if_false: clif::Value) -> clif::Value {
        if self.b.func.dfg.value_type(if_true) != I128 {
            return self.b.ins().select(condition, if_true, if_false);
        }
        let (yes, no) = (self.b.ins().isplit(if_true), self.b.ins().isplit(if_false));
        let (low, high) = (self.select(condition, yes.0, no.0), self.select(condition, yes.1, no.1));
        self.b.ins().iconcat(low, high)
    }

    fn unary(&mut self, op: UnaryOp, ty: Type, a: clif::Value) -> Option<clif::Value> {
        let ins = self.b.ins();
        is_native(ty).then(|| match op {
            UnaryOp::FNeg => ins.fneg(a),
            UnaryOp::FAbs => ins.fabs(a),
            UnaryOp::Sqrt => ins.sqrt(a),
            UnaryOp::Floor => ins.floor(a),
            UnaryOp::Ceil => ins.ceil(a),
            UnaryOp::Trunc => ins.trunc(a),
            UnaryOp::RoundEven => ins.nearest(a),
            UnaryOp::LeadingZeros => ins.clz(a),
            UnaryOp::TrailingZeros => ins.ctz(a),
            UnaryOp::CountOnes => ins.popcnt(a),
            UnaryOp::SwapBytes if ty == Type::I8 => a,
            UnaryOp::SwapBytes => ins.bswap(a),
            UnaryOp::ReverseBits => ins.bitrev(a),
        })
    }

    fn binary(&mut self, op: BinaryOp, ty: Type, left: Value, right: Value) -> Option<clif::Value> {
        use BinaryOp::*;
        let (a, b) = (self.value(left), self.value(right));
        let result = match op {
            And => return Some(self.b.ins().band(a, b)),
            Or => return Some(self.b.ins().bor(a, b)),
            Xor => return Some(self.b.ins().bxor(a, b)),
            Add => self.b.ins().iadd(a, b),
            Sub => self.b.ins().isub(a, b),
            Mul => self.b.ins().imul(a, b),
            SDiv | UDiv | SRem | URem => self.divide(op, ty, a, right)?,
            Shl | LShr | AShr => self.shift(op, ty, a, right)?,
            FAdd => self.b.ins().fadd(a, b),
            FSub => self.b.ins().fsub(a, b),
            FMul => self.b.ins().fmul(a, b),
            FDiv => self.b.ins().fdiv(a, b),
            CopySign => self.b.ins().fcopysign(a, b),
        };
        Some(self.wrap(result, ty))
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, a: clif::Value, amount: Value) -> Option<clif::Value> {
        let amount = match self.constants[amount] {
            Some(amount) => self.word((amount % u128::from(ty.bits())) as u64),
            // Cranelift takes the amount modulo the width of the container.
            None if spare_bits(ty) == 0 => self.resize(self.value(amount), I32, false),
            None => return None,
        };
        Some(match op {
            BinaryOp::Shl => self.b.ins().ishl(a, amount),
            BinaryOp::LShr => self.b.ins().ushr(a, amount),
            _ => {
                let a = self.signed(a, ty);
                self.b.ins().sshr(a, amount)
            }
        })
    }

    /// The machine traps on a divisor of 0, and on -1 under the least dividend, so it is given 1 for both.
    fn divide(&mut self, op: BinaryOp, ty: Type, a: clif::Value, divisor: Value) -> Option<clif::Value> {
        if !is_native(ty) {
            return None;
        }
        let plain = |this: &mut Self, b| match op {
            BinaryOp::SDiv => this.b.ins().sdiv(a, b),
            BinaryOp::UDiv => this.b.ins().udiv(a, b),
            BinaryOp::SRem => this.b.ins().srem(a, b),
            _ => this.b.ins().urem(a, b),
        };
        let b = self.value(divisor);
        if self.constants[divisor].is_some_and(|divisor| divisor != 0 && divisor != ty.mask()) {
            return Some(plain(self, b));
        }
        let is_awkward = if matches!(op, BinaryOp::SDiv | BinaryOp::SRem) {
            let successor = self.b.ins().iadd_imm_u(b, 1);
            self.b.ins().icmp_imm_u(IntCC::UnsignedLessThan, successor, 2)
        } else {
            self.b.ins().icmp_imm_u(IntCC::Equal, b, 0)
        };
        let one = self.constant(ty, 1);
        let safe = self.b.ins().select(is_awkward, one, b);
        let result = plain(self, safe);
        if matches!(op, BinaryOp::SRem | BinaryOp::URem) {
            return Some(result);
        }
        // By 0 and by -1, the quotient is the product.
        let product = self.b.ins().imul(a, b);
        Some(self.b.ins().select(is_awkward, product, result))
    }

    fn compare(&mut self, predicate: Predicate, ty: Type, mut a: clif::Value, mut b: clif::Value) -> clif::Value {
        if predicate.order == Order::Float {
            return self.compare_floats(predicate, a, b);
        }
        let condition = match (predicate.less, predicate.equal, predicate.greater) {
            (false, false, false) | (true, true, true) => return self.constant(Type::BOOL, predicate.equal.into()),
            (false, true, false) => IntCC::Equal,
            (true, false, true) => IntCC::NotEqual,
            (true, false, false) => IntCC::SignedLessThan,
            (true, true, false) => IntCC::SignedLessThanOrEqual,
            (false, false, true) => IntCC::SignedGreaterThan,
            (false, true, true) => IntCC::SignedGreaterThanOrEqual,
        };
        if predicate.order == Order::Unsigned {
            return self.b.ins().icmp(condition.unsigned(), a, b);
        }
        (a, b) = (self.signed(a, ty), self.signed(b, ty));
        self.b.ins().icmp(condition, a, b)
    }

    /// Uses only the conditions that every back end has.
    fn compare_floats(&mut self, predicate: Predicate, a: clif::Value, b: clif::Value) -> clif::Value {
        let condition = match (predicate.less, predicate.equal, predicate.greater, predicate.unordered) {
            (false, false, false, false) => return self.constant(Type::BOOL, 0),
            (false, true, false, false) => FloatCC::Equal,
            (true, false, true, true) => FloatCC::NotEqual,
            (true, false, false, false) => FloatCC::LessThan,
            (true, true, false, false) => FloatCC::LessThanOrEqual,
            (false, false, true, false) => FloatCC::GreaterThan,
            (false, true, true, false) => FloatCC::GreaterThanOrEqual,
            (true, true, true, false) => FloatCC::Ordered,
            (false, false, false, true) => FloatCC::Unordered,
            (true, false, true, false) => {
                let (less, greater) =
                    (self.b.ins().fcmp(FloatCC::LessThan, a, b), self.b.ins().fcmp(FloatCC::LessThan, b, a));
                return self.b.ins().bor(less, greater);
            }
            (.., true) => {
                let opposite = self.compare_floats(predicate.negated(), a, b);
                return self.b.ins().bxor_imm_u(opposite, 1);
            }
        };
        self.b.ins().fcmp(condition, a, b)
    }

    fn overflows(&mut self, op: OverflowOp, ty: Type, a: clif::Value, b: clif::Value) -> Option<clif::Value> {
        let ins = self.b.ins();
        let (_, overflows) = match op {
            _ if spare_bits(ty) != 0 => return None,
            OverflowOp::SAdd => ins.sadd_overflow(a, b),
            OverflowOp::UAdd => ins.uadd_overflow(a, b),
            OverflowOp::SSub => ins.ssub_overflow(a, b),
            OverflowOp::USub => ins.usub_overflow(a, b),
            _ if ty == Type::I128 => return None,
            OverflowOp::SMul => ins.smul_overflow(a, b),
            OverflowOp::UMul => ins.umul_overflow(a, b),
        };
        Some(overflows)
    }

    fn convert(&mut self, conversion: Conversion, from: Type, a: clif::Value, to: Type) -> Option<clif::Value> {
        use Conversion::*;
        let target = container(to);
        let unwrapped = match conversion {
            PointerToInt | IntToPointer => return (from.bits() == to.bits()).then_some(a),
            ZeroExtend => return Some(self.resize(a, target, false)),
            Truncate => self.resize(a, target, false),
            SignExtend => {
                let a = self.signed(a, from);
                self.resize(a, target, true)
            }
            _ if from == to => a,
            _ if from.bits() > 64 || to.bits() > 64 => return None,
            Bitcast => self.b.ins().bitcast(target, MemFlagsData::new(), a),
            FloatResize if to == Type::F64 => self.b.ins().fpromote(F64, a),
            FloatResize => self.b.ins().fdemote(F32, a),
            FloatToSigned if matches!(to.bits(), 32 | 64) => self.b.ins().fcvt_to_sint_sat(target, a),
            FloatToUnsigned if matches!(to.bits(), 32 | 64) => self.b.ins().fcvt_to_uint_sat(target, a),
            FloatToSigned | FloatToUnsigned => {
                let (wide, half) = (self.b.ins().fcvt_to_sint_sat(I64, a), (to.mask() >> 1) as i64);
                let (least, greatest) = if conversion == FloatToSigned { (!half, half) } else { (0, to.mask() as i64) };
                let clamped = self.clamp(wide, least, greatest);
                self.resize(clamped, target, false)
            }
            UnsignedToFloat if from == Type::I64 => self.b.ins().fcvt_from_uint(target, a),
            UnsignedToFloat | SignedToFloat => {
                let a = if conversion == SignedToFloat { self.signed(a, from) } else { a };
                let wide = self.resize(a, I64, conversion == SignedToFloat);
                self.b.ins().fcvt_from_sint(target, wide)
            }
        };
        Some(self.wrap(unwrapped, to))
    }

    fn math(&mut self, function: MathFn, arguments: &[Value], result: Type) -> Option<clif::Value> {
        let address = math::direct_address(function, self.type_of(arguments[0]))?;
        let parameter = |ty: Type| if ty.is_float() { AbiParam::new(container(ty)) } else { AbiParam::new(I32).sext() };
        let mut signature = self.unit.host_signature(0, 0);
        signature.params.extend(arguments.iter().map(|&argument| parameter(self.type_of(argument))));
        signature.returns.push(AbiParam::new(container(result)));
        let (signature, callee) = (self.b.import_signature(signature), self.word(address as u64));
        let arguments: Vec<_> = arguments.iter().map(|&argument| self.value(argument)).collect();
        let call = self.b.ins().call_indirect(signature, callee, &arguments);
        Some(self.b.inst_results(call)[0])
    }
}
