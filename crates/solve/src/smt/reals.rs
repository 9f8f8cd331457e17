//! Queries for z3's procedure for real closed fields.

use std::time::{Duration, Instant};

use formula::Answer;

use super::{Dialect, Process, Smt, SmtLimit};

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
        let time = limit.time.unwrap_or(self.dialect.patience(limit.work)).min(Duration::from_secs(1_000_000));
        let deadline = Instant::now() + time;
        if self.process.is_none() {
            self.process = Process::start(&self.program, self.dialect.arguments());
        }
        let process = self.process.as_mut()?;
        let query = format!(
            "(reset)\n(set-option :produce-models true)\n(set-option :pp.decimal true)\n\
             (set-option :pp.decimal_precision 40)\n{}{script}(check-sat)",
            self.dialect.options(limit, time)
        );
        match process.ask(&query, deadline, &self.interrupt)?.trim() {
            "unsat" => return Some(Answer::Nowhere),
            "unknown" => return Some(Answer::Unknown),
            "sat" => {}
            _ => return None,
        }
        let mut values = Vec::new();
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
