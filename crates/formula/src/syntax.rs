//! Formulas as trees.

use ir::{MathFn, Predicate};

/// A statement about real numbers. Where a number in it has no value, as after a division by zero, a comparison is
/// neither true nor false.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// Only `less`, `equal` and `greater` of the predicate count.
    Compare(Predicate, Expr, Expr),
    Not(Box<Formula>),
    /// True if empty.
    All(Vec<Formula>),
    /// False if empty.
    Any(Vec<Formula>),
    /// Binds [`Expr::Bound`] of this number, over all reals. Its range is read from the comparisons in the body.
    Quantified {
        universal: bool,
        variable: usize,
        body: Box<Formula>,
    },
}

/// A real number. Build one with `+`, `-`, `*` and `/`.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Constant(f64),
    /// The value at this index of a point.
    Free(usize),
    Bound(usize),
    Apply(Operation, Vec<Expr>),
    /// The first if the condition, which has no quantifier, holds; or else the second.
    Choice(Box<Formula>, Box<[Expr; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Negate,
    Abs,
    Sqrt,
    Floor,
    Library(MathFn),
}

/// A contract. Free variables are the inputs, then the outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Specification {
    pub requires: Formula,
    pub ensures: Formula,
}

impl Formula {
    pub fn quantified(universal: bool, variable: usize, body: Formula) -> Formula {
        Formula::Quantified { universal, variable, body: Box::new(body) }
    }

    pub fn negated(self) -> Formula {
        Formula::Not(Box::new(self))
    }

    /// With `value(k)` in place of each `Free(k)`.
    pub fn substitute(&self, value: &dyn Fn(usize) -> Expr) -> Formula {
        self.replace(&|leaf| if let Expr::Free(index) = *leaf { value(index) } else { leaf.clone() })
    }

    /// With `new(leaf)` in place of each constant and variable.
    pub(crate) fn replace(&self, new: &dyn Fn(&Expr) -> Expr) -> Formula {
        let each = |parts: &[Formula]| parts.iter().map(|part| part.replace(new)).collect();
        match self {
            Formula::Compare(predicate, a, b) => Formula::Compare(*predicate, a.replace(new), b.replace(new)),
            Formula::Not(inner) => inner.replace(new).negated(),
            Formula::All(parts) => Formula::All(each(parts)),
            Formula::Any(parts) => Formula::Any(each(parts)),
            Formula::Quantified { universal, variable, body } => {
                Formula::quantified(*universal, *variable, body.replace(new))
            }
        }
    }

    fn mentions(&self, bound: usize) -> bool {
        match self {
            Formula::Compare(_, a, b) => a.mentions(bound) || b.mentions(bound),
            Formula::Not(inner) | Formula::Quantified { body: inner, .. } => inner.mentions(bound),
            Formula::All(parts) | Formula::Any(parts) => parts.iter().any(|part| part.mentions(bound)),
        }
    }
}

impl Expr {
    pub(crate) fn mentions(&self, bound: usize) -> bool {
        match self {
            Expr::Bound(id) => *id == bound,
            Expr::Constant(_) | Expr::Free(_) => false,
            Expr::Apply(_, operands) => operands.iter().any(|operand| operand.mentions(bound)),
            Expr::Choice(condition, sides) => condition.mentions(bound) || sides.iter().any(|it| it.mentions(bound)),
        }
    }

    fn replace(&self, new: &dyn Fn(&Expr) -> Expr) -> Expr {
        match self {
            Expr::Constant(_) | Expr::Free(_) | Expr::Bound(_) => new(self),
            Expr::Apply(operation, operands) => {
                Expr::Apply(*operation, operands.iter().map(|operand| operand.replace(new)).collect())
            }
            Expr::Choice(condition, sides) => {
                Expr::Choice(Box::new(condition.replace(new)), Box::new(sides.each_ref().map(|side| side.replace(new))))
            }
        }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident,)*) => {$(
        impl std::ops::$name for Expr {
            type Output = Expr;

            fn $method(self, other: Expr) -> Expr {
                Expr::Apply(Operation::$operation, vec![self, other])
            }
        }
    )*};
}

operators! { Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, }
