//! The constants and functions that every contract knows.

use std::f64::consts;

use ir::{MathFn, SourceType, UnaryOp};

use super::call::expect_arguments;
use super::types::{integer_range, round_to_float};
use super::{Checked, Checker, Moment};
use crate::parse::Expr;
use crate::source::{Problem, Span};
use crate::{IntRange, Kind, Operator, RealFn, Relation, Term, Ty};

/// For suggestions.
pub const CONSTANTS: &[&str] = &["\\result", "\\true", "\\false", "\\null", "\\pi"];

const CLASSIFIERS: &[&str] = &[
    "is_finite",
    "isfinite",
    "is_NaN",
    "is_nan",
    "isnan",
    "is_infinite",
    "isinf",
    "isinf_sign",
    "is_plus_infinity",
    "is_minus_infinity",
    "signbit",
];

const UNARY: &[(&str, UnaryOp)] = &[
    ("fabs", UnaryOp::FAbs),
    ("sqrt", UnaryOp::Sqrt),
    ("floor", UnaryOp::Floor),
    ("ceil", UnaryOp::Ceil),
    ("trunc", UnaryOp::Trunc),
    ("rint", UnaryOp::RoundEven),
    ("nearbyint", UnaryOp::RoundEven),
];

pub fn function_names() -> impl Iterator<Item = &'static str> {
    let special = ["old", "at", "valid", "valid_read", "separated", "abs", "min", "max", "copysign", "strlen"];
    let library = MathFn::ALL.iter().map(|function| function.name()).filter(|name| real_function(name).is_some());
    special.into_iter().chain(CLASSIFIERS.iter().copied()).chain(UNARY.iter().map(|&(name, _)| name)).chain(library)
}

/// The C library's macros for these expand to a compiler's own extensions.
pub fn is_never_macro(name: &str) -> bool {
    CLASSIFIERS.contains(&name) || matches!(name, "INFINITY" | "NAN" | "HUGE_VAL" | "HUGE_VALF")
}

fn real_function(name: &str) -> Option<RealFn> {
    use MathFn::*;
    let unary = UNARY.iter().find(|(other, _)| *other == name).map(|&(_, op)| RealFn::Unary(op));
    let is_real = |function: &&MathFn| !matches!(function, Powi | Jn | Yn | Ilogb | FrexpFraction | FrexpExponent);
    let library = MathFn::ALL.iter().filter(is_real).find(|function| function.name() == name);
    unary.or(library.copied().map(RealFn::Library)).or((name == "copysign").then_some(RealFn::CopySign))
}

impl Checker<'_> {
    /// ACSL's constants, and the standard headers' for a file that does not include them.
    pub(super) fn builtin_constant(&mut self, name: &str) -> Option<Term> {
        Some(Term::real(match name {
            "\\true" | "true" | "\\false" | "false" => {
                return Some(Term::condition(Kind::Truth(name.ends_with("true")), Vec::new()));
            }
            "\\null" | "NULL" | "nullptr" => {
                return Some(Term::new(Kind::Null, Vec::new(), Ty::Pointer(self.intern(SourceType::Void))));
            }
            "\\pi" | "M_PI" => consts::PI,
            "\\e" | "M_E" => consts::E,
            "M_PI_2" => consts::FRAC_PI_2,
            "M_PI_4" => consts::FRAC_PI_4,
            "M_SQRT2" => consts::SQRT_2,
            "M_LN2" => consts::LN_2,
            "\\plus_infinity" | "INFINITY" | "HUGE_VAL" | "HUGE_VALF" | "inf" => f64::INFINITY,
            "\\minus_infinity" => f64::NEG_INFINITY,
            "\\NaN" | "NAN" => f64::NAN,
            "DBL_MAX" => f64::MAX,
            "DBL_MIN" => f64::MIN_POSITIVE,
            "DBL_EPSILON" => f64::EPSILON,
            "FLT_MAX" => f32::MAX.into(),
            "FLT_MIN" => f32::MIN_POSITIVE.into(),
            "FLT_EPSILON" => f32::EPSILON.into(),
            _ => return self.integer_limit(name),
        }))
    }

    fn integer_limit(&mut self, name: &str) -> Option<Term> {
        let (prefix, end) = name.rsplit_once('_').filter(|(_, end)| matches!(*end, "MIN" | "MAX"))?;
        let ty = match prefix.strip_prefix('U').unwrap_or(prefix) {
            "CHAR" | "SCHAR" => "char",
            "SHRT" => "short",
            "INT" => "int",
            "LONG" => "long",
            "LLONG" => "long long",
            "SIZE" | "INT8" | "INT16" | "INT32" | "INT64" => "",
            _ => return None,
        };
        let ty = match ty {
            "" => format!("{}_t", prefix.to_lowercase()),
            _ if prefix.starts_with('U') => format!("unsigned {ty}"),
            _ => ty.into(),
        };
        let range = integer_range(&self.language_type(&ty)?)?;
        Some(Term::int(if end == "MIN" { range.low } else { range.high }))
    }

    /// `None` if no built-in has this name, with or without its backslash.
    pub(super) fn builtin_call(&mut self, name: &str, arguments: &[Expr], span: Span) -> Result<Option<Term>, Problem> {
        let bare = name.strip_prefix('\\').or(name.strip_prefix("__builtin_")).unwrap_or(name);
        let only = || expect_arguments(name, 1, arguments, span).map(|()| &arguments[0]);
        let term = match bare {
            "old" if self.moment == Moment::Entry => {
                return Err(span.error("`\\old` has no meaning on entry").help("it belongs in `ensures`"));
            }
            "old" => self.at_label("Pre", only()?, span)?,
            "valid" | "valid_read" | "separated" | "initialized" => self.regions(name, bare, arguments, span)?,
            "valid_string" | "valid_read_string" => Term::condition(Kind::IsString, vec![self.string(only()?)?]),
            "strlen" => {
                let string = self.string(only()?)?;
                Term::new(
                    Kind::StringLength,
                    vec![self.as_of_now(string, span)?],
                    Ty::Int(IntRange::of_type(48, false)),
                )
            }
            "abs" | "labs" | "llabs" => {
                let operand = self.number(only()?)?;
                match operand.ty {
                    Ty::Int(range) => {
                        Term::new(Kind::Abs, vec![operand], Ty::Int(range.abs().unwrap_or(IntRange::ALL)))
                    }
                    _ => Term::math(RealFn::Unary(UnaryOp::FAbs), vec![operand]),
                }
            }
            "min" | "max" => self.extreme(name, arguments, span)?,
            "inf" | "inff" | "huge_val" | "huge_valf" if arguments.is_empty() => Term::real(f64::INFINITY),
            _ if CLASSIFIERS.contains(&bare) => classify(bare, self.real(only()?)?),
            _ => {
                let suffixed = |suffix| bare.strip_suffix(suffix).and_then(real_function);
                match (real_function(bare).or(suffixed('l')), suffixed('f')) {
                    (Some(function), _) => self.real_call(name, function, false, arguments, span)?,
                    (None, Some(function)) => self.real_call(name, function, true, arguments, span)?,
                    (None, None) => return Ok(None),
                }
            }
        };
        Ok(Some(term))
    }

    fn real_call(&mut self, name: &str, function: RealFn, single: bool, arguments: &[Expr], span: Span) -> Checked {
        expect_arguments(name, function.arity(), arguments, span)?;
        let mut operands = Vec::new();
        for (k, argument) in arguments.iter().enumerate() {
            operands.push(match (function, k) {
                (RealFn::Library(MathFn::Ldexp), 1) => {
                    self.integer(argument)?.converted(Ty::Int(IntRange::of_type(32, true)))
                }
                _ if single => round_to_float(self.real(argument)?),
                _ => self.real(argument)?,
            });
        }
        Ok(Term::new(Kind::Math { function, single }, operands, Ty::Real))
    }

    fn extreme(&mut self, name: &str, arguments: &[Expr], span: Span) -> Checked {
        if !(2..=16).contains(&arguments.len()) {
            expect_arguments(name, 2, arguments, span)?;
        }
        let operator = if name.ends_with("min") { Operator::Min } else { Operator::Max };
        let mut best = self.number(&arguments[0])?;
        for argument in &arguments[1..] {
            let next = self.number(argument)?;
            best = self.extreme_of(operator, best, next, span)?;
        }
        Ok(best)
    }

    /// The operator is `Min` or `Max`.
    pub(super) fn extreme_of(&mut self, operator: Operator, a: Term, b: Term, span: Span) -> Checked {
        let function = if operator == Operator::Min { MathFn::Fmin } else { MathFn::Fmax };
        Ok(match self.unify(a, b, span)? {
            (a, b) if a.ty == Ty::Real => Term::math(RealFn::Library(function), vec![a, b]),
            (a, b) => Term::integer(operator, a, b),
        })
    }

    fn string(&mut self, expr: &Expr) -> Checked {
        let pointer = self.value(expr)?;
        match pointer.ty {
            Ty::Pointer(ty) if matches!(self.source_type(ty), SourceType::Int { bits: 8, .. }) => Ok(pointer),
            _ => Err(expr.span.error("a pointer to characters is needed here")),
        }
    }

    fn regions(&mut self, name: &str, bare: &str, arguments: &[Expr], span: Span) -> Checked {
        if !(1..=32).contains(&arguments.len()) {
            expect_arguments(name, 1, arguments, span)?;
        }
        let regions = arguments.iter().map(|argument| self.region(argument)).collect::<Result<Vec<_>, _>>()?;
        let mut parts = Vec::new();
        for (k, region) in regions.iter().enumerate() {
            if bare == "separated" {
                let pairs = regions[..k].iter().map(|other| [&other[..], region].concat());
                parts.extend(pairs.map(|pair| Term::condition(Kind::Separated, pair).at(span)));
            } else {
                // Memory starts out zeroed here, so what is valid is initialized.
                parts.push(Term::condition(Kind::Valid, region.clone()).at(span));
            }
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Term::condition(Kind::All, parts) })
    }
}

fn classify(name: &str, x: Term) -> Term {
    let magnitude = |x| Term::math(RealFn::Unary(UnaryOp::FAbs), vec![x]);
    match name {
        "is_finite" | "isfinite" => Term::compare(Relation::AtMost, magnitude(x), Term::real(f64::MAX)),
        "is_NaN" | "is_nan" | "isnan" => Term::compare(Relation::Unequal, x.clone(), x),
        "is_plus_infinity" => Term::compare(Relation::Equal, x, Term::real(f64::INFINITY)),
        "is_minus_infinity" => Term::compare(Relation::Equal, x, Term::real(f64::NEG_INFINITY)),
        "signbit" => {
            Term::compare(Relation::Less, Term::math(RealFn::CopySign, vec![Term::real(1.0), x]), Term::real(0.0))
        }
        _ => Term::compare(Relation::Equal, magnitude(x), Term::real(f64::INFINITY)),
    }
}
