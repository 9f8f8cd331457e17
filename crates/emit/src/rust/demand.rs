//! What a test does around its calls, for each thing that it can demand.

use subject::{Scalar, Shape};

use super::names::Names;
use super::test::{Body, body, literal};
use crate::clauses::{Spelling, conditions};
use crate::regression::Demand;
use crate::text::indented;
use crate::{Suite, Test, Watch, Written};

/// The methods of `f64` that have C's names.
const METHODS: &str = "sqrt floor sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 log2 log10 cbrt hypot";

const SPELLING: Spelling = Spelling {
    constant: |value| format!("({})", double(value)),
    call: |name, arguments| {
        let method = match name {
            "fabs" | "fmin" | "fmax" => &name[1..],
            "log" => "ln",
            "log1p" => "ln_1p",
            "expm1" => "exp_m1",
            "pow" => "powf",
            _ => METHODS.split(' ').find(|method| *method == name)?,
        };
        Some(format!("f64::{method}({})", arguments.join(", ")))
    },
    choice: |condition, a, b| format!("(if {condition} {{ {a} }} else {{ {b} }})"),
    result: |scalar| if scalar == Scalar::Bool { "(result as u8 as f64)" } else { "(result as f64)" }.into(),
    truth: ["false", "true"],
};

/// The statements of a test's function. That of a finding begins with its `trial` at hand.
pub fn statements(suite: &Suite, test: &Test, names: &Names, notes: &mut Vec<String>) -> Written {
    let Some(regression) = &test.regression else {
        return Ok(body(suite, test, Watch::Everything, names, notes)?.ending_in("    check.finish();\n"));
    };
    let watch = regression.demand.watch();
    let run = |run: usize, test: &Test, ending: &str| -> Written {
        let mut unread = Vec::new();
        let body = body(suite, test, watch, names, &mut unread)?;
        watch.make_sure(&body.checks, &unread)?;
        Ok(format!("    if trial.is_run({run}) {{\n{}        return;\n    }}\n", indented(&body.ending_in(ending))))
    };
    let only_run = |ending: &str| Ok(run(0, test, ending)? + "    trial.run(0);\n");
    match &regression.demand {
        Demand::Returns | Demand::HasNoNan => only_run(""),
        Demand::IsDefined => only_run("    crate::seamline_tests::Trial::need_overflow_checks();\n"),
        Demand::MeetsContract => {
            let clause = |it: &String| format!("    std::assert!({it}, \"the result breaks the contract\");\n");
            let clauses: String = conditions(suite.subject, test, &SPELLING).iter().map(clause).collect();
            only_run(&format!("    check.finish_wrong_outputs();\n{clauses}"))
        }
        Demand::StaysNear { neighbor, output, ends, .. } => {
            let ([least, most], runs) = (ends.map(double), run(0, test, "")? + &run(1, neighbor, "")?);
            Ok(format!("{runs}    trial.change({output:?}, {least}, {most});\n"))
        }
    }
}

impl Body {
    fn ending_in(self, ending: &str) -> String {
        let code = self.calls + &self.checks + ending;
        if self.is_unsafe { format!("    unsafe {{\n{}    }}\n", indented(&code)) } else { code }
    }
}

fn double(value: f64) -> String {
    literal(&Shape::Leaf(0, Scalar::F64), &[value.to_bits()]).unwrap_or_default()
}
