//! Writes and compiles a program that makes a black box of a symbol in a shared library.
//!
//! The program declares its own types with the layouts of the signature's. Of the user's text it has only the names
//! of outputs, as escaped strings.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use ir::{Diagnostic, Field, SourceType, SourceTypes, Type, TypeId};
use subject::{Shape, Subject};
use tempfile::TempDir;

pub struct Host {
    pub path: PathBuf,
    /// It holds the program if no cache does.
    _folder: TempDir,
}

impl Host {
    pub fn build(subject: &Subject, compiler: &Path, cache: Option<&Path>) -> Result<Host, Diagnostic> {
        let source = source(subject)?;
        let failed = |error: std::io::Error| {
            Diagnostic::new(format!("cannot compile the library's host with {}: {error}", compiler.display()))
        };
        let hosts = cache.map(|cache| cache.join("hosts")).filter(|hosts| fs::create_dir_all(hosts).is_ok());
        let folder = hosts.iter().find_map(|hosts| TempDir::new_in(hosts).ok()).map_or_else(TempDir::new, Ok);
        let folder = folder.map_err(failed)?;
        let key = blake3::hash(format!("{} {} {source}", std::env::consts::ARCH, compiler.display()).as_bytes());
        let cached = hosts.map(|hosts| hosts.join(&key.to_hex()[..32]));
        if let Some(path) = cached.clone().filter(|path| path.is_file()) {
            return Ok(Host { path, _folder: TempDir::new().map_err(failed)? });
        }
        let (file, program) = (folder.path().join("host.c"), folder.path().join("host"));
        fs::write(&file, source).map_err(failed)?;
        let mut command = Command::new(compiler);
        command.args(["-w", "-std=c11", "-o"]).args([&program, &file]).arg("-ldl").stdin(Stdio::null());
        let output = command.output().map_err(failed)?;
        if !output.status.success() {
            let message = format!("{} cannot compile the library's host", compiler.display());
            return Err(Diagnostic::new(message).help(String::from_utf8_lossy(&output.stderr).trim()));
        }
        match cached.filter(|cached| fs::rename(&program, cached).is_ok()) {
            Some(path) => Ok(Host { path, _folder: TempDir::new().map_err(failed)? }),
            None => Ok(Host { path: program, _folder: folder }),
        }
    }
}

fn source(subject: &Subject) -> Result<String, Diagnostic> {
    let unsupported = |name: &str| {
        Diagnostic::new(format!("seamline cannot pass `{name}` to or from a shared library"))
            .help("it passes numbers, structs and arrays of them, and pointers to those; wrap the rest for `--exec`")
    };
    let prototype = subject.program.functions[subject.function].prototype.as_ref();
    let prototype = prototype.ok_or_else(|| unsupported(&subject.name))?;
    let mut code = Code { types: &subject.program.types, declarations: String::new(), declared: Vec::new() };
    let (mut before, mut after, mut frees) = (String::new(), String::new(), String::new());
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    for (k, (parameter, (name, shape))) in prototype.parameters.iter().zip(&subject.inputs).enumerate() {
        let variable = format!("p{k}");
        if let SourceType::Pointer { pointee, .. } = code.types[parameter.ty] {
            let item = code.type_name(pointee).filter(|_| *shape != Shape::Nothing).ok_or_else(|| unsupported(name))?;
            let is_list = matches!(shape, Shape::List { .. });
            let [reading, printing] = [Way::Read, Way::Print].map(|way| match is_list {
                true => code.items(way, pointee, &variable, &format!("n{k}")),
                false => code.value(way, pointee, &format!("{variable}[0]")),
            });
            let count = if is_list { "list()" } else { "1" };
            // The item beyond the last ends a string.
            before +=
                &format!("size_t n{k} = {count};\n{item} *{variable} = calloc(n{k} + 1, sizeof({item}));\n{reading}");
            if subject.effects.iter().any(|(effect, _)| effect == name) {
                after += &format!("{}{printing}", print(&format!(",\"{name}\":")));
            }
            frees += &format!("free({variable});\n");
            types.push("void *".into());
        } else {
            let ty = code.type_name(parameter.ty).ok_or_else(|| unsupported(name))?;
            before += &format!("{ty} {variable};\n{}", code.value(Way::Read, parameter.ty, &variable));
            types.push(ty);
        }
        arguments.push(variable);
    }
    let call = |result: &str| format!("(({result} (*)({})) symbol)({})", types.join(", "), arguments.join(", "));
    let (call, result) = match subject.result {
        None => (call("void"), print("null")),
        Some(_) => {
            let ty = code.type_name(prototype.result).ok_or_else(|| unsupported("result"))?;
            (format!("{ty} result = {}", call(&ty)), code.value(Way::Print, prototype.result, "result"))
        }
    };
    let (runtime, declarations) = (include_str!("host.c"), code.declarations);
    let printing = [print("{\"result\":"), result, after, print("}")].concat();
    Ok(format!(
        "{runtime}\n{declarations}\nstatic void answer(void *symbol) {{\n{before}{call};\n{printing}{frees}}}\n"
    ))
}

struct Code<'a> {
    types: &'a SourceTypes,
    declarations: String,
    declared: Vec<TypeId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Read,
    Print,
}

impl Code<'_> {
    /// Declares the type if need be. None if it holds anything but numbers.
    fn type_name(&mut self, ty: TypeId) -> Option<String> {
        let name = format!("t{}", ty.as_u32());
        let declaration = match &self.types[ty] {
            _ if self.declared.contains(&ty) => return Some(name),
            SourceType::Bool => return Some("_Bool".into()),
            SourceType::Float(ty) => return Some(if *ty == Type::F32 { "float" } else { "double" }.into()),
            // Bytes are what lies behind a `void *`.
            SourceType::Void => return Some("uint8_t".into()),
            SourceType::Int { bits: bits @ ..=64, signed, .. } | SourceType::Enum { bits, signed, .. } => {
                return Some(format!("{}int{bits}_t", if *signed { "" } else { "u" }));
            }
            SourceType::Array { element, length } => {
                format!("typedef {} {name}[{}];\n", self.type_name(*element)?, (*length)?)
            }
            SourceType::Struct { size, fields, .. } => self.structure(&name, *size, fields)?,
            _ => return None,
        };
        self.declarations += &declaration;
        self.declared.push(ty);
        Some(name)
    }

    fn structure(&mut self, name: &str, size: u64, fields: &[Field]) -> Option<String> {
        let (mut members, mut same) = (String::new(), format!("sizeof({name}) == {size}"));
        for (k, field) in fields.iter().enumerate() {
            if field.name.is_empty() || field.bit_width.is_some() {
                return None;
            }
            members += &format!("{} f{k}; ", self.type_name(field.ty)?);
            same += &format!(" && offsetof({name}, f{k}) == {}", field.bit_offset / 8);
        }
        let complaint = "a packed or aligned struct cannot be passed";
        Some(format!("typedef struct {{ {members}}} {name};\n_Static_assert({same}, \"{complaint}\");\n"))
    }

    /// The statements that read or print a place of a type that has a name.
    fn value(&self, way: Way, ty: TypeId, place: &str) -> String {
        match (&self.types[ty], way) {
            (SourceType::Array { element, length }, _) => {
                self.items(way, *element, place, &length.unwrap_or_default().to_string())
            }
            (SourceType::Struct { fields, .. }, _) => {
                let member = |(k, field): (usize, &Field)| {
                    let key = format!("{}\"{}\":", if k == 0 { "" } else { "," }, field.name);
                    way.mark(&key) + &self.value(way, field.ty, &format!("{place}.f{k}"))
                };
                way.mark("{") + &fields.iter().enumerate().map(member).collect::<String>() + &way.mark("}")
            }
            (SourceType::Float(_), Way::Read) => format!("{place} = real();\n"),
            (_, Way::Read) => format!("{place} = integer();\n"),
            (SourceType::Float(_), _) => format!("fprintf(out, \"%.16e\", (double) {place});\n"),
            (SourceType::Int { signed: true, .. } | SourceType::Enum { signed: true, .. }, _) => {
                format!("fprintf(out, \"%lld\", (long long) {place});\n")
            }
            _ => format!("fprintf(out, \"%llu\", (unsigned long long) {place});\n"),
        }
    }

    fn items(&self, way: Way, item: TypeId, place: &str, count: &str) -> String {
        let k = format!("k{}", place.len());
        let body = format!("if ({k}) {{ {} }}\n{}", way.mark(","), self.value(way, item, &format!("{place}[{k}]")));
        format!("{}for (size_t {k} = 0; {k} < {count}; {k}++) {{\n{body}}}\n{}", way.mark("["), way.mark("]"))
    }
}

impl Way {
    /// The statement for a mark or a key of JSON, which reading passes over.
    fn mark(self, text: &str) -> String {
        if self == Way::Print { print(text) } else { String::new() }
    }
}

fn print(text: &str) -> String {
    format!("fputs(\"{}\", out);\n", text.bytes().map(|byte| format!("\\{byte:03o}")).collect::<String>())
}
