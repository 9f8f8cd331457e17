//! Library functions whose misuse the sanitizers miss, defined again as the plain arithmetic that they check.

use super::outline::Outline;
use crate::Suite;

/// The name, the result's type, the parameter's type and the value.
const CHECKED: [(&str, &str, &str, &str); 12] = [
    ("abs", "int", "int", "x < 0 ? -x : x"),
    ("labs", "long", "long", "x < 0 ? -x : x"),
    ("llabs", "long long", "long long", "x < 0 ? -x : x"),
    ("imaxabs", "__INTMAX_TYPE__", "__INTMAX_TYPE__", "x < 0 ? -x : x"),
    ("lround", "long", "double", "__builtin_round(x)"),
    ("lroundf", "long", "float", "__builtin_roundf(x)"),
    ("llround", "long long", "double", "__builtin_round(x)"),
    ("llroundf", "long long", "float", "__builtin_roundf(x)"),
    ("lrint", "long", "double", "__builtin_rint(x)"),
    ("lrintf", "long", "float", "__builtin_rintf(x)"),
    ("llrint", "long long", "double", "__builtin_rint(x)"),
    ("llrintf", "long long", "float", "__builtin_rintf(x)"),
];

/// Those that the code uses and does not define.
pub fn checked_definitions(suites: &[Suite], outlines: &[Outline]) -> String {
    let functions = || suites.iter().flat_map(|suite| suite.subject.program.functions.values());
    let is_borrowed = |name: &str| {
        let is_used = |outline: &Outline| {
            outline.directive_words.contains(name) || outline.functions.iter().any(|(_, body)| body.contains(name))
        };
        let is_defined = outlines.iter().any(|outline| outline.defines(name))
            || functions().any(|function| function.name == name && function.is_defined());
        outlines.iter().any(is_used) && !is_defined
    };
    let definition = |&(name, result, parameter, value): &(&str, &str, &str, &str)| {
        let head = format!("{result} seamline_checked_{name}({parameter} x)");
        format!("{head} SEAMLINE_SYMBOL(\"{name}\");\n{head} {{ return ({result})({value}); }}\n")
    };
    let definitions: String = CHECKED.iter().filter(|it| is_borrowed(it.0)).map(definition).collect();
    match definitions.is_empty() {
        true => definitions,
        false => format!("/* The sanitizers do not see into the library's own. */\n{definitions}"),
    }
}
