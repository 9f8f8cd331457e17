//! The clauses on a result that C and Rust can state: those of numbers alone, with no quantifier.

use formula::{Expr, Formula, Operation};
use ir::MathFn;
use subject::{Scalar, Shape, Subject};

use crate::Test;

/// Doubles hold every integer up to here.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// How a language writes doubles.
pub struct Spelling {
    pub constant: fn(f64) -> String,
    /// A call of the function that C gives this name.
    pub call: fn(&str, &[String]) -> Option<String>,
    pub choice: fn(&str, &str, &str) -> String,
    /// The function's result, as a double.
    pub result: fn(Scalar) -> String,
    pub truth: [&'static str; 2],
}

/// Conditions that the result must meet, on the input of this test.
pub fn conditions(subject: &Subject, test: &Test, spelling: &Spelling) -> Vec<String> {
    let Some(specified) = &subject.specification else { return Vec::new() };
    let input = |&cell: &usize| {
        let scalar = subject.cells[cell].scalar;
        let value = scalar.number(test.cells[cell]);
        Number { code: (spelling.constant)(value), integer_bound: (!scalar.is_float()).then_some(value.abs()) }
    };
    let mut free: Vec<Number> = specified.cells.iter().map(input).collect();
    if let Some(Shape::Leaf(_, scalar)) = subject.result {
        let bound = (!scalar.is_float()).then(|| scalar.ty().mask() as f64);
        free.push(Number { code: (spelling.result)(scalar), integer_bound: bound });
    }
    let Formula::All(clauses) = &specified.formula.ensures else { return Vec::new() };
    let writer = Writer { spelling, free };
    clauses.iter().filter_map(|clause| writer.formula(clause)).collect()
}

#[derive(Clone)]
struct Number {
    code: String,
    /// If it may be one of the contract's integers, which never round: its largest magnitude.
    integer_bound: Option<f64>,
}

struct Writer<'a> {
    spelling: &'a Spelling,
    free: Vec<Number>,
}

impl Writer<'_> {
    fn formula(&self, formula: &Formula) -> Option<String> {
        let joined = |parts: &[Formula], operator: &str, if_empty: bool| {
            let parts: Vec<String> = parts.iter().map(|part| self.formula(part)).collect::<Option<_>>()?;
            Some(match parts[..] {
                [] => self.spelling.truth[usize::from(if_empty)].into(),
                _ => format!("({})", parts.join(operator)),
            })
        };
        match formula {
            Formula::Compare(predicate, a, b) => {
                let operator = match (predicate.less, predicate.equal, predicate.greater) {
                    (true, false, false) => "<",
                    (true, true, false) => "<=",
                    (false, true, false) => "==",
                    (true, false, true) => "!=",
                    (false, true, true) => ">=",
                    (false, false, true) => ">",
                    _ => return None,
                };
                Some(format!("({} {operator} {})", self.number(a)?.code, self.number(b)?.code))
            }
            Formula::Not(inner) => Some(format!("!{}", self.formula(inner)?)),
            Formula::All(parts) => joined(parts, " && ", true),
            Formula::Any(parts) => joined(parts, " || ", false),
            Formula::Quantified { .. } => None,
        }
    }

    fn number(&self, expr: &Expr) -> Option<Number> {
        let number = match expr {
            &Expr::Constant(value) => {
                // No integer of a contract is this large.
                let may_be_integer = value.fract() == 0.0 && value.abs() <= u128::MAX as f64;
                Number { code: (self.spelling.constant)(value), integer_bound: may_be_integer.then_some(value.abs()) }
            }
            &Expr::Free(index) => self.free.get(index)?.clone(),
            Expr::Bound(_) => return None,
            Expr::Apply(operation, operands) => {
                self.applied(*operation, &operands.iter().map(|it| self.number(it)).collect::<Option<Vec<_>>>()?)?
            }
            Expr::Choice(condition, sides) => {
                let (a, b) = (self.number(&sides[0])?, self.number(&sides[1])?);
                let code = (self.spelling.choice)(&self.formula(condition)?, &a.code, &b.code);
                Number { code, integer_bound: a.integer_bound.zip(b.integer_bound).map(|(a, b)| a.max(b)) }
            }
        };
        number.integer_bound.is_none_or(|bound| bound < LARGEST_EXACT).then_some(number)
    }

    fn applied(&self, operation: Operation, operands: &[Number]) -> Option<Number> {
        let codes: Vec<String> = operands.iter().map(|operand| operand.code.clone()).collect();
        let bounds = || operands.iter().map(|operand| operand.integer_bound);
        let infix = |operator: &str| format!("({})", codes.join(operator));
        let call = |name: &str| (self.spelling.call)(name, &codes);
        let (code, integer_bound) = match operation {
            Operation::Add => (infix(" + "), bounds().sum()),
            Operation::Subtract => (infix(" - "), bounds().sum()),
            Operation::Multiply => (infix(" * "), bounds().product()),
            Operation::Divide => (infix(" / "), None),
            Operation::Negate => (format!("(-{})", codes.first()?), bounds().sum()),
            Operation::Abs => (call("fabs")?, bounds().sum()),
            Operation::Sqrt => (call("sqrt")?, None),
            Operation::Floor => (call("floor")?, None),
            Operation::Library(function @ (MathFn::Fmin | MathFn::Fmax)) => (call(function.name())?, bounds().sum()),
            Operation::Library(function) => (call(function.name())?, None),
        };
        Some(Number { code, integer_bound })
    }
}
