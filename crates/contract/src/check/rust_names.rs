//! Rust's primitive types, their constants, and casts between them.

use ir::{SourceType, Type};

use super::types::integer_range;
use super::{Checked, Checker};
use crate::parse::{Expr, TypeName};
use crate::source::{Problem, Span};
use crate::{Kind, Relation, Term, Ty};

pub fn rust_type(name: &str, pointer_bits: u8) -> Option<SourceType> {
    let bits = match (name, name.strip_prefix(['i', 'u'])) {
        ("f32", _) => return Some(SourceType::Float(Type::F32)),
        ("f64", _) => return Some(SourceType::Float(Type::F64)),
        (_, Some("size")) => pointer_bits,
        (_, Some(bits @ ("8" | "16" | "32" | "64" | "128"))) => bits.parse().ok()?,
        _ => return None,
    };
    Some(SourceType::Int { bits, signed: name.starts_with('i'), is_char: false })
}

/// Looks a name up among the constants of `f32` or `f64`.
macro_rules! float_constant {
    ($ty:ident, $name:expr) => {
        float_constant!($ty, $name, [MAX MIN MIN_POSITIVE EPSILON INFINITY NEG_INFINITY NAN], [
            PI TAU E SQRT_2 LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8
            FRAC_1_PI FRAC_2_PI FRAC_2_SQRT_PI FRAC_1_SQRT_2
        ])
    };
    ($ty:ident, $name:expr, [$($own:ident)*], [$($mathematical:ident)*]) => {
        match $name {
            $(stringify!($own) => Some(f64::from($ty::$own)),)*
            $(stringify!($mathematical) => Some(f64::from(std::$ty::consts::$mathematical)),)*
            _ => None,
        }
    };
}

impl Checker<'_> {
    pub(super) fn primitive(&mut self, name: &str) -> Option<SourceType> {
        rust_type(name, 8 * self.scope.program().target.pointer_bytes)
    }

    /// `i32::MAX`, `f32::EPSILON`, `core::f64::consts::PI`, or a bare `PI`.
    pub(super) fn rust_constant(&mut self, path: &str) -> Option<Term> {
        let segments: Vec<&str> = path.split("::").filter(|segment| !matches!(*segment, "core" | "std")).collect();
        let (ty, name) = match segments[..] {
            [name @ ("PI" | "TAU")] | ["consts", name] => ("f64", name),
            [ty, name] | [ty, "consts", name] => (ty, name),
            _ => return None,
        };
        match (self.primitive(ty)?, name) {
            (SourceType::Float(Type::F32), _) => float_constant!(f32, name).map(Term::real),
            (SourceType::Float(_), _) => float_constant!(f64, name).map(Term::real),
            (SourceType::Int { bits, .. }, "BITS") => Some(Term::int(bits.into())),
            (SourceType::Int { bits: 128, signed: false, .. }, "MAX") => None,
            (ty, "MIN") => Some(Term::int(integer_range(&ty)?.low)),
            (ty, "MAX") => Some(Term::int(integer_range(&ty)?.high)),
            _ => None,
        }
    }

    /// `f64::from(n)`, or a method called through its type: `f64::sqrt(x)`.
    pub(super) fn associated_call(
        &mut self,
        path: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Result<Option<Term>, Problem> {
        let Some((ty, name)) = path.rsplit_once("::").filter(|(ty, _)| self.primitive(ty).is_some()) else {
            return Ok(None);
        };
        match (name, arguments) {
            (_, []) => Ok(None),
            ("from", [operand]) => self.rust_cast(&TypeName { base: ty.into(), pointers: 0, span }, operand).map(Some),
            _ => self.method(name, arguments, span).map(Some),
        }
    }

    /// A float saturates on its way to an integer, and a NaN becomes 0.
    pub(super) fn rust_cast(&mut self, name: &TypeName, operand: &Expr) -> Checked {
        let ty = if name.base == "char" { self.intern(SourceType::Char) } else { self.resolve_type(name)? };
        let value = self.value(operand)?;
        let cast = self.cast_to(ty, value.clone(), operand.span)?;
        let (Ty::Real, Some(range)) = (value.ty, integer_range(&self.source_type(ty))) else { return Ok(cast) };
        let cases = [
            (Term::compare(Relation::AtLeast, value.clone(), Term::real(range.high as f64)), range.high),
            (Term::compare(Relation::AtMost, value.clone(), Term::real(range.low as f64)), range.low),
            (Term::compare(Relation::Unequal, value.clone(), value), 0),
        ];
        Ok(cases.into_iter().fold(cast, |otherwise, (condition, end)| {
            Term::new(Kind::Conditional, vec![condition, Term::int(end), otherwise], Ty::Int(range))
        }))
    }
}
