//! Classes of floats, as comparisons that search can steer by.

use ir::{BinaryOp, Order, Predicate, Type, UnaryOp, Value};

use super::Lowerer;

/// The mask of `llvm.is.fpclass`: two kinds of NaN, then eight classes from minus to plus infinity.
pub(super) mod class {
    pub const SIGNALING_NAN: u16 = 0x001;
    pub const NAN: u16 = 0x003;
    pub const INFINITE: u16 = 0x204;
    pub const NORMAL: u16 = 0x108;
    pub const SUBNORMAL: u16 = 0x090;
    pub const ZERO: u16 = 0x060;
    pub const NEGATIVE_ZERO: u16 = 0x020;
    pub const NEGATIVE: u16 = 0x03c;
    pub const FINITE: u16 = NORMAL | SUBNORMAL | ZERO;
}

const UNORDERED: Predicate = Predicate { equal: false, unordered: true, ..Order::Float.eq() };

impl Lowerer<'_, '_> {
    /// The functions behind `isnan` and its kin, with the results that glibc gives.
    pub(super) fn classification(&mut self, name: &str, x: Value) -> Option<Value> {
        let holds = match name {
            "isnan" | "isnand" => self.is_class(x, class::NAN),
            "finite" | "isfinite" => self.is_class(x, class::FINITE),
            "isnormal" => self.is_class(x, class::NORMAL),
            "issignaling" => self.is_class(x, class::SIGNALING_NAN),
            "signbit" | "signbitd" => self.sign_bit(x),
            "isinf" | "isinfd" => {
                let [above, below] = [f64::INFINITY, f64::NEG_INFINITY].map(|infinity| {
                    let is_equal = self.compare_to_float(Order::Float.eq(), x, infinity);
                    self.builder.resize(is_equal, Type::I32, false)
                });
                return Some(self.builder.binary(BinaryOp::Sub, above, below));
            }
            "fpclassify" | "fpclassifyd" => {
                let mut number = self.builder.int(Type::I32, 0);
                for (code, mask) in (1..).zip([class::INFINITE, class::ZERO, class::SUBNORMAL, class::NORMAL]) {
                    let (holds, code) = (self.is_class(x, mask), self.builder.int(Type::I32, code));
                    number = self.builder.select(holds, code, number);
                }
                return Some(number);
            }
            _ => return None,
        };
        Some(self.builder.resize(holds, Type::I32, false))
    }

    pub(super) fn is_class(&mut self, x: Value, mask: u16) -> Value {
        let by_magnitude = [class::ZERO, class::SUBNORMAL, class::NORMAL, class::INFINITE];
        let [negative, positive] =
            [class::NEGATIVE, !class::NEGATIVE].map(|sign| by_magnitude.map(|class| mask & class & sign != 0));
        let mut alternatives = Vec::new();
        if negative == positive {
            alternatives = self.magnitude_tests(x, positive);
        } else {
            let is_negative = self.sign_bit(x);
            for (classes, has_sign) in [(negative, is_negative), (positive, self.builder.not(is_negative))] {
                for test in self.magnitude_tests(x, classes) {
                    alternatives.push(self.builder.binary(BinaryOp::And, test, has_sign));
                }
            }
        }
        if mask & class::NAN != 0 {
            alternatives.push(self.nan_test(x, mask & class::NAN));
        }
        let any = alternatives.into_iter().reduce(|a, b| self.builder.binary(BinaryOp::Or, a, b));
        any.unwrap_or_else(|| self.builder.int(Type::BOOL, 0))
    }

    /// IEEE 754's `minimum` and `maximum`: a NaN wins, and -0 is less than 0.
    pub(super) fn extremum(&mut self, is_maximum: bool, a: Value, b: Value) -> Value {
        let ordinary = self.choose(if is_maximum { Order::Float.gt() } else { Order::Float.lt() }, a, b);
        self.synthetic(|this| {
            let (a_bits, b_bits) = (this.bits_of(a), this.bits_of(b));
            let tie = this.builder.binary(if is_maximum { BinaryOp::And } else { BinaryOp::Or }, a_bits, b_bits);
            let tie = this.reinterpret(tie, this.builder.type_of(a));
            let builder = &mut this.builder;
            let (is_tie, has_nan) = (builder.compare(Order::Float.eq(), a, b), builder.compare(UNORDERED, a, b));
            let (number, nan) = (builder.select(is_tie, tie, ordinary), builder.binary(BinaryOp::FAdd, a, b));
            builder.select(has_nan, nan, number)
        })
    }

    pub(super) fn compare_to_float(&mut self, predicate: Predicate, x: Value, literal: f64) -> Value {
        let literal = self.builder.float(self.builder.type_of(x), literal);
        self.builder.compare(predicate, x, literal)
    }

    fn sign_bit(&mut self, x: Value) -> Value {
        let bits = self.bits_of(x);
        self.compare_to_int(Order::Signed.lt(), bits, 0)
    }

    /// One test for each run of wanted classes among zero, subnormal, normal and infinite.
    fn magnitude_tests(&mut self, x: Value, wanted: [bool; 4]) -> Vec<Value> {
        let least = match self.builder.type_of(x) {
            Type::F32 => [0.0, f32::from_bits(1).into(), f32::MIN_POSITIVE.into(), f64::INFINITY],
            _ => [0.0, f64::from_bits(1), f64::MIN_POSITIVE, f64::INFINITY],
        };
        let mut tests = Vec::new();
        for start in (0..4).filter(|&start| wanted[start] && (start == 0 || !wanted[start - 1])) {
            let magnitude = self.builder.unary(UnaryOp::FAbs, x);
            let end = (start..4).find(|&end| !wanted[end]);
            let below = end.map(|end| self.compare_to_float(Order::Float.lt(), magnitude, least[end]));
            let above =
                (start > 0 || end.is_none()).then(|| self.compare_to_float(Order::Float.ge(), magnitude, least[start]));
            tests.extend(above.into_iter().chain(below).reduce(|a, b| self.builder.binary(BinaryOp::And, a, b)));
        }
        tests
    }

    fn nan_test(&mut self, x: Value, mask: u16) -> Value {
        let is_nan = self.builder.compare(UNORDERED, x, x);
        if mask == class::NAN {
            return is_nan;
        }
        let quiet_bit = if self.builder.type_of(x) == Type::F32 { 1 << 22 } else { 1 << 51 };
        let bits = self.bits_of(x);
        let quiet = self.binary_with_int(BinaryOp::And, bits, quiet_bit);
        let predicate = if mask == class::SIGNALING_NAN { Order::Unsigned.eq() } else { Order::Unsigned.ne() };
        let has_kind = self.compare_to_int(predicate, quiet, 0);
        self.builder.binary(BinaryOp::And, is_nan, has_kind)
    }
}
