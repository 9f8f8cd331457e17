//! Polynomial formulas in SMT-LIB, for a procedure for real closed fields.

use ir::MathFn;

use crate::{Expr, Formula, Operation};

const HIGHEST_POWER: f64 = 16.0;

/// Asserts the formula, and gives the names of its `free` variables. `None` if it is not algebraic.
pub fn script(formula: &Formula, free: usize) -> Option<(String, Vec<String>)> {
    let assertion = statement(formula)?;
    let logic = if assertion.contains("(forall ") || assertion.contains("(exists ") { "NRA" } else { "QF_NRA" };
    let names: Vec<String> = (0..free).map(|k| format!("x{k}")).collect();
    let declarations: String = names.iter().map(|name| format!("(declare-const {name} Real)\n")).collect();
    Some((format!("(set-logic {logic})\n{declarations}(assert {assertion})\n"), names))
}

fn statement(formula: &Formula) -> Option<String> {
    let each = |parts: &[Formula]| Some(parts.iter().map(statement).collect::<Option<Vec<_>>>()?.join(" "));
    Some(match formula {
        Formula::Compare(predicate, a, b) => {
            let relation = match (predicate.less, predicate.equal, predicate.greater) {
                (true, false, false) => "<",
                (true, true, false) => "<=",
                (false, true, false) => "=",
                (true, false, true) => "distinct",
                (false, true, true) => ">=",
                (false, false, true) => ">",
                (always, ..) => return Some(always.to_string()),
            };
            format!("({relation} {} {})", term(a)?, term(b)?)
        }
        Formula::Not(inner) => format!("(not {})", statement(inner)?),
        Formula::All(parts) => format!("(and true {})", each(parts)?),
        Formula::Any(parts) => format!("(or false {})", each(parts)?),
        Formula::Quantified { universal, variable, body } => {
            format!("({} ((t{variable} Real)) {})", if *universal { "forall" } else { "exists" }, statement(body)?)
        }
    })
}

fn term(expr: &Expr) -> Option<String> {
    let (operation, operands) = match expr {
        Expr::Constant(value) => return exact(*value),
        Expr::Free(index) => return Some(format!("x{index}")),
        Expr::Bound(id) => return Some(format!("t{id}")),
        Expr::Choice(condition, sides) => {
            return Some(format!("(ite {} {} {})", statement(condition)?, term(&sides[0])?, term(&sides[1])?));
        }
        Expr::Apply(operation, operands) => (operation, operands),
    };
    let (a, b) = (term(&operands[0])?, operands.get(1).map_or(Some(String::new()), term)?);
    Some(match operation {
        Operation::Add => format!("(+ {a} {b})"),
        Operation::Subtract | Operation::Negate => format!("(- {a} {b})"),
        Operation::Multiply => format!("(* {a} {b})"),
        Operation::Divide => format!("(/ {a} {b})"),
        Operation::Abs => format!("(let ((a {a})) (ite (< a 0.0) (- a) a))"),
        Operation::Sqrt => format!("(^ {a} 0.5)"),
        Operation::Library(MathFn::Fmin) => format!("(let ((a {a}) (b {b})) (ite (< a b) a b))"),
        Operation::Library(MathFn::Fmax) => format!("(let ((a {a}) (b {b})) (ite (< a b) b a))"),
        Operation::Library(MathFn::Pow)
            if let Expr::Constant(exponent) = operands[1]
                && exponent.fract() == 0.0
                && (1.0..=HIGHEST_POWER).contains(&exponent) =>
        {
            format!("(let ((a {a})) (* 1.0{}))", " a".repeat(exponent as usize))
        }
        Operation::Floor | Operation::Library(_) => return None,
    })
}

/// Every double has a decimal that ends within 1,074 places.
fn exact(value: f64) -> Option<String> {
    let digits = format!("{:.1074}", value.abs());
    let digits = digits.trim_end_matches('0');
    value.is_finite().then(|| if value < 0.0 { format!("(- {digits}0)") } else { format!("{digits}0") })
}
