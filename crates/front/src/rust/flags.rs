//! Decides which compiler each of the user's flags is for.

const CARGO_WITH_VALUE: &str = "--features -F --package -p --exclude --bin --example --config";
const CARGO_ALONE: &str =
    "--all-features --no-default-features --workspace --lib --bins --examples --offline --locked --frozen --release";
const RUSTC_WITH_VALUE: &str = "--cfg --edition --extern --codegen -C";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Flags {
    pub c: Vec<String>,
    pub rustc: Vec<String>,
    pub cargo: Vec<String>,
}

/// What a run has to compile.
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub c: bool,
    pub files: bool,
    pub crates: bool,
}

impl Flags {
    /// A flag that is not evidently one tool's goes to the first that runs of clang, cargo and rustc.
    pub(super) fn sort(given: &[String], kinds: Kinds) -> Flags {
        let mut flags = Flags::default();
        let mut given = given.iter();
        while let Some(flag) = given.next() {
            let is_exactly = |names: &str| names.split(' ').any(|name| name == flag);
            let starts = |names: &str| names.split(' ').any(|name| attached_value(flag, name).is_some());
            let is_cargos = is_exactly(CARGO_ALONE) || is_exactly(CARGO_WITH_VALUE) || starts(CARGO_WITH_VALUE);
            // `-pthread` and `-pedantic` name no package.
            let is_cargos = is_cargos && kinds.crates && !(kinds.c && flag.starts_with("-p") && flag.len() > 2);
            let is_rustcs = (is_exactly(RUSTC_WITH_VALUE) || starts(RUSTC_WITH_VALUE)) && (kinds.files || kinds.crates);
            let list = match () {
                () if is_cargos => &mut flags.cargo,
                () if is_rustcs => &mut flags.rustc,
                () if kinds.c => &mut flags.c,
                () if kinds.crates => &mut flags.cargo,
                () => &mut flags.rustc,
            };
            list.push(flag.clone());
            if is_cargos && is_exactly(CARGO_WITH_VALUE) || is_rustcs && is_exactly(RUSTC_WITH_VALUE) {
                list.extend(given.next().cloned());
            }
        }
        // Cargo's profile is seamline's to choose.
        flags.cargo.retain(|flag| flag != "--release");
        flags
    }
}

/// The values that an option is given, under any of its names.
pub(super) fn values<'a>(flags: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let value = |at: usize, name: &str| match flags[at] == name {
        true => flags.get(at + 1).map(String::as_str),
        false => attached_value(&flags[at], name),
    };
    (0..flags.len()).filter_map(|at| names.iter().find_map(|name| value(at, name))).collect()
}

fn attached_value<'a>(flag: &'a str, name: &str) -> Option<&'a str> {
    let rest = flag.strip_prefix(name).filter(|rest| !rest.is_empty())?;
    rest.strip_prefix('=').or((!name.starts_with("--")).then_some(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_gets_its_own() {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let given = words("-I inc --features fast -pthread --cfg x -p dsp -DA=1 --edition=2018 --no-default-features");
        let flags = Flags::sort(&given, Kinds { c: true, files: true, crates: true });
        assert_eq!(flags.c, words("-I inc -pthread -DA=1"));
        assert_eq!(flags.rustc, words("--cfg x --edition=2018"));
        assert_eq!(flags.cargo, words("--features fast -p dsp --no-default-features"));
        assert_eq!(Flags::sort(&given, Kinds { c: true, files: false, crates: false }).c, given);
        assert_eq!(values(&words("-pa --package=b -p c --packages"), &["-p", "--package"]), ["a", "b", "c"]);
    }
}
