//! Rust's methods: the standard ones of numbers, slices and enums, and the program's own.

use std::f64::consts::PI;

use ir::{Choice, SourceType};

use super::call::expect_arguments;
use super::{Checked, Checker};
use crate::parse::{Expr, Form};
use crate::source::{Problem, Span};
use crate::{Binding, Kind, Operator, Relation, Term, Ty};

/// Methods of numbers that are a built-in function under another name.
const RENAMED: &[(&str, &str)] = &[
    ("ln", "log"),
    ("ln_1p", "log1p"),
    ("exp_m1", "expm1"),
    ("powf", "pow"),
    ("powi", "pow"),
    ("mul_add", "fma"),
    ("round_ties_even", "rint"),
    ("unsigned_abs", "abs"),
    ("is_sign_negative", "signbit"),
];

/// The others, for suggestions.
const METHODS: &str = "len is_empty is_some is_none is_ok is_err unwrap unwrap_err contains clamp signum fract recip \
    pow abs_diff to_radians to_degrees is_sign_positive is_positive is_negative";

const MAX_EXPONENT: i128 = 16;

impl Checker<'_> {
    /// The receiver is the first of `operands`, and `span` is that of the name.
    pub(super) fn method(&mut self, name: &str, operands: &[Expr], span: Span) -> Checked {
        if name == "contains" && matches!(operands[0].form, Form::Range | Form::InclusiveRange) {
            expect_arguments(name, 1, &operands[1..], span)?;
            let item = if operands[1].form == Form::AddressOf { &operands[1].operands[0] } else { &operands[1] };
            let upper = if operands[0].form == Form::Range { Relation::Less } else { Relation::AtMost };
            let ends = &operands[0].operands;
            return self.chain(&[Relation::AtMost, upper], &[ends[0].clone(), item.clone(), ends[1].clone()]);
        }
        let receiver = self.receiver(&operands[0])?;
        let ty = self.place_type(&receiver);
        if let Some(
            SourceType::Struct { name: owner, .. }
            | SourceType::Enum { name: owner, .. }
            | SourceType::Choice(Choice { name: owner, .. }),
        ) = &ty
            && let Some(owner) = owner.split('<').next().and_then(|path| path.rsplit("::").next())
            && let Some(Binding::Function(function)) = self.scope.lookup(&format!("{owner}::{name}"))
        {
            return self.call_function(function, name, operands, span);
        }
        let found = match (ty, self.items(&receiver, span)?, name) {
            (_, Some((_, length)), "len" | "is_empty") => {
                expect_arguments(name, 0, &operands[1..], span)?;
                Some(if name == "len" { length } else { Term::compare(Relation::Equal, length, Term::int(0)) })
            }
            (Some(SourceType::Choice(choice)), ..) if operands.len() == 1 => {
                self.choice_method(name, receiver, &choice, span)?
            }
            (Some(ty), ..) if ty.scalar().is_none() => None,
            _ => self.number_method(name, operands, span)?,
        };
        found.ok_or_else(|| {
            let known = METHODS.split_whitespace().chain(RENAMED.iter().map(|&(name, _)| name));
            let otherwise = "a contract knows the common methods of numbers, `len`, `is_empty`, `is_some`, `is_ok`, \
                `unwrap` and their kin, and the program's own";
            let problem =
                span.error(format!("the contract calls `.{name}()`, which is not a method of this value here"));
            let known = known.chain(super::builtin::function_names()).filter(|other| *other != name);
            problem.suggest(name, known, otherwise.into())
        })
    }

    fn choice_method(&mut self, name: &str, place: Term, choice: &Choice, span: Span) -> Result<Option<Term>, Problem> {
        let wanted: &[&str] = match name {
            "is_some" => &["Some"],
            "is_none" => &["None"],
            "is_ok" => &["Ok"],
            "is_err" | "unwrap_err" => &["Err"],
            "unwrap" => &["Some", "Ok"],
            _ => &[],
        };
        let Some(index) = choice.variants.iter().position(|variant| wanted.contains(&variant.name.as_str())) else {
            return Ok(None);
        };
        if name.starts_with("is_") {
            return self.holds(place, choice, index, span).map(Some);
        }
        choice.variants[index].fields.first().map(|field| self.payload(place, choice, index, field, span)).transpose()
    }

    fn number_method(&mut self, name: &str, operands: &[Expr], span: Span) -> Result<Option<Term>, Problem> {
        let x = self.number(&operands[0])?;
        let real =
            |operator, a: Term, b| Term::new(Kind::Arithmetic(operator), vec![a.converted(Ty::Real), b], Ty::Real);
        let sign = |x: &Term, relation| Term::compare(relation, x.clone().converted(Ty::Real), Term::real(0.0));
        Ok(Some(match (name, &operands[1..]) {
            ("recip", []) => real(Operator::Divide, Term::real(1.0), x.converted(Ty::Real)),
            ("to_radians", []) => real(Operator::Multiply, x, Term::real(PI / 180.0)),
            ("to_degrees", []) => real(Operator::Multiply, x, Term::real(180.0 / PI)),
            ("is_positive", []) => sign(&x, Relation::Greater),
            ("is_negative", []) => sign(&x, Relation::Less),
            ("is_sign_positive", []) => return Ok(self.builtin_call("signbit", operands, span)?.map(Term::negated)),
            ("fract", []) => {
                let whole = self.builtin_call("trunc", operands, span)?;
                return Ok(whole.map(|whole| real(Operator::Subtract, x, whole)));
            }
            ("signum", []) if x.ty == Ty::Real => Term::math(crate::RealFn::CopySign, vec![Term::real(1.0), x]),
            ("signum", []) => {
                Term::integer(Operator::Min, Term::integer(Operator::Max, x, Term::int(-1)), Term::int(1))
            }
            ("abs_diff", [other]) => {
                let (x, other) = (super::integer(x, span)?, self.integer(other)?);
                let [larger, smaller] =
                    [Operator::Max, Operator::Min].map(|end| Term::integer(end, x.clone(), other.clone()));
                Term::integer(Operator::Subtract, larger, smaller)
            }
            ("clamp", [low, high]) => {
                let (low, high) = (self.number(low)?, self.number(high)?);
                let raised = self.extreme_of(Operator::Max, x, low, span)?;
                self.extreme_of(Operator::Min, raised, high, span)?
            }
            ("pow", [exponent]) if x.ty != Ty::Real => match self.integer(exponent)?.constant() {
                Some(count @ 0..=MAX_EXPONENT) => {
                    (0..count).fold(Term::int(1), |power, _| Term::integer(Operator::Multiply, power, x.clone()))
                }
                _ => return Err(span.undecided("raises an integer to a power that is no small constant")),
            },
            ("log", [base]) => {
                let [x, base] = [
                    self.builtin_call("log", &operands[..1], span)?,
                    self.builtin_call("log", std::slice::from_ref(base), span)?,
                ];
                return Ok(x.zip(base).map(|(x, base)| real(Operator::Divide, x, base)));
            }
            _ => {
                let builtin = RENAMED.iter().find(|(method, _)| *method == name).map_or(name, |&(_, builtin)| builtin);
                return self.builtin_call(builtin, operands, span);
            }
        }))
    }
}
