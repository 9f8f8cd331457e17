//! Queries for z3's procedure for real closed fields.

use std::time::Duration;

use formula::Answer;

use super::{Dialect, Smt, SmtLimit};

impl Smt {
    /// Values of the named constants that satisfy a script, rounded to doubles. Only z3 is asked.
    pub fn check_reals(&mut self, script: &str, names: &[String], limit: SmtLimit) -> Answer {
        if self.dialect != Dialect::Z3 || limit.time == Some(Duration::ZERO) {
            return Answer::Unknown;
        }
        self.converse_on_reals(script, names, limit).unwrap_or_else(|| {
            self.process = None;
            Answer::Unknown
        })
    }

    fn converse_on_reals(&mut self, script: &str, names: &[String], limit: SmtLimit) -> Option<Answer> {
        let decimals = "(set-option :pp.decimal true)\n(set-option :pp.decimal_precision 40)\n";
        let (reply, deadline) = self.pose(decimals, script, limit)?;
        match reply.trim() {
            "unsat" => return Some(Answer::Nowhere),
            "unknown" => return Some(Answer::Unknown),
            "sat" => {}
            _ => return None,
        }
        let (process, mut values) = (self.process.as_mut()?, Vec::new());
        for name in names {
            let reply = process.ask(&format!("(get-value ({name}))"), deadline, &self.interrupt)?;
            let mut words = reply.split(['(', ')', ' ', '?', '\n', '\r']).filter(|word| !word.is_empty()).skip(1);
            values.push(match words.next()? {
                "-" => -words.next()?.parse::<f64>().ok()?,
                digits => digits.parse::<f64>().ok()?,
            });
        }
        Some(Answer::At(values))
    }
}

#[cfg(test)]
mod tests {
    use domains::Interval;
    use formula::Expr::{Bound, Constant, Free};
    use formula::{Expr, Formula, Specification, Sphere};
    use ir::Order;

    use super::*;

    fn at_most(a: Expr, b: Expr) -> Formula {
        Formula::Compare(Order::Float.le(), a, b)
    }

    /// Where in the unit disc `x * y` breaks the clause, by z3 alone.
    fn counterexample(ensures: Formula) -> Answer {
        let (mut smt, mut was_asked) = (Smt::find().expect("the tests need z3"), false);
        let mut ask = |script: &str, names: &[String]| {
            was_asked = true;
            smt.check_reals(script, names, SmtLimit { time: None, work: 5_000_000 })
        };
        let bounds = &[Interval::symmetric(1.0); 2];
        let sphere = Sphere { bounds, center: &[0.0; 2], unit: &[1.0; 2], radius: 1.0 };
        let specification = Specification { requires: at_most(Free(0), Constant(0.0)), ensures };
        let answer = specification.counterexample(&sphere, &[Free(0) * Free(1)], 0, Some(&mut ask));
        assert!(was_asked);
        answer
    }

    #[test]
    fn z3_finds_the_largest_product_in_a_disc_and_nothing_beyond() {
        let plain = |limit| at_most(Free(2), Constant(limit));
        let quantified = |limit| Formula::quantified(true, 0, at_most(Free(2), Constant(limit) + Bound(0) * Bound(0)));
        for clause in [&plain as &dyn Fn(f64) -> Formula, &quantified] {
            assert_eq!(counterexample(clause(0.5)), Answer::Nowhere);
            let Answer::At(point) = counterexample(clause(0.499)) else { panic!() };
            assert!(
                point[0] < 0.0 && point[0] * point[1] > 0.499 && point[0].hypot(point[1]) <= 1.0 + 1e-12,
                "{point:?}"
            );
        }
    }
}
