//! Terms as formulas over the reals.

use formula::{Expr, Formula, Operation, Specification};
use ir::{Order, UnaryOp};

use crate::{CheckedContract, Claim, Kind, Operator, RealFn, Term, Ty};

/// Offers `leaf` each term before its parts. A condition that it takes holds where its number is positive.
pub(crate) struct Translation<'a> {
    pub leaf: &'a mut dyn FnMut(&Term) -> Option<Expr>,
}

impl CheckedContract {
    /// The whole contract, if it is a formula of the numbers that `leaf` knows.
    pub fn specification(&self, leaf: &mut dyn FnMut(&Term) -> Option<Expr>) -> Option<Specification> {
        let mut translation = Translation { leaf };
        let mut each = |claims: &[Claim]| -> Option<Vec<Formula>> {
            claims.iter().map(|claim| translation.formula(&claim.term)).collect()
        };
        let (requires, mut ensures) = (each(&self.requires)?, each(&self.ensures)?);
        for approximation in &self.approximations {
            let size = |expr: Expr| Expr::Apply(Operation::Abs, vec![expr]);
            let mut part =
                |term: &Option<Term>| term.as_ref().map_or(Some(Expr::Constant(0.0)), |term| translation.expr(term));
            let absolute = part(&approximation.tolerance.absolute)?;
            let relative = part(&approximation.tolerance.relative)?;
            let reference = translation.expr(&approximation.reference.term)?;
            let error = size(translation.expr(&approximation.result)? - reference.clone());
            let is_near = Formula::Compare(Order::Float.le(), error, absolute + relative * size(reference));
            ensures.push(Formula::Any(vec![translation.formula(&approximation.guard)?.negated(), is_near]));
        }
        Some(Specification { requires: Formula::All(requires), ensures: Formula::All(ensures) })
    }
}

impl Translation<'_> {
    pub fn formula(&mut self, term: &Term) -> Option<Formula> {
        if let Some(number) = (self.leaf)(term) {
            return Some(Formula::Compare(Order::Float.gt(), number, Expr::Constant(0.0)));
        }
        Some(match (&term.kind, &term.operands[..]) {
            (Kind::Truth(true), _) => Formula::All(Vec::new()),
            (Kind::Truth(false), _) => Formula::Any(Vec::new()),
            (Kind::Not, [inner]) => self.formula(inner)?.negated(),
            (Kind::All | Kind::Any, parts) => {
                let parts: Vec<Formula> = parts.iter().map(|part| self.formula(part)).collect::<Option<_>>()?;
                if term.kind == Kind::All { Formula::All(parts) } else { Formula::Any(parts) }
            }
            (Kind::Compare(relation), [a, b]) => {
                Formula::Compare(relation.predicate(Order::Float), self.expr(a)?, self.expr(b)?)
            }
            (Kind::Conditional, [condition, a, b]) => {
                let condition = self.formula(condition)?;
                let first = Formula::All(vec![condition.clone(), self.formula(a)?]);
                Formula::Any(vec![first, Formula::All(vec![condition.negated(), self.formula(b)?])])
            }
            (Kind::OverReals(formula), captured) => {
                let values = self.exprs(captured)?;
                formula.substitute(&|k| values[k].clone())
            }
            _ => return None,
        })
    }

    fn exprs(&mut self, terms: &[Term]) -> Option<Vec<Expr>> {
        terms.iter().map(|term| self.expr(term)).collect()
    }

    fn choice(&mut self, condition: &Term, sides: [Expr; 2]) -> Option<Expr> {
        Some(Expr::Choice(Box::new(self.formula(condition)?), Box::new(sides)))
    }

    fn expr(&mut self, term: &Term) -> Option<Expr> {
        match (&term.kind, term.ty) {
            (Kind::Real(value), _) => return Some(Expr::Constant(*value)),
            (Kind::Int(value), _) => return Some(Expr::Constant(*value as f64)),
            (_, Ty::Bool) => return self.choice(term, [1.0, 0.0].map(Expr::Constant)),
            (_, Ty::Pointer(_) | Ty::Place(_)) => return None,
            _ => {}
        }
        if let Some(number) = (self.leaf)(term) {
            return Some(number);
        }
        let is_real = term.ty == Ty::Real;
        let operation = match (&term.kind, &term.operands[..]) {
            (Kind::Bound(id), _) if is_real => return Some(Expr::Bound(*id)),
            (Kind::Convert, [inner]) if is_real || inner.ty == Ty::Bool => return self.expr(inner),
            (Kind::OnEntry, [inner]) => return self.expr(inner),
            (Kind::Conditional, [condition, a, b]) => {
                let sides = [self.expr(a)?, self.expr(b)?];
                return self.choice(condition, sides);
            }
            (Kind::Arithmetic(Operator::Add), _) => Operation::Add,
            (Kind::Arithmetic(Operator::Subtract), _) => Operation::Subtract,
            (Kind::Arithmetic(Operator::Multiply), _) => Operation::Multiply,
            (Kind::Arithmetic(Operator::Divide), _) if is_real => Operation::Divide,
            (Kind::Abs, _) => Operation::Abs,
            (Kind::Math { function, single: false }, _) => match function {
                RealFn::Unary(UnaryOp::FNeg) => Operation::Negate,
                RealFn::Unary(UnaryOp::FAbs) => Operation::Abs,
                RealFn::Unary(UnaryOp::Sqrt) => Operation::Sqrt,
                RealFn::Unary(UnaryOp::Floor) => Operation::Floor,
                RealFn::Library(function) => Operation::Library(*function),
                _ => return None,
            },
            _ => return None,
        };
        Some(Expr::Apply(operation, self.exprs(&term.operands)?)).filter(|_| operation.is_supported())
    }
}
