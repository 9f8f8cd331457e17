//! Stand-ins for the functions and globals that no file defines.

use std::collections::BTreeMap;
use std::sync::Arc;

use exec::Interpreter;
use ir::{External, Func, Op, SourceType, TypeId};
use subject::{Shape, Subject};

use super::outline::Outline;
use super::spelling::{string, type_name};
use crate::{Test, Written};

/// The function that stands for a write to a register, or for a processor's own instruction.
const HARDWARE: &str = "outside.effect";

/// A stub of this name would break the tests' own code.
const RESERVED: [&str; 11] =
    ["setitimer", "mmap", "fork", "waitpid", "fflush", "printf", "exit", "calloc", "strcmp", "memcpy", "memset"];

/// A list of inputs that a stub gives.
pub struct Feed {
    /// Its index in the subject's inputs.
    pub input: usize,
    /// `None` for the bytes behind a `void *`.
    pub item: Option<TypeId>,
    /// How many items each call takes.
    pub counts: Vec<usize>,
    function: Func,
}

/// Runs a subject's tests again, to see how they meet the outside.
pub struct Outside<'a> {
    subject: &'a Subject,
    interpreter: Option<Interpreter>,
}

impl<'a> Outside<'a> {
    pub fn new(subject: &'a Subject) -> Outside<'a> {
        let interpreter = || Interpreter::new(Arc::new(subject.program.clone()), subject.entry, subject.word_count);
        Outside { subject, interpreter: (!subject.program.outside.functions.is_empty()).then(interpreter) }
    }

    /// Those that a test draws on.
    pub fn feeds(&mut self, test: &Test) -> Written<Vec<Feed>> {
        let subject = self.subject;
        let (mut feeds, mut first_cells) = (Vec::new(), BTreeMap::new());
        for &input in subject.outside.iter().filter(|&&input| !is_global(subject, input)) {
            let (name, Shape::List { items, length }) = &subject.inputs[input] else { continue };
            let items = test.used(items, *length);
            if !items.is_empty() {
                let firsts = items.iter().filter_map(|item| Some(item.leaves("").first()?.index as u128));
                first_cells.extend(firsts.map(|cell| (cell, feeds.len())));
                feeds.push(feed(subject, input).ok_or(format!("reads `{name}`, which hardware or an interrupt sets"))?);
            }
        }
        let Some(interpreter) = &mut self.interpreter else { return Ok(feeds) };
        let (mut previous, mut touches_hardware) = (subject.entry, false);
        interpreter.run_observed(&test.cells, &mut |step| {
            if std::mem::replace(&mut previous, step.function) != step.function {
                feeds.iter_mut().filter(|feed| feed.function == step.function).for_each(|feed| feed.counts.push(0));
            }
            match step.inst.op {
                Op::Call { callee, .. } => touches_hardware |= subject.program.functions[callee].name == HARDWARE,
                Op::Input(_) => {
                    let feed = first_cells.get(&step.operands[0].1);
                    feed.and_then(|&feed| feeds[feed].counts.last_mut()).into_iter().for_each(|count| *count += 1);
                }
                _ => {}
            }
        });
        if touches_hardware { Err("writes to a hardware register or uses assembly".into()) } else { Ok(feeds) }
    }
}

/// Whether an input from outside is the value of a global.
pub fn is_global(subject: &Subject, input: usize) -> bool {
    !matches!(subject.inputs[input].1, Shape::List { length: subject::Length::Word(_), .. })
}

pub fn stubbed(subject: &Subject) -> impl Iterator<Item = &External> {
    subject.program.outside.functions.iter().filter(|external| {
        let name = subject.program.functions[external.function].name.as_str();
        name != HARDWARE && !RESERVED.contains(&name)
    })
}

fn feed(subject: &Subject, input: usize) -> Option<Feed> {
    let (program, name) = (&subject.program, &subject.inputs[input].0);
    let (callee, parameter) = name.strip_suffix(')')?.split_once('(')?;
    let function = stubbed(subject).find(|it| program.functions[it.function].name == callee)?.function;
    let prototype = program.functions[function].prototype.as_ref()?;
    let item = match parameter {
        "" => prototype.result,
        _ => match program.types[prototype.parameters.iter().find(|it| it.name == parameter)?.ty] {
            SourceType::Pointer { pointee, .. } => pointee,
            _ => return None,
        },
    };
    Some(Feed { input, item: (program.types[item] != SourceType::Void).then_some(item), counts: Vec::new(), function })
}

/// A definition that has the function's symbol and another name, so that it need not repeat the prototype's qualifiers.
pub fn stub(subject: &Subject, external: &External, outline: &Outline) -> Written {
    let (function, types) = (&subject.program.functions[external.function], &subject.program.types);
    let name = &function.name;
    let prototype = function.prototype.as_ref().ok_or(format!("calls `{name}`, which has no prototype"))?;
    let (mut parameters, mut body) = (Vec::new(), String::new());
    for (k, parameter) in prototype.parameters.iter().enumerate() {
        parameters.push(format!("{} seamline_{k}", type_name(parameter.ty, types, outline)?));
        body += &match types[parameter.ty] {
            SourceType::Pointer { to_const: false, .. } if !parameter.name.is_empty() => {
                format!("    seamline_take({}, seamline_{k});\n", string(format!("{name}({})", parameter.name).bytes()))
            }
            _ => format!("    (void)seamline_{k};\n"),
        };
    }
    parameters.extend((external.is_variadic && !parameters.is_empty()).then(|| "...".into()));
    let result = type_name(prototype.result, types, outline)?;
    if external.never_returns {
        body += "    __builtin_trap();\n";
    } else if result != "void" {
        let feed = string(format!("{name}()").bytes());
        body += &format!("    static {result} seamline_result;\n    seamline_take({feed}, &seamline_result);\n");
        body += "    return seamline_result;\n";
    }
    let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
    let head = format!("{result} seamline_stub_{name}({parameters})");
    Ok(format!("{head} SEAMLINE_SYMBOL({});\n{head} {{\n{body}}}\n\n", string(name.bytes())))
}
