//! libm, in any precision that the IR has.

use ir::{
    Address, BinaryOp, Conversion, FaultKind, MathFn, Op, Order, Parameter, Passing, Prototype, Signature, SourceType,
    SourceTypes, Type, UnaryOp, Value,
};

use super::Lowerer;
use super::checks::DOES_NOT_FIT;
use super::floats::class;
use crate::debug::intern;

const EDOM: i128 = 33;
const ERANGE: i128 = 34;

impl Lowerer<'_, '_> {
    /// Does what a function of libm does. `None` if it is no such function, or is called with other arguments.
    pub(super) fn libm(&mut self, name: &str, arguments: &[Value], result: Option<Type>) -> Option<Vec<Value>> {
        let name = name.trim_start_matches('_');
        let name = name.strip_suffix("_finite").unwrap_or(name);
        let name = if matches!(name, "lgammaf_r" | "lgammal_r") { "lgamma_r" } else { name };
        // The suffix gives the precision, which the arguments show as well.
        let names = [Some(name), name.strip_suffix(['f', 'l'])];
        names.into_iter().flatten().find_map(|name| self.math_function(name, arguments, result))
    }

    /// `libm` for the name of the `double` version. It emits nothing when it gives `None`.
    pub(super) fn math_function(
        &mut self,
        name: &str,
        arguments: &[Value],
        result: Option<Type>,
    ) -> Option<Vec<Value>> {
        let shape = self.shape(arguments);
        if let Some((op, arity)) = float_operation(name) {
            return (shape == "f".repeat(arity)).then(|| vec![self.float_operation(op, arguments)]);
        }
        let value = match (name, shape.as_str(), arguments) {
            ("ldexp" | "scalbn" | "scalbln", "fi", &[x, exponent]) => self.math_with_int(MathFn::Ldexp, x, exponent),
            ("powi", "fi", &[x, exponent]) => self.math_with_int(MathFn::Powi, x, exponent),
            ("jn", "if", &[order, x]) => self.math_with_int(MathFn::Jn, x, order),
            ("yn", "if", &[order, x]) => self.math_with_int(MathFn::Yn, x, order),
            ("ilogb", "f", &[x]) => self.builder.value(Op::Math(MathFn::Ilogb, vec![x]), Type::I32),
            ("lrint" | "llrint" | "lround" | "llround", "f", &[x]) => {
                self.round_to_integer(name.ends_with("round"), x, result.filter(|ty| ty.is_int())?)
            }
            ("frexp", "fp", &[x, exponent_at]) => {
                let [fraction, exponent] = self.frexp(x);
                self.store_int(exponent_at, exponent);
                fraction
            }
            ("modf", "fp", &[x, whole_at]) => {
                let [fraction, whole] = self.modf(x);
                self.builder.store(whole_at, whole);
                fraction
            }
            ("sincos", "fpp", &[x, sine_at, cosine_at]) => {
                for (function, address) in [(MathFn::Sin, sine_at), (MathFn::Cos, cosine_at)] {
                    let value = self.math(function, &[x]);
                    self.builder.store(address, value);
                }
                return Some(Vec::new());
            }
            ("remquo", "ffp", &[x, y, quotient_at]) => {
                let quotient = self.synthetic(|this| this.low_quotient(x, y));
                self.store_int(quotient_at, quotient);
                self.math(MathFn::Remainder, &[x, y])
            }
            ("lgamma_r", "fp", &[x, sign_at]) => {
                let sign = self.sign_of_gamma(x);
                self.store_int(sign_at, sign);
                self.math(MathFn::Lgamma, &[x])
            }
            ("nan", "p", &[payload]) if self.string(payload).is_some_and(|payload| payload.is_empty()) => {
                let ty = result.filter(|ty| ty.is_float())?;
                self.builder.int(ty, if ty == Type::F32 { 0x7fc0_0000 } else { 0x7ff8 << 48 })
            }
            (_, "f", &[x]) => self.classification(name, x)?,
            _ => return None,
        };
        Some(vec![value])
    }

    /// Reports a call of libm that has no finite result, or that underflows, if the module can tell.
    pub(super) fn set_errno(&mut self, name: &str, arguments: &[Value], results: &[Value]) {
        let is_float = |value: &Value| self.builder.type_of(*value).is_float();
        let floats: Vec<Value> = arguments.iter().copied().filter(is_float).collect();
        let (Some(&first), Some(result)) = (floats.first(), results.first().copied().filter(is_float)) else { return };
        if !["__errno_location", "__errno", "__error", "errno"]
            .iter()
            .any(|name| self.module.item_named(name).is_some())
        {
            return;
        }
        let errno = self.linker.errno();
        let errno = self.address(Address::Global(errno, 0));
        let decays = ["exp", "pow", "ldexp", "scalb", "erfc"].iter().any(|stem| name.starts_with(stem));
        self.synthetic(|this| {
            let holds = |this: &mut Self, of_result, of_arguments| {
                let start = this.is_class(result, of_result);
                floats.iter().fold(start, |all, &argument| {
                    let fits = this.is_class(argument, of_arguments);
                    this.builder.binary(BinaryOp::And, all, fits)
                })
            };
            let mut errors = vec![(holds(this, class::NAN, !class::NAN), EDOM)];
            errors.push((holds(this, class::INFINITE, class::FINITE), ERANGE));
            if decays {
                let vanishes = holds(this, class::ZERO, class::FINITE);
                let is_nonzero = this.compare_to_float(Order::Float.ne(), first, 0.0);
                errors.push((this.builder.binary(BinaryOp::And, vanishes, is_nonzero), ERANGE));
            }
            let mut number = this.builder.load(this.int_type(), errno);
            for (happens, code) in errors {
                let code = this.builder.int(this.int_type(), code);
                number = this.builder.select(happens, code, number);
            }
            this.builder.store(errno, number);
        });
    }

    pub(super) fn math(&mut self, function: MathFn, arguments: &[Value]) -> Value {
        self.builder.value(Op::Math(function, arguments.to_vec()), self.builder.type_of(arguments[0]))
    }

    pub(super) fn frexp(&mut self, x: Value) -> [Value; 2] {
        [
            self.math(MathFn::FrexpFraction, &[x]),
            self.builder.value(Op::Math(MathFn::FrexpExponent, vec![x]), Type::I32),
        ]
    }

    /// The fraction and the whole part.
    pub(super) fn modf(&mut self, x: Value) -> [Value; 2] {
        let whole = self.builder.unary(UnaryOp::Trunc, x);
        let difference = self.builder.binary(BinaryOp::FSub, x, whole);
        let fraction = self.synthetic(|this| {
            let (is_infinite, zero) =
                (this.is_class(x, class::INFINITE), this.builder.float(this.builder.type_of(x), 0.0));
            let magnitude = this.builder.select(is_infinite, zero, difference);
            this.builder.binary(BinaryOp::CopySign, magnitude, x)
        });
        [fraction, whole]
    }

    fn float_operation(&mut self, op: FloatOperation, arguments: &[Value]) -> Value {
        match op {
            FloatOperation::Unary(op) => self.builder.unary(op, arguments[0]),
            FloatOperation::CopySign => self.builder.binary(BinaryOp::CopySign, arguments[0], arguments[1]),
            FloatOperation::Math(function) => self.math(function, arguments),
        }
    }

    fn math_with_int(&mut self, function: MathFn, x: Value, mut integer: Value) -> Value {
        let ty = self.builder.type_of(integer);
        if ty.bits() > 32 {
            for (keeps, limit) in [(Order::Signed.lt(), i32::MAX), (Order::Signed.gt(), i32::MIN)] {
                let limit = self.builder.int(ty, limit.into());
                integer = self.synthetic(|this| this.choose(keeps, integer, limit));
            }
        }
        let integer = self.builder.resize(integer, Type::I32, true);
        self.math(function, &[x, integer])
    }

    /// C leaves the result unspecified where it does not fit, so that is a fault, as for a cast.
    fn round_to_integer(&mut self, ties_away: bool, x: Value, ty: Type) -> Value {
        let rounded =
            if ties_away { self.math(MathFn::Round, &[x]) } else { self.builder.unary(UnaryOp::RoundEven, x) };
        let limit = 2f64.powi(ty.bits() as i32 - 1);
        for (predicate, limit) in [(Order::Float.ge(), -limit), (Order::Float.lt(), limit)] {
            let ok = self.synthetic(|this| this.compare_to_float(predicate, rounded, limit));
            self.check(ok, FaultKind::Conversion, DOES_NOT_FIT);
        }
        self.builder.convert(Conversion::FloatToSigned, rounded, ty)
    }

    /// The low three bits of the quotient that `remainder` rounds to, with its sign.
    fn low_quotient(&mut self, x: Value, y: Value) -> Value {
        let (dividend, divisor) = (self.builder.unary(UnaryOp::FAbs, x), self.builder.unary(UnaryOp::FAbs, y));
        let eight = self.builder.float(self.builder.type_of(x), 8.0);
        let period = self.builder.binary(BinaryOp::FMul, divisor, eight);
        let reduced = self.math(MathFn::Fmod, &[dividend, period]);
        let remainder = self.math(MathFn::Remainder, &[reduced, divisor]);
        let [exact, excess] = [reduced, remainder].map(|value| self.builder.binary(BinaryOp::FDiv, value, divisor));
        let quotient = self.builder.binary(BinaryOp::FSub, exact, excess);
        let quotient = self.builder.unary(UnaryOp::RoundEven, quotient);
        let sign = self.builder.binary(BinaryOp::FDiv, x, y);
        let quotient = self.builder.binary(BinaryOp::CopySign, quotient, sign);
        self.builder.convert(Conversion::FloatToSigned, quotient, Type::I32)
    }

    /// Gamma is negative at -0, and strictly between a negative odd integer and the next.
    fn sign_of_gamma(&mut self, x: Value) -> Value {
        let two = self.builder.float(self.builder.type_of(x), 2.0);
        let phase = self.math(MathFn::Fmod, &[x, two]);
        let above = self.compare_to_float(Order::Float.gt(), phase, -1.0);
        let below = self.compare_to_float(Order::Float.lt(), phase, 0.0);
        let between = self.builder.binary(BinaryOp::And, above, below);
        let at_zero = self.is_class(x, class::NEGATIVE_ZERO);
        let is_negative = self.builder.binary(BinaryOp::Or, between, at_zero);
        self.select_ints(is_negative, Type::I32, -1, 1)
    }

    /// C's `int`, which has 16 bits where pointers do.
    fn int_type(&self) -> Type {
        if self.module.layout.target.pointer_bytes == 2 { Type::I16 } else { Type::I32 }
    }

    fn store_int(&mut self, address: Value, value: Value) {
        let value = self.builder.resize(value, self.int_type(), true);
        self.builder.store(address, value);
    }
}

#[derive(Clone, Copy)]
enum FloatOperation {
    Unary(UnaryOp),
    CopySign,
    Math(MathFn),
}

/// The functions from floats to a float, by the names of C and of LLVM's intrinsics, with their arities.
fn float_operation(name: &str) -> Option<(FloatOperation, usize)> {
    let unary = |op| Some((FloatOperation::Unary(op), 1));
    let function = match name {
        "fabs" => return unary(UnaryOp::FAbs),
        "sqrt" => return unary(UnaryOp::Sqrt),
        "floor" => return unary(UnaryOp::Floor),
        "ceil" => return unary(UnaryOp::Ceil),
        "trunc" => return unary(UnaryOp::Trunc),
        "rint" | "nearbyint" | "roundeven" => return unary(UnaryOp::RoundEven),
        "copysign" => return Some((FloatOperation::CopySign, 2)),
        "minnum" | "minimumnum" => MathFn::Fmin,
        "maxnum" | "maximumnum" => MathFn::Fmax,
        "drem" => MathFn::Remainder,
        "pow10" => MathFn::Exp10,
        _ => *MathFn::ALL.iter().find(|function| function.name() == name)?,
    };
    use MathFn::{FrexpExponent, FrexpFraction, Ilogb, Jn, Ldexp, Powi, Yn};
    let has_integers = matches!(function, Ldexp | Powi | Jn | Yn | Ilogb | FrexpExponent | FrexpFraction);
    (!has_integers).then_some((FloatOperation::Math(function), function.arity()))
}

/// The types of a function of libm from floats to a float, which a contract may call although no code does.
pub fn libm_prototype(name: &str, types: &mut SourceTypes) -> Option<(Signature, Prototype)> {
    let double = float_operation(name).map(|(_, arity)| (Type::F64, arity));
    let (float, arity) = double.or_else(|| Some((Type::F32, float_operation(name.strip_suffix('f')?)?.1)))?;
    let (ty, passing) = (intern(types, SourceType::Float(float)), Passing::Direct(vec![(0, float)]));
    let parameter =
        |name: &&str| Parameter { name: (*name).into(), ty, passing: passing.clone(), declared_extent: None };
    let parameters = ["x", "y", "z"].iter().take(arity).map(parameter).collect();
    let signature = Signature { parameters: vec![float; arity], results: vec![float] };
    Some((signature, Prototype { parameters, result: ty, result_passing: passing }))
}
