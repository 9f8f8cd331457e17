//! What a test does around its calls, for each thing that it can demand.

use subject::Scalar;

use super::outline::Outline;
use super::outside::Outside;
use super::spelling::{literal, string};
use super::test::{Body, body};
use crate::clauses::{Spelling, conditions};
use crate::regression::Demand;
use crate::text::indented;
use crate::{Suite, Test, Watch, Written};

const SPELLING: Spelling = Spelling {
    constant: |value| format!("({})", double(value)),
    call: |name, arguments| Some(format!("__builtin_{name}({})", arguments.join(", "))),
    choice: |condition, a, b| format!("({condition} ? {a} : {b})"),
    result: |_| "(double)seamline_result".into(),
    truth: ["0", "1"],
};

/// The statements of a test's function.
pub fn statements(
    suite: &Suite,
    test: &Test,
    outside: &mut Outside,
    outline: &Outline,
    notes: &mut Vec<String>,
) -> Written {
    let mut write = |test: &Test, watch: Watch, notes: &mut Vec<String>| -> Written<Body> {
        body(suite, test, watch, &outside.feeds(test)?, outline, notes)
    };
    let Some(regression) = &test.regression else {
        let Body { calls, checks } = write(test, Watch::Everything, notes)?;
        return Ok(calls + &checks);
    };
    let (watch, mut unread) = (regression.demand.watch(), Vec::new());
    let Body { calls, checks } = write(test, watch, &mut unread)?;
    watch.make_sure(&checks, &unread)?;
    Ok(match &regression.demand {
        Demand::Returns | Demand::HasNoNan => format!("    seamline_start();\n{calls}{checks}"),
        Demand::IsDefined => format!("    seamline_start();\n    seamline_need_sanitizers();\n{calls}{checks}"),
        Demand::MeetsContract => {
            let clauses = conditions(suite.subject, test, &SPELLING);
            let clauses: String = clauses.iter().map(|it| format!("    seamline_clause({it});\n")).collect();
            let checks = format!("    seamline_begin_wrong_outputs();\n{checks}    seamline_end_wrong_outputs();\n");
            format!("    seamline_start();\n{calls}{checks}{clauses}")
        }
        Demand::StaysNear { neighbor, output, ends, .. } => {
            let other = write(neighbor, watch, &mut unread)?;
            watch.make_sure(&other.checks, &unread)?;
            let side = |side: usize, code: String| {
                format!("    if (seamline_is_side({side})) {{\n{}        return;\n    }}\n", indented(&code))
            };
            let (output, [least, most]) = (string(output.bytes()), ends.map(double));
            let sides = side(0, calls + &checks) + &side(1, other.calls + &other.checks);
            format!("{sides}    seamline_change({output}, {least}, {most});\n")
        }
    })
}

fn double(value: f64) -> String {
    literal(Scalar::F64, value.to_bits())
}
