//! Linear forms with interval coefficients (Miné, Relational abstract domains for the detection of floating-point
//! run-time errors, 2004).

use std::collections::BTreeMap;

use domains::Interval;
use ir::{Type, Value};
use rustc_hash::FxHashMap;

/// Stands for a real that some choice of its coefficients gives. For an integer, the real has the same low bits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Form {
    pub terms: BTreeMap<Symbol, Interval>,
    pub constant: Interval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Symbol {
    /// At the head, by its position among the states in question.
    State(usize),
    /// A value of which only the range is known, and whether it is read as unsigned.
    Input(Value, bool),
    /// What was dropped to make this result an integer.
    Fraction(Value),
}

/// The range of each symbol that is no state.
pub(crate) type Inputs = FxHashMap<Symbol, Interval>;

impl Form {
    pub fn constant(constant: Interval) -> Form {
        Form { terms: BTreeMap::new(), constant }
    }

    pub fn symbol(symbol: Symbol) -> Form {
        Form { terms: BTreeMap::from([(symbol, Interval::ONE)]), constant: Interval::ZERO }
    }

    pub fn coefficient(&self, symbol: Symbol) -> Interval {
        self.terms.get(&symbol).copied().unwrap_or(Interval::ZERO)
    }

    pub fn has_state(&self) -> bool {
        matches!(self.terms.keys().next(), Some(Symbol::State(_)))
    }

    pub fn plus(mut self, other: &Form) -> Form {
        for (&symbol, &coefficient) in &other.terms {
            self.terms.entry(symbol).and_modify(|sum| *sum = *sum + coefficient).or_insert(coefficient);
        }
        self.constant = self.constant + other.constant;
        self
    }

    pub fn times(mut self, factor: Interval) -> Form {
        self.terms.values_mut().chain([&mut self.constant]).for_each(|part| *part = *part * factor);
        self
    }

    pub fn negated(self) -> Form {
        self.times(-Interval::ONE)
    }

    /// After rounding to the nearest float, provided that this does not overflow.
    pub fn rounded(self, ty: Type) -> Form {
        let (relative, least) = match ty {
            Type::F32 => (f64::from(f32::EPSILON) / 2.0, f32::from_bits(1).into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        };
        self.times(Interval::new(1.0 - relative, 1.0 + relative)).plus(&Form::constant(Interval::symmetric(least)))
    }

    /// Stands for whatever either does.
    pub fn hull(&self, other: &Form) -> Form {
        let symbols = self.terms.keys().chain(other.terms.keys());
        let terms = symbols.map(|&symbol| (symbol, self.coefficient(symbol).hull(other.coefficient(symbol))));
        Form { terms: terms.collect(), constant: self.constant.hull(other.constant) }
    }

    pub fn range(&self, states: &[Interval], inputs: &Inputs) -> Interval {
        self.terms.iter().fold(self.constant, |sum, (symbol, &coefficient)| {
            sum + coefficient * if let Symbol::State(index) = *symbol { states[index] } else { inputs[symbol] }
        })
    }

    /// The range of all but the terms in states.
    pub fn drive(&self, inputs: &Inputs) -> Interval {
        self.input_terms().fold(self.constant, |sum, (symbol, coefficient)| sum + coefficient * inputs[&symbol])
    }

    pub fn input_terms(&self) -> impl Iterator<Item = (Symbol, Interval)> {
        self.terms.iter().filter(|(symbol, _)| !matches!(symbol, Symbol::State(_))).map(|(&symbol, &by)| (symbol, by))
    }
}
