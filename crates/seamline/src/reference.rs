//! What seamline says of itself: the kinds of finding, and completions for a shell.

use clap::CommandFactory;
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap_complete::Shell;
use report::KINDS;

use crate::arguments::Arguments;

pub fn kind_names() -> PossibleValuesParser {
    PossibleValuesParser::new(KINDS.iter().map(|kind| PossibleValue::new(kind.name).help(kind.title)))
}

/// One kind at length, or a line for each.
pub fn explanation(name: Option<&str>) -> String {
    match KINDS.iter().find(|kind| Some(kind.name) == name) {
        Some(kind) => format!("{}: {}\n\n{}", kind.name, kind.title, kind.explanation),
        None => {
            let width = KINDS.iter().map(|kind| kind.name.len()).max().unwrap_or(0);
            KINDS.iter().map(|kind| format!("{:width$}  {}\n", kind.name, kind.title)).collect()
        }
    }
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "seamline", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_kind_of_finding_is_explained() {
        let explained: Vec<&str> = report::KINDS.iter().map(|kind| kind.name).collect();
        assert_eq!(explained, ir::FaultKind::ALL.map(ir::FaultKind::name));
    }
}
