//! Picks from a compiler's command line what changes the meaning of the code.
//!
//! Only flags known to be harmless reach clang, so a command line can neither write files nor load plugins.

use std::collections::BTreeSet;
use std::path::Path;

/// Flags with a path, which is joined or follows.
const WITH_PATH: &[&str] =
    &["-I", "-iquote", "-isystem", "-idirafter", "-isysroot", "--sysroot=", "-include", "-imacros"];

/// Other spellings of flags that take a value.
const SYNONYMS: &[(&str, &str)] = &[
    ("--sysroot", "--sysroot="),
    ("--target", "--target="),
    ("-target", "--target="),
    ("--std", "-std="),
    ("--include-directory", "-I"),
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
];

const KEPT: &[&str] = &["-ansi", "-nostdinc", "-nostdlibinc", "-nobuiltininc", "-pthread", "-trigraphs", "-undef"];

/// Prefixes of the flags that start with `-m` but say nothing of the target.
const NOT_FOR_THE_MACHINE: &str = "-mllvm -module -migrate -multi";

/// What follows `-f` or `-fno-`, as prefixes, in flags that change meaning.
const MEANINGFUL_FEATURES: &str = "wrapv strict-overflow freestanding hosted builtin signed-char unsigned-char \
    short-enums short-wchar pack-struct common gnu89-inline gnu-keywords asm ms-extensions ms-compatibility declspec \
    dollars-in-identifiers trigraphs digraphs single-precision-constant strict-flex-arrays signed-bitfields \
    unsigned-bitfields bracket-depth gnuc-version blocks";

const FAST_MATH_FEATURES: &str = "fast-math unsafe-math-optimizations finite-math-only associative-math \
    reciprocal-math approx-func no-signed-zeros no-honor- cx-limited-range fp-model=fast fp-model=aggressive";

/// The same for flags about code generation, diagnostics and tooling.
const IRRELEVANT_FEATURES: &str = "PIC PIE pic pie plt lto fat-lto whole-program plugin pass-plugin sanitize stack- \
    cf-protection omit- function-sections data-sections visibility semantic-interposition diagnostics color- message- \
    max-errors error-limit show- debug- file-prefix-map macro-prefix-map profile test-coverage coverage instrument \
    exceptions rtti asynchronous-unwind unwind strict-aliasing delete-null inline unroll tree- vectorize slp- align- \
    optimize- merge- math-errno trapping-math rounding-math fp- excess-precision trapv trivial-auto ident use-ld \
    syntax-only time- pch- openmp zero- fast-math unsafe-math finite-math signed-zeros honor- associative-math \
    reciprocal-math standalone-debug limit-debug eliminate- var-tracking jump-tables";

/// Flags of no use here whose value is the next word.
const IRRELEVANT_WITH_VALUE: &str = "-o -x -MF -MT -MQ -MJ -L -l -T -u -z -e -B -arch -mllvm -Xlinker -Xassembler \
    -Xanalyzer -include-pch -load -plugin -add-plugin --param -aux-info -dumpdir -dumpbase --serialize-diagnostics";

const IRRELEVANT_PREFIXES: &str = "-o -O -g -W -M -L -l -T -x -c -S -E -w -v -p -s -Q -rdynamic -nostdlib -nostart \
    -nodefault -no-pie -no-canonical --param --coverage --specs --pedantic --save-temps --serialize-diagnostics";

/// Flags for clang, one word each and with absolute paths.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Flags {
    pub kept: Vec<String>,
    pub unknown: BTreeSet<String>,
    pub fast_math: BTreeSet<String>,
}

impl Flags {
    /// Adds the words of a command line, without its program. Paths in them are relative to `directory`.
    pub fn add(&mut self, words: &[String], directory: &Path) {
        let mut words = words.iter().flat_map(|word| unwrapped(word));
        while let Some(word) = words.next() {
            if IRRELEVANT_WITH_VALUE.split(' ').any(|flag| flag == word) {
                words.next();
            } else if let Some((flag, joined)) = split_value(word) {
                match joined.or_else(|| words.next()).filter(|value| !value.is_empty()) {
                    Some(value) => self.kept.push(with_value(flag, value, directory)),
                    None => _ = self.unknown.insert(word.to_owned()),
                }
            } else if word.starts_with('-') {
                self.add_switch(word);
            }
        }
    }

    fn add_switch(&mut self, word: &str) {
        let listed = |list: &str, text: &str| list.split(' ').any(|prefix| text.starts_with(prefix));
        let feature = word.strip_prefix("-f");
        let either_way = feature.map(|feature| feature.strip_prefix("no-").unwrap_or(feature));
        if word == "-Ofast" || feature.is_some_and(|feature| listed(FAST_MATH_FEATURES, feature)) {
            self.fast_math.insert(word.to_owned());
        } else if KEPT.contains(&word)
            || word.starts_with("-m") && !listed(NOT_FOR_THE_MACHINE, word)
            || either_way.is_some_and(|feature| listed(MEANINGFUL_FEATURES, feature))
        {
            self.kept.push(word.to_owned());
        } else if !either_way.map_or(listed(IRRELEVANT_PREFIXES, word), |name| listed(IRRELEVANT_FEATURES, name)) {
            self.unknown.insert(word.to_owned());
        }
    }
}

/// The words that `-Wp,` and its kin pass on.
fn unwrapped(word: &str) -> Vec<&str> {
    match word.strip_prefix("-Wp,") {
        Some(list) => list.split(',').collect(),
        None if word == "-Xclang" || word == "-Xpreprocessor" => Vec::new(),
        None => vec![word],
    }
}

/// A flag that takes a value, in its usual spelling, and the value if it is in the same word.
fn split_value(word: &str) -> Option<(&'static str, Option<&str>)> {
    let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    if let Some((_, flag)) = SYNONYMS.iter().find(|(synonym, _)| *synonym == name) {
        return Some((flag, value));
    }
    WITH_PATH.iter().chain(&["-D", "-U", "-std="]).find_map(|&flag| {
        let rest = word.strip_prefix(flag)?;
        Some((flag, (!rest.is_empty() || flag.ends_with('=')).then_some(rest)))
    })
}

fn with_value(flag: &str, value: &str, directory: &Path) -> String {
    let path = directory.join(value);
    // A forced header that is not here is looked for along the include path, and `=` stands for the sysroot.
    let searched = matches!(flag, "-include" | "-imacros") && !path.exists() || value.starts_with('=');
    if WITH_PATH.contains(&flag) && !searched {
        format!("{flag}{}", path.display())
    } else if flag == "-std=" {
        format!("{flag}{}", value.replace("23", "2x"))
    } else {
        format!("{flag}{value}")
    }
}

/// Whether signed arithmetic wraps.
pub(super) fn wraps(flags: &[String]) -> bool {
    flags.iter().rev().find_map(|flag| match flag.as_str() {
        "-fwrapv" | "-fno-strict-overflow" => Some(true),
        "-fno-wrapv" | "-fstrict-overflow" => Some(false),
        _ => None,
    }) == Some(true)
}

/// The checks that clang is to make explicit.
pub(super) fn sanitizers(flags: &[String]) -> [&'static str; 2] {
    // Versions of clang differ in which checks `-fwrapv` turns off, so they are not asked for.
    let checks = if wraps(flags) {
        "-fsanitize=shift-exponent,array-bounds,float-cast-overflow,integer-divide-by-zero"
    } else {
        "-fsanitize=signed-integer-overflow,shift,array-bounds,float-cast-overflow,integer-divide-by-zero"
    };
    [checks, "-fsanitize-trap=all"]
}

/// Whether code that is linked together must agree on this flag.
pub(super) fn selects_target(flag: &str) -> bool {
    flag.starts_with("--target=") || flag.starts_with("-m") || flag.ends_with("signed-char")
}

/// Whether `message`, an error of clang's about its command line, is about this flag, and it can be done without.
pub(super) fn is_refused(flag: &str, message: &str) -> bool {
    let optional = ["-f", "-m", "-std="].iter().any(|prefix| flag.starts_with(prefix));
    let (name, value) = flag.split_at(flag.find('=').map_or(flag.len(), |at| at + 1));
    // What follows a semicolon is clang's suggestion of another flag.
    let mut quoted = message.split(';').take(1).flat_map(|complaint| complaint.split('\'').skip(1).step_by(2));
    optional && quoted.any(|text| [flag, name, value].contains(&text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sorted(line: &str) -> Flags {
        let mut flags = Flags::default();
        flags.add(&shlex::split(line).unwrap(), Path::new("/p"));
        flags
    }

    #[test]
    fn meaning_is_kept_in_one_word_each() {
        let flags = sorted(
            "-I inc -I/abs -isystem sys -D 'A=\"x y\"' -UB -Wp,-DC,-MD,x.d --std=gnu23 -target avr --sysroot root \
             -include absent.h -fwrapv -fno-builtin-sin -funsigned-char -fshort-enums -mmcu=atmega8 a.c",
        );
        let expected = "-I/p/inc|-I/abs|-isystem/p/sys|-DA=\"x y\"|-UB|-DC|-std=gnu2x|--target=avr|--sysroot=/p/root|\
                        -includeabsent.h|-fwrapv|-fno-builtin-sin|-funsigned-char|-fshort-enums|-mmcu=atmega8";
        assert_eq!(flags.kept.join("|"), expected);
        assert!(flags.unknown.is_empty());
    }

    #[test]
    fn the_rest_is_dropped() {
        let flags = sorted(
            "-c -o -Dx.o -MD -MF a.d -O2 -g3 -Wall -Werror -flto=thin -fplugin=p.so -Xclang -load -Xclang p.so -mllvm -x \
             -fsanitize=address -save-temps -fPIC -ffast-math -Ofast -fno-fast-math -fconserve-stack --zork \
             -module-dependency-dir out -I",
        );
        assert_eq!(flags.kept, [""; 0]);
        assert_eq!(Vec::from_iter(flags.fast_math), ["-Ofast", "-ffast-math"]);
        assert_eq!(Vec::from_iter(flags.unknown), ["--zork", "-I", "-fconserve-stack", "-module-dependency-dir"]);
    }
}
