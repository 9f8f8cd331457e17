//! A wrapper that tests a certified function as it runs: its results at nearby inputs must agree within the certified
//! slope (Hamlet, "Continuity in Software Systems", 2002, section 3.2).

mod c;
mod rust;

use std::collections::BTreeSet;

use subject::{Scalar, Shape, Subject};

use crate::text::{comment, fresh_identifier};
use crate::{Written, is_rust};

/// What is certified: for any inputs `a` and `b` in the ranges, as the machine computes them,
/// `|f(a) - f(b)| <= sum(slope * |a - b|) + 2 * rounding + steps`.
#[derive(Clone, Debug)]
pub struct GuardBounds {
    /// One for each of the subject's cells. `requires` must admit every input in these ranges, since the guard runs some.
    pub inputs: Vec<InputBounds>,
    pub rounding: f64,
    /// What the boundaries between two inputs can add up to.
    pub steps: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct InputBounds {
    /// The bits of the least value, as in a cell.
    pub low: u64,
    pub high: u64,
    /// Infinite if none is known: the guard then leaves this input as it is.
    pub slope: f64,
}

/// The guard's source, in the subject's language. Fails with the reason why there is none, which reads on from "it".
pub fn guard(subject: &Subject, bounds: &GuardBounds) -> Result<String, String> {
    let guard = Guard::new(subject, bounds)?;
    if is_rust(subject) { Ok(rust::write(&guard)) } else { c::write(&guard) }
}

struct Guard<'a> {
    name: &'a str,
    parameters: Vec<Parameter<'a>>,
    result: Scalar,
    /// The difference that is allowed at no distance.
    noise: f64,
}

struct Parameter<'a> {
    /// Made of the user's name, and unlike any other in the guard.
    name: String,
    scalar: Scalar,
    choices: &'a [u64],
    bounds: InputBounds,
}

/// The allowed difference is widened by this factor, for the rounding of the guard's own arithmetic.
const MARGIN: f64 = 1.0 + 1.0 / 65536.0;

impl<'a> Guard<'a> {
    fn new(subject: &'a Subject, bounds: &GuardBounds) -> Written<Guard<'a>> {
        let result = match subject.result {
            Some(Shape::Leaf(_, scalar)) if fits_double(scalar) => scalar,
            _ => return Err("does not return one number that a double holds".into()),
        };
        let declared = subject.program.functions[subject.function].prototype.as_ref().map(|it| it.parameters.len());
        let has_state = !subject.effects.is_empty() || !subject.outside.is_empty() || subject.calls.is_some();
        if has_state || declared.is_some_and(|count| count != subject.inputs.len()) {
            return Err("uses more than its parameters, so further calls could change what it does".into());
        }
        let mut taken = BTreeSet::new();
        let parameter = |(name, shape): &(String, Shape)| match *shape {
            Shape::Leaf(cell, scalar) => Ok(Parameter {
                name: fresh_identifier(&format!("in_{}", name.to_lowercase()), &mut taken),
                scalar,
                choices: &subject.cells[cell].choices,
                bounds: *bounds.inputs.get(cell).ok_or_else(|| format!("has no certified range for `{name}`"))?,
            }),
            _ => Err(format!("takes `{name}`, which is not a plain number")),
        };
        let parameters = subject.inputs.iter().map(parameter).collect::<Written<Vec<_>>>()?;
        let noise = (2.0 * bounds.rounding + bounds.steps + f64::MIN_POSITIVE).next_up();
        if !noise.is_finite() || !parameters.iter().any(Parameter::is_varied) {
            return Err("has no certified slope to compare its results by".into());
        }
        if parameters.iter().any(|parameter| parameter.ends().iter().any(|end| !end.is_finite())) {
            return Err("has a range with no end".into());
        }
        Ok(Guard { name: &subject.name, parameters, result, noise })
    }

    /// How far each nearby input may be, as a share of the input. The nearest shows a small fault that passes, and the
    /// farthest one that holds for a stretch of inputs.
    fn reaches(&self) -> [f64; 3] {
        let is_coarse = self.parameters.iter().any(|it| it.is_varied() && it.scalar != Scalar::F64);
        (if is_coarse { [-7, -13, -19] } else { [-7, -20, -44] }).map(|exponent| 2f64.powi(exponent))
    }

    /// Fills a template's `@KEY@`s in one pass, so that no value is read as a key.
    fn fill(&self, template: &str, values: &[(&str, String)]) -> String {
        let shared = [("TITLE", comment(self.name)), ("COUNT", self.parameters.len().to_string())];
        let value = |key: &str| values.iter().chain(&shared).find(|(name, _)| *name == key).map(|(_, it)| it.clone());
        let pieces = template.split('@').enumerate();
        pieces.map(|(k, piece)| if k % 2 == 0 { piece.into() } else { value(piece).unwrap_or_default() }).collect()
    }

    fn each(&self, separator: &str, write: impl Fn(&Parameter) -> String) -> String {
        self.parameters.iter().map(write).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(separator)
    }

    /// The condition that every input is in range. `literal` spells a value.
    fn is_inside(&self, literal: impl Fn(Scalar, u64) -> String) -> String {
        self.each(" && ", |Parameter { name, scalar, choices, bounds }| {
            let compared = |operator: &str, bits: u64| format!("{name} {operator} {}", literal(*scalar, bits));
            // Compilers warn of a comparison with the end of a type.
            let is_last = |bits: u64, step: i128| {
                let next = scalar.integer(bits) + step;
                !scalar.is_float() && scalar.integer(next as u64 & scalar.ty().mask() as u64) != next
            };
            let mut parts = Vec::new();
            parts.extend((!is_last(bounds.low, -1)).then(|| compared(">=", bounds.low)));
            parts.extend((!is_last(bounds.high, 1)).then(|| compared("<=", bounds.high)));
            let choices: Vec<_> = choices.iter().map(|&bits| compared("==", bits)).collect();
            parts.extend((!choices.is_empty()).then(|| format!("({})", choices.join(" || "))));
            parts.join(" && ")
        })
    }
}

impl Parameter<'_> {
    fn is_varied(&self) -> bool {
        let is_numeric = self.choices.is_empty() && self.scalar != Scalar::Bool && fits_double(self.scalar);
        is_numeric && self.bounds.slope.is_finite() && self.bounds.low != self.bounds.high
    }

    fn ends(&self) -> [f64; 2] {
        [self.bounds.low, self.bounds.high].map(|bits| self.scalar.number(bits))
    }

    /// The arguments of the guard's `nearby` after the share: what counts as the size of zero, and the ends.
    fn surroundings(&self) -> [f64; 3] {
        let [low, high] = self.ends();
        [if self.scalar.is_float() { (high - low).min(1.0) } else { 256.0 }, low, high]
    }
}

fn fits_double(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::Int { bits: 54.., .. })
}
