//! The independent answer: the same code, built by gcc with its sanitizers.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use ir::FaultKind;
use rayon::prelude::*;
use subject::{Leaf, Length, Scalar, Shape, Subject};

use crate::compare::Code;

const FLAGS: [&str; 7] = [
    "-w",
    "-ffunction-sections",
    "-ffp-contract=off",
    "-fno-builtin",
    "-fsanitize=address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
    "-DNATIVE",
];

pub struct Native<'a> {
    folder: &'a Path,
    objects: Vec<PathBuf>,
    /// Public functions, and the file of each.
    exports: BTreeMap<String, PathBuf>,
}

/// A function, how to call it, and on what.
pub struct Call {
    pub name: String,
    pub inputs: Vec<Vec<u64>>,
    /// In the order in which they are answered.
    pub outputs: Vec<Leaf>,
    declaration: String,
    statements: String,
}

#[derive(Debug)]
pub enum Answer {
    Returned(Vec<u64>),
    Died(Death),
}

#[derive(Debug)]
pub struct Death {
    headline: String,
    line: Option<u32>,
}

impl<'a> Native<'a> {
    pub fn compile(code: &Code, folder: &'a Path) -> Native<'a> {
        let compile = |(index, file): (usize, &PathBuf)| {
            let object = folder.join(format!("{index}.o"));
            output(Command::new("gcc").args(FLAGS).args(&code.flags).arg("-c").arg(file).arg("-o").arg(&object));
            object
        };
        let objects: Vec<PathBuf> = code.files.par_iter().enumerate().map(compile).collect();
        let mut exports = BTreeMap::new();
        for (object, file) in objects.iter().zip(&code.files) {
            let symbols = output(Command::new("nm").arg("-P").arg(object));
            let functions = symbols.lines().filter_map(|line| line.split_once(" T "));
            exports.extend(functions.map(|(name, _)| (name.to_owned(), file.clone())));
        }
        Native { folder, objects, exports }
    }

    pub fn exports(&self, name: &str, file: &Path) -> bool {
        self.exports.get(name).is_some_and(|home| home.file_name() == file.file_name())
    }

    /// With `isolate`, each run starts in a new process.
    pub fn run(&self, calls: Vec<Call>, isolate: bool) -> Vec<(Call, Vec<Answer>)> {
        let mut requests = format!("{}\n", calls.iter().map(|call| call.inputs.len()).sum::<usize>());
        for (index, call) in calls.iter().enumerate() {
            for cells in &call.inputs {
                let cells_text: String = cells.iter().map(|cell| format!(" {cell}")).collect();
                writeln!(requests, "{index} {} {}{cells_text}", call.outputs.len(), cells.len()).unwrap();
            }
        }
        fs::write(self.folder.join("requests"), requests).unwrap();
        let transcript = output(
            Command::new(self.link(&calls))
                .args(isolate.then_some("isolate"))
                .env("ASAN_OPTIONS", "detect_leaks=0:detect_stack_use_after_return=1:symbolize=0:handle_abort=1")
                .env_remove("UBSAN_OPTIONS")
                .stdin(File::open(self.folder.join("requests")).unwrap()),
        );
        let mut answers = read_answers(&transcript).into_iter();
        let answer = |call: Call| {
            let own = call.inputs.iter().map(|_| answers.next().expect("an answer to each request")).collect();
            (call, own)
        };
        calls.into_iter().map(answer).collect()
    }

    fn link(&self, calls: &[Call]) -> PathBuf {
        let mut callers = "typedef unsigned long long word;\n".to_owned();
        for (index, Call { declaration, statements, .. }) in calls.iter().enumerate() {
            writeln!(callers, "{declaration}\nstatic void caller{index}(word *in, word *out) {{\n{statements}}}")
                .unwrap();
        }
        let names: String = (0..calls.len()).map(|index| format!("caller{index}, ")).collect();
        writeln!(callers, "void (*callers[])(word *, word *) = {{{names}0}};").unwrap();
        fs::write(self.folder.join("callers.c"), callers).unwrap();
        fs::write(self.folder.join("driver.c"), include_str!("c/driver.c")).unwrap();
        let gcc = || {
            let mut command = Command::new("gcc");
            command.current_dir(self.folder);
            command
        };
        output(gcc().args(["-w", "-c", "driver.c"]));
        output(gcc().args(["-w", "-fno-builtin", "-fsanitize=address", "-c", "callers.c"]));
        // What no caller reaches may refer to functions that nothing defines.
        output(gcc().args(FLAGS).args(&self.objects).args([
            "callers.o",
            "driver.o",
            "-lm",
            "-Wl,--gc-sections",
            "-odriver",
        ]));
        self.folder.join("driver")
    }
}

pub fn output(command: &mut Command) -> String {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("these tests need gcc, binutils and csmith: {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

impl Call {
    /// For a function of numbers and arrays of numbers. Globals that it writes are not compared.
    pub fn new(subject: &Subject) -> Option<Call> {
        let (mut types, mut arguments, mut statements) = (Vec::new(), Vec::new(), String::new());
        let mut outputs: Vec<(Leaf, String)> = Vec::new();
        for (position, (name, shape)) in subject.inputs.iter().enumerate() {
            let is_array = match shape {
                Shape::Leaf(..) => false,
                Shape::List { items, length: Length::Full } if matches!(items.first(), Some(Shape::Leaf(..))) => true,
                _ => return None,
            };
            let leaves = shape.leaves(name);
            let ty = c_type(leaves[0].scalar);
            let values: Vec<String> = leaves.iter().map(|leaf| format!("*({ty} *)&in[{}]", leaf.index)).collect();
            writeln!(statements, "    {ty} p{position}[] = {{{}}};", values.join(", ")).unwrap();
            types.push(if is_array { format!("{ty} *") } else { ty });
            arguments.push(if is_array { format!("p{position}") } else { format!("p{position}[0]") });
            let written = subject.effects.iter().filter(|(other, _)| other == name).flat_map(|(_, it)| it.leaves(name));
            outputs.extend(written.enumerate().map(|(index, leaf)| (leaf, format!("p{position}[{index}]"))));
        }
        let call = format!("{}({})", subject.name, arguments.join(", "));
        let result = match &subject.result {
            None => "void".to_owned(),
            Some(shape @ Shape::Leaf(_, scalar)) => {
                outputs.extend(shape.leaves("result").into_iter().map(|leaf| (leaf, "result".to_owned())));
                c_type(*scalar)
            }
            Some(_) => return None,
        };
        let target = if subject.result.is_some() { format!("{result} result = ") } else { String::new() };
        writeln!(statements, "    {target}{call};").unwrap();
        for (index, (leaf, value)) in outputs.iter().enumerate() {
            writeln!(statements, "    *({} *)&out[{index}] = {value};", c_type(leaf.scalar)).unwrap();
        }
        let declaration = format!("{result} {}({});", subject.name, types.join(", "));
        let outputs = outputs.into_iter().map(|(leaf, _)| leaf).collect();
        Some(Call { name: subject.name.clone(), inputs: Vec::new(), outputs, declaration, statements })
    }
}

fn c_type(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "_Bool".into(),
        Scalar::Int { bits, signed } => format!("__{}INT{bits}_TYPE__", if signed { "" } else { "U" }),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
    }
}

fn read_answers(transcript: &str) -> Vec<Answer> {
    let mut answers = Vec::new();
    let mut headline = None;
    for line in transcript.lines() {
        if let Some(words) = line.strip_prefix("@returned") {
            answers.push(Answer::Returned(words.split_whitespace().map(|word| word.parse().unwrap()).collect()));
        } else if let Some(marked) = line.strip_prefix("@died ") {
            let headline: String = headline.take().unwrap_or_default();
            let stated = headline.split_once(": runtime error").and_then(|(place, _)| place.rsplit(':').nth(1));
            let line = stated.unwrap_or(marked).parse().ok().filter(|&line| line > 0);
            answers.push(Answer::Died(Death { headline, line }));
        } else if line.contains("runtime error") || line.contains("ERROR: AddressSanitizer") {
            headline.get_or_insert(line.to_owned());
        }
    }
    answers
}

impl Death {
    pub fn matches(&self, kind: FaultKind, line: u32) -> bool {
        let phrases: &[&str] = match kind {
            FaultKind::Overflow => &["signed integer overflow", "negation of", "division of"],
            FaultKind::DivisionByZero => &["division by zero"],
            FaultKind::Shift => &["shift exponent", "left shift of"],
            FaultKind::Conversion => &["outside the range of representable values"],
            FaultKind::Bounds => &["out of bounds", "buffer-overflow", "buffer-underflow"],
            FaultKind::Memory => &["null pointer", "use-after", "double-free", "not malloc", "param-overlap", "SEGV"],
            FaultKind::Stack => &["stack-overflow"],
            _ => &[],
        };
        phrases.iter().any(|phrase| self.headline.contains(phrase)) && self.line.is_none_or(|own| own == line)
    }
}
