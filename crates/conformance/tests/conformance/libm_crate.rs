//! The libm crate with its default features, as the subject and as a dependency, against native calls of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Limits, Outcome, Probing};
use front::{Environment, Project, Request};
use rayon::prelude::*;
use subject::{Cell, Leaf, Scalar, Subject};

use crate::inputs::inputs;

const RUNS: usize = 600;
const MANIFEST: &str = "[package]\nname = \"caller\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
                        [dependencies]\nlibm = \"=0.2.16\"\n[workspace]\n";

/// Reads a function's name and the bits of its arguments from each line, and prints those of its results.
const NATIVE: &str = r#"
fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    for line in std::io::stdin().lines().map(Result::unwrap) {
        let (name, cells) = line.split_once(' ').unwrap();
        let cells: Vec<u64> = cells.split(' ').map(|cell| cell.parse().unwrap()).collect();
        match std::panic::catch_unwind(|| call(name, &cells)) {
            Ok(words) => println!("{words:?}"),
            Err(_) => println!("null"),
        }
    }
}"#;

/// The bits of the results, or `None` for a panic.
type Answer = Option<Vec<u64>>;

#[test]
fn the_libm_crate_gives_the_native_results() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("libm-caller");
    write(&folder.join("Cargo.toml"), MANIFEST);
    write(&folder.join("src/lib.rs"), "");
    let source = fetch(&folder);
    let exported = exported_names(&source);
    let own = subjects(&source, |name| {
        let last = name.rsplit("::").next()?;
        (name.matches("::").count() == 2 && name.starts_with("math::") && exported.contains(last)).then_some(last)
    });
    assert!(own.len() >= 116, "{:?}", own.keys());
    write(&folder.join("src/lib.rs"), &own.iter().map(|(name, subject)| wrapper(name, subject)).collect::<String>());
    let wrapped = subjects(&folder, |name| Some(name));

    let calls: Vec<_> = own.par_iter().map(|(name, subject)| (name.as_str(), quick_inputs(subject))).collect();
    let mut answers = native_answers(&folder, &own, &calls).into_iter();
    let cases: Vec<(&str, Vec<_>)> =
        calls.into_iter().map(|(name, inputs)| (name, inputs.into_iter().zip(answers.by_ref()).collect())).collect();
    let differences: Vec<String> = (cases.par_iter())
        .flat_map_iter(|(name, cases)| [&own[*name], &wrapped[*name]].map(|subject| compare(subject, cases)))
        .filter_map(Result::err)
        .collect();
    let all = || cases.iter().flat_map(|(_, cases)| cases);
    let panics = all().filter(|(_, answer)| answer.is_none()).count();
    println!("{} functions, {} inputs, of which {panics} panic", cases.len(), all().count());
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(cases.iter().all(|(_, cases)| cases.len() > RUNS / 3));
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn cargo(folder: &Path, arguments: &[&str], input: Option<File>) -> String {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(folder).args(arguments).env("CARGO_TARGET_DIR", folder.join("target"));
    let output = command.stdin(input.map_or(std::process::Stdio::null(), Into::into)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The folder in which cargo keeps the crate's source.
fn fetch(folder: &Path) -> PathBuf {
    let metadata: serde_json::Value =
        serde_json::from_str(&cargo(folder, &["metadata", "--format-version=1"], None)).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "libm").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap().to_owned()
}

fn exported_names(source: &Path) -> BTreeSet<String> {
    let text = fs::read_to_string(source.join("src/math/mod.rs")).unwrap();
    let lists =
        text.split("pub use self::").skip(1).filter_map(|rest| Some(rest.split_once(';')?.0.split_once("::")?.1));
    lists.flat_map(|list| list.split(|c: char| !c.is_alphanumeric() && c != '_')).map(str::to_owned).collect()
}

/// The functions to which `key` gives a name.
fn subjects(folder: &Path, key: impl Fn(&str) -> Option<&str> + Sync) -> BTreeMap<String, Subject> {
    let request = Request { paths: vec![folder.to_owned()], ..Request::default() };
    let project = Project::load_in(&Environment::default(), &request, &|_, _| {}).unwrap();
    let link = |entry| project.subject(entry, &[], None).unwrap_or_else(|refusal| panic!("{entry:?}: {refusal:?}"));
    project.functions().par_iter().filter_map(|entry| Some((key(&entry.name)?.to_owned(), link(entry)))).collect()
}

/// Without the cells of the outside world, which come last: `fma` keeps the processor's features in an atomic.
fn parameters(subject: &Subject) -> &[Cell] {
    &subject.cells[..subject.inputs.len() - subject.outside.len()]
}

fn results(subject: &Subject) -> Vec<Leaf> {
    subject.result.as_ref().unwrap().leaves("")
}

fn type_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
        Scalar::Int { bits: 32, signed: true } => "i32",
        other => panic!("{other:?} is new to the crate"),
    }
}

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn wrapper(name: &str, subject: &Subject) -> String {
    let cells = || parameters(subject).iter().enumerate();
    let declared = listed(cells().map(|(k, cell)| format!("a{k}: {}", type_name(cell.scalar))));
    let result = listed(results(subject).iter().map(|leaf| type_name(leaf.scalar).into()));
    format!(
        "pub fn {name}({declared}) -> ({result}) {{ libm::{name}({}) }}\n",
        listed(cells().map(|(k, _)| format!("a{k}")))
    )
}

/// Nothing would stop a native run of `jn` with a huge order.
fn quick_inputs(subject: &Subject) -> Vec<Vec<u64>> {
    let mut interpreter = Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
    interpreter.set_limits(Limits { steps: 50_000, ..Limits::default() });
    inputs(parameters(subject), 0, RUNS)
        .into_iter()
        .filter(|cells| interpreter.run(cells) != Outcome::OutOfSteps)
        .collect()
}

fn native_answers(folder: &Path, subjects: &BTreeMap<String, Subject>, calls: &[(&str, Vec<Vec<u64>>)]) -> Vec<Answer> {
    let arm = |(name, subject): (&String, &Subject)| {
        let arguments = listed(parameters(subject).iter().enumerate().map(|(k, cell)| match cell.scalar.is_float() {
            true => format!("{}::from_bits(cells[{k}] as _)", type_name(cell.scalar)),
            false => format!("cells[{k}] as _"),
        }));
        let results = results(subject);
        let pattern = listed((0..results.len()).map(|k| format!("r{k}")));
        let words = listed(results.iter().enumerate().map(|(k, leaf)| match leaf.scalar.is_float() {
            true => format!("r{k}.to_bits().into()"),
            false => format!("r{k}.cast_unsigned().into()"),
        }));
        format!("{name:?} => {{ let ({pattern}) = libm::{name}({arguments}); vec![{words}] }}\n")
    };
    let arms: String = subjects.iter().map(arm).collect();
    let call = format!("fn call(name: &str, cells: &[u64]) -> Vec<u64> {{ match name {{ {arms} _ => Vec::new() }} }}");
    write(&folder.join("examples/native.rs"), &(call + NATIVE));
    let line =
        |name, cells: &[u64]| cells.iter().fold(String::from(name), |line, cell| format!("{line} {cell}")) + "\n";
    let lines: String = calls.iter().flat_map(|(name, all)| all.iter().map(|cells| line(*name, cells))).collect();
    write(&folder.join("calls"), &lines);
    let printed = cargo(folder, &["run", "--example=native"], File::open(folder.join("calls")).ok());
    assert_eq!(printed.lines().count(), lines.lines().count());
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn compare(subject: &Subject, cases: &[(Vec<u64>, Answer)]) -> Result<(), String> {
    let mut program = subject.program.clone();
    passes::add_probes(&mut program);
    let program = Arc::new(program);
    let mut interpreter = Interpreter::new(program.clone(), subject.entry, subject.word_count);
    let mut jit = Jit::compile(program, subject.entry, subject.word_count, Probing::Path)?;
    let results = results(subject);
    let is_nan = |scalar: Scalar, bits: u64| scalar.is_float() && scalar.number(bits).is_nan();
    for (cells, native) in cases {
        // Rust leaves open which of two NaNs an operation passes on.
        let is_open =
            parameters(subject).iter().zip(cells).filter(|&(cell, &bits)| is_nan(cell.scalar, bits)).count() > 1;
        let is_same = |(leaf, (&ours, &native)): (&Leaf, (&u64, &u64))| {
            ours == native || is_open && is_nan(leaf.scalar, ours) && is_nan(leaf.scalar, native)
        };
        for (label, executor) in [("interpreter", &mut interpreter as &mut dyn Executor), ("JIT", &mut jit)] {
            let ours = match executor.run(cells) {
                Outcome::Returned => Ok(results.iter().map(|leaf| executor.words()[leaf.index]).collect::<Vec<_>>()),
                outcome => Err((outcome, executor.stop().message)),
            };
            let agrees = match (&ours, native) {
                (Ok(ours), Some(native)) => results.iter().zip(ours.iter().zip(native)).all(is_same),
                (Err((outcome, _)), None) => *outcome == Outcome::Faulted,
                _ => false,
            };
            if !agrees {
                return Err(format!("{} on {cells:x?}: {label} {ours:x?}, native {native:x?}", subject.name));
            }
        }
    }
    Ok(())
}
