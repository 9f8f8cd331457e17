//! The body of one test: the arguments, the call and the comparisons.

use std::collections::{BTreeMap, BTreeSet};

use ir::{Field, Sequence, SourceType, SourceTypes, TypeId};
use subject::{Length, Scalar, Shape};

use super::names::{Names, bare, identifier};
use crate::text::{fresh_identifier, indented, listed};
use crate::{Suite, Test, Watch, Written, add_note, fields_of, wide};

pub struct Body {
    /// With what they are given.
    pub calls: String,
    /// Of the last call's outputs.
    pub checks: String,
    pub is_unsafe: bool,
}

pub fn body(suite: &Suite, test: &Test, watch: Watch, names: &Names, notes: &mut Vec<String>) -> Written<Body> {
    let (subject, prototype) = (suite.subject, suite.prototype()?);
    let outside = &subject.program.outside;
    if !subject.outside.is_empty() || !outside.functions.is_empty() || !outside.globals.is_empty() {
        return Err("depends on foreign code or on hardware".into());
    }
    let (text, taken, lent, unchecked) = Default::default();
    let mut writer = Writer { types: &subject.program.types, names, test, watch, text, taken, lent, unchecked };
    let (mut calls, mut roots, mut is_unsafe) = (Vec::new(), BTreeMap::new(), names.function.is_unsafe);
    for arguments in suite.calls(test)? {
        for argument in arguments.iter().filter(|argument| !argument.carries_over) {
            roots.insert(argument.name, (writer.value(argument.name, argument.ty, argument.shape)?, argument.ty));
        }
        let codes: Vec<String> = arguments.iter().map(|argument| roots[argument.name].0.clone()).collect();
        calls.push(names.callee(&subject.name)? + &listed("(", &codes, ")"));
    }
    let global = |name: &str| -> Written<_> {
        Ok((names.static_mut(name)?, suite.global(name).ok_or(format!("has two statics `{name}`"))?))
    };
    for input in suite.other_inputs()? {
        let (name, shape) = &subject.inputs[input];
        let (path, ty) = global(name)?;
        let value = writer.value(name, ty, shape)?;
        writer.line(format!("{path} = {value};"));
        is_unsafe = true;
    }
    let last = calls.pop().ok_or("is never called")?;
    calls.iter().for_each(|call| writer.line(format!("{call};")));
    writer.line(format!("let result = {last};"));
    if watch == Watch::Everything {
        writer.line("let mut check = crate::seamline_tests::Check::new();".into());
    }
    let calls = std::mem::take(&mut writer.text);
    subject.result.iter().for_each(|shape| writer.check("the result", Some("result"), prototype.result, shape));
    let of_result = std::mem::take(&mut writer.text);
    for (name, shape) in &subject.effects {
        match roots.get(name.as_str()) {
            Some(&(_, ty)) => writer.check(name, None, ty, shape),
            None if let Ok((path, ty)) = global(name) => {
                writer.check(name, Some(&path), ty, shape);
                is_unsafe = true;
            }
            None => writer.unchecked.push(name.clone()),
        }
    }
    if let Some(label) = writer.unchecked.first() {
        add_note(notes, format!("the tests of `{}` do not compare `{label}`, which they cannot read", subject.name));
    }
    // The result may borrow from the arguments.
    let release = if writer.text.is_empty() { "" } else { "    std::mem::drop(result);\n" };
    Ok(Body { calls, checks: of_result + release + &writer.text, is_unsafe })
}

struct Writer<'a> {
    types: &'a SourceTypes,
    names: &'a Names<'a>,
    test: &'a Test,
    watch: Watch,
    text: String,
    taken: BTreeSet<String>,
    /// The variables that references were given to, by the references' labels.
    lent: BTreeMap<String, String>,
    unchecked: Vec<String>,
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("    {line}\n");
    }

    /// A comparison with what was recorded, if the test makes those.
    fn compare(&mut self, line: String) {
        if self.watch == Watch::Everything {
            self.line(line);
        }
    }

    fn lend(&mut self, label: &str, value: String) -> String {
        let variable = fresh_identifier(&format!("in_{label}"), &mut self.taken);
        self.line(format!("let mut {variable} = {value};"));
        self.lent.insert(label.into(), variable.clone());
        variable
    }

    fn value(&mut self, label: &str, ty: TypeId, shape: &Shape) -> Written {
        let cells = &self.test.cells;
        Ok(match (&self.types[ty], shape) {
            (&SourceType::Reference { pointee, mutable, owned }, _) => {
                let value = self.value(&format!("*{label}"), pointee, self.referent(pointee, shape))?;
                match owned {
                    true => format!("std::boxed::Box::new({value})"),
                    false => format!("&{}{}", if mutable { "mut " } else { "" }, self.lend(label, value)),
                }
            }
            (SourceType::Pointer { .. }, Shape::Nothing) => "std::ptr::null_mut()".into(),
            (&SourceType::Pointer { pointee, .. }, _) => {
                let value = self.array(label, pointee, shape)?;
                format!("{}.as_mut_ptr()", self.lend(label, value))
            }
            (&SourceType::Array { element, .. }, _) => self.array(label, element, shape)?,
            (SourceType::Sequence(sequence), _) => self.sequence(label, sequence, shape)?,
            (SourceType::Enum { name, .. }, Shape::Symbol { index, names }) => {
                format!("{}::{}", self.names.type_path(name)?, identifier(symbol(names, cells[*index])))
            }
            (SourceType::Choice(choice), Shape::Choice { tag, variants }) => {
                let (variant, shape) = (&choice.variants[cells[*tag] as usize], &variants[cells[*tag] as usize].1);
                let path = format!("{}::{}", self.names.type_path(&choice.name)?, identifier(&variant.name));
                self.record(
                    &format!("{label}.{}", variant.name),
                    &path,
                    "",
                    &variant.fields,
                    variant_fields(&variant.fields, shape),
                )?
            }
            (SourceType::Struct { name, .. }, _) if let Some([seconds, nanoseconds]) = self.duration(name, shape) => {
                format!("std::time::Duration::new({}, {})", cells[seconds], cells[nanoseconds])
            }
            (SourceType::Struct { name, fields, .. }, _) if matches!(bare(name), "Cell" | "RefCell" | "UnsafeCell") => {
                let (ty, inner) =
                    self.cell_contents(ty, shape).ok_or(format!("takes a `{name}` of {} fields", fields.len()))?;
                format!("std::cell::{}::new({})", bare(name), self.value(label, ty, inner)?)
            }
            (SourceType::Struct { name, fields, .. } | SourceType::Union { name, fields, .. }, _) => {
                let path = if name.starts_with('(') { String::new() } else { self.names.type_path(name)? };
                self.record(label, &path, name, fields, fields_of(shape))?
            }
            _ => literal(shape, cells).ok_or(format!("takes `{label}`, whose value cannot be written in Rust"))?,
        })
    }

    /// A reference to a number has the shape of a list of one.
    fn referent<'s>(&self, pointee: TypeId, shape: &'s Shape) -> &'s Shape {
        match (&self.types[pointee], shape) {
            (
                SourceType::Bool | SourceType::Int { .. } | SourceType::Float(_) | SourceType::Char,
                Shape::List { items, .. },
            ) => &items[0],
            _ => shape,
        }
    }

    /// The indices of the seconds and the nanoseconds, if this is the standard library's `Duration`.
    fn duration(&self, name: &str, shape: &Shape) -> Option<[usize; 2]> {
        let is_standard = bare(name) == "Duration" && !self.names.is_readable(name);
        let leaves = is_standard.then(|| shape.leaves(""))?;
        let index = |field| leaves.iter().find(|leaf| leaf.name.contains(field)).map(|leaf| leaf.index);
        Some([index("secs")?, index("nanos")?])
    }

    fn cell_contents<'s>(&self, ty: TypeId, shape: &'s Shape) -> Option<(TypeId, &'s Shape)> {
        let SourceType::Struct { name, fields, .. } = &self.types[ty] else { return None };
        let (field, inner) = (fields.first()?.ty, shape.parts().next()?);
        if bare(name) == "UnsafeCell" { Some((field, inner)) } else { self.cell_contents(field, inner) }
    }

    fn array(&mut self, label: &str, element: TypeId, shape: &Shape) -> Written {
        let items =
            self.items(shape).iter().enumerate().map(|(k, it)| self.value(&format!("{label}[{k}]"), element, it));
        Ok(listed("[", &items.collect::<Written<Vec<_>>>()?, "]"))
    }

    fn items<'s>(&self, shape: &'s Shape) -> &'s [Shape] {
        match shape {
            Shape::List { items, length } => self.test.used(items, *length),
            only => std::slice::from_ref(only),
        }
    }

    fn sequence(&mut self, label: &str, sequence: &Sequence, shape: &Shape) -> Written {
        let (value, owner) = match shape {
            Shape::Text { bytes, length } => {
                let bytes: Vec<u8> =
                    self.test.used(bytes, *length).iter().map(|&it| self.test.cells[it] as u8).collect();
                let text = format!(
                    "{:?}",
                    String::from_utf8(bytes).map_err(|_| format!("takes `{label}`, which is no UTF-8"))?
                );
                if !sequence.mutable {
                    return Ok(text);
                }
                (format!("std::string::String::from({text})"), "str")
            }
            _ if sequence.name.starts_with('&') => (self.array(label, sequence.element, shape)?, "slice"),
            _ => (format!("std::vec!{}", self.array(label, sequence.element, shape)?), "slice"),
        };
        Ok(match sequence.capacity_offset {
            Some(_) => value,
            None if !sequence.name.starts_with('&') => format!("{value}.into_boxed_{owner}()"),
            None => format!("&{}{}[..]", if sequence.mutable { "mut " } else { "" }, self.lend(label, value)),
        })
    }

    /// A struct, a variant, or with no path a tuple.
    fn record(
        &mut self,
        label: &str,
        path: &str,
        owner: &str,
        fields: &[Field],
        shapes: Vec<(String, &Shape)>,
    ) -> Written {
        let (is_tuple, mut values) = (fields.first().is_some_and(|first| first.name == "0"), Vec::new());
        for (name, shape) in shapes {
            let Some(field) = fields.iter().find(|field| field.name == name) else { continue };
            let (written, value) =
                (self.names.field(owner, &name)?, self.value(&format!("{label}.{name}"), field.ty, shape)?);
            values.push(if is_tuple { value } else { format!("{written}: {value}") });
        }
        Ok(match values.len() {
            1 if path.is_empty() => listed("(", &values, ",)"),
            _ if is_tuple || path.is_empty() => listed(&format!("{path}("), &values, ")"),
            0 => format!("{path} {{}}"),
            _ => listed(&format!("{path} {{ "), &values, " }"),
        })
    }

    /// A place that was moved into the call has no code, and only what it borrowed can be read.
    fn check(&mut self, label: &str, code: Option<&str>, ty: TypeId, shape: &Shape) {
        if *shape == Shape::Nothing || self.try_check(label, code, ty, shape).is_err() {
            self.unchecked.push(label.into());
        }
    }

    fn try_check(&mut self, label: &str, code: Option<&str>, ty: TypeId, shape: &Shape) -> Written<()> {
        let lent = self.lent.get(label).cloned();
        let inside = |form: &dyn Fn(&str) -> String| code.map(form).or(lent.clone());
        match (&self.types[ty], shape) {
            (&SourceType::Reference { pointee, .. }, _) => {
                let code = inside(&|code| format!("(*{code})"));
                self.check(&format!("*{label}"), code.as_deref(), pointee, self.referent(pointee, shape));
            }
            (&SourceType::Pointer { pointee, .. }, _) => self.check_items(label, lent.as_deref(), pointee, shape),
            (&SourceType::Array { element, .. }, _) => self.check_items(label, code, element, shape),
            (SourceType::Sequence(sequence), _) => {
                self.check_sequence(label, &inside(&str::to_owned).unwrap_or_default(), sequence.element, shape);
            }
            (SourceType::Struct { name, .. }, _) if let Some(words) = self.duration(name, shape) => {
                let (code, [seconds, nanoseconds]) = (code.ok_or("")?, words.map(|word| self.test.words[word]));
                self.compare(format!(
                    "check.same({label:?}, {code}, std::time::Duration::new({seconds}, {nanoseconds}));"
                ));
            }
            (SourceType::Struct { name, .. }, _) if matches!(bare(name), "Cell" | "RefCell") => {
                let (ty, inner) = self.cell_contents(ty, shape).ok_or("")?;
                let read = if bare(name) == "Cell" { "get()" } else { "borrow()" };
                let code = code.filter(|_| read != "get()" || self.types[ty].scalar().is_some()).ok_or("")?;
                self.check(
                    label,
                    Some(&format!("({}{code}.{read})", if read == "get()" { "" } else { "*" })),
                    ty,
                    inner,
                );
            }
            (SourceType::Struct { name: owner, fields, .. }, _) => {
                if !owner.starts_with('(') && !self.names.is_readable(owner) {
                    return Err(String::new());
                }
                for (name, shape) in fields_of(shape) {
                    let (field, label) =
                        (fields.iter().find(|field| field.name == name).ok_or("")?, format!("{label}.{name}"));
                    match self.names.field(owner, &name) {
                        Ok(name) => {
                            self.check(&label, code.map(|it| format!("{it}.{name}")).as_deref(), field.ty, shape)
                        }
                        Err(_) => self.unchecked.push(label),
                    }
                }
            }
            (SourceType::Enum { name, .. }, Shape::Symbol { index, names }) => {
                let all = names.iter().map(|(name, _)| name.as_str()).collect();
                self.check_variant(label, code.ok_or("")?, name, all, symbol(names, self.test.words[*index]))?;
            }
            (SourceType::Choice(choice), Shape::Choice { tag, variants }) => {
                let index = self.test.words[*tag] as usize;
                self.check_choice(label, code, choice, index, &variants[index].1)?;
            }
            (_, &Shape::Leaf(word, _)) if self.watch == Watch::Word(word) => {
                let (code, via) = (code.ok_or("")?, if self.types[ty] == SourceType::Bool { " as u8" } else { "" });
                self.line(format!("crate::seamline_tests::Trial::observe({code}{via} as f64);"));
            }
            (_, &Shape::Leaf(word, scalar)) if self.watch == Watch::Nans => {
                if scalar.number(self.test.words[word]).is_nan() {
                    self.line(format!("std::assert!(!{}.is_nan(), \"{{}} is NaN\", {label:?});", code.ok_or("")?));
                }
            }
            _ => {
                let method =
                    if matches!(shape, Shape::Leaf(_, scalar) if scalar.is_float()) { "float" } else { "same" };
                let (code, expected) = (code.ok_or("")?, literal(shape, &self.test.words).ok_or("")?);
                self.compare(format!("check.{method}({label:?}, {code}, {expected});"));
            }
        }
        Ok(())
    }

    fn check_items(&mut self, label: &str, code: Option<&str>, element: TypeId, shape: &Shape) {
        for (k, item) in self.items(shape).iter().enumerate() {
            self.check(&format!("{label}[{k}]"), code.map(|code| format!("{code}[{k}]")).as_deref(), element, item);
        }
    }

    /// Its whole length, and as many items as were recorded.
    fn check_sequence(&mut self, label: &str, code: &str, element: TypeId, shape: &Shape) {
        let (&(Shape::List { length: Length::Word(word), .. } | Shape::Text { length: Length::Word(word), .. }), false) =
            (shape, code.is_empty())
        else {
            return self.unchecked.push(label.into());
        };
        let (words, length) = (&self.test.words, self.test.words[word]);
        let head = match self.watch {
            Watch::Everything => format!("if check.same({:?}, {code}.len(), {length})", format!("{label}.len()")),
            _ => format!("if {code}.len() >= {length}"),
        };
        self.block(head, |this| match shape {
            Shape::Text { bytes, length } => {
                let bytes: Vec<u8> = this.test.used(bytes, *length).iter().map(|&word| words[word] as u8).collect();
                let got = format!("&*std::string::String::from_utf8_lossy(&{code}.as_bytes()[..{}])", bytes.len());
                this.compare(format!("check.same({label:?}, {got}, {:?});", String::from_utf8_lossy(&bytes)));
            }
            _ => this.check_items(label, Some(code), element, shape),
        });
    }

    fn check_variant(&mut self, label: &str, code: &str, ty: &str, all: Vec<&str>, expected: &str) -> Written<()> {
        let path = self.names.type_path(ty)?;
        let mut arms: Vec<_> =
            all.iter().map(|name| format!("{path}::{} {{ .. }} => {name:?}", identifier(name))).collect();
        arms.push("_ => \"another variant\"".into());
        self.compare(format!("check.same({label:?}, match &{code} {}, {expected:?});", listed("{ ", &arms, " }")));
        Ok(())
    }

    fn check_choice(
        &mut self,
        label: &str,
        code: Option<&str>,
        choice: &ir::Choice,
        index: usize,
        shape: &Shape,
    ) -> Written<()> {
        let variant = &choice.variants[index];
        if let Some(code) = code {
            self.check_variant(
                label,
                code,
                &choice.name,
                choice.variants.iter().map(|it| it.name.as_str()).collect(),
                &variant.name,
            )?;
        }
        for (name, shape) in variant_fields(&variant.fields, shape) {
            let ty = variant.fields.iter().find(|field| field.name == name).ok_or("")?.ty;
            let label = format!("{label}.{}.{name}", variant.name);
            let Some(code) = code else {
                self.check(&label, None, ty, shape);
                continue;
            };
            let path = format!("{}::{}", self.names.type_path(&choice.name)?, identifier(&variant.name));
            let head = format!("if let {path} {{ {}: field, .. }} = &{code}", identifier(&name));
            self.block(head, |this| this.check(&label, Some("(*field)"), ty, shape));
        }
        Ok(())
    }

    fn block(&mut self, head: String, write: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.text);
        write(self);
        self.text = match self.text.is_empty() && self.watch != Watch::Everything {
            true => outer,
            false => format!("{outer}    {head} {{\n{}    }}\n", indented(&self.text)),
        };
    }
}

/// A variant with one field that has no name has the shape of that field.
fn variant_fields<'s>(fields: &[Field], shape: &'s Shape) -> Vec<(String, &'s Shape)> {
    if matches!(fields, [only] if only.name == "0") { vec![("0".into(), shape)] } else { fields_of(shape) }
}

fn symbol(names: &[(String, u64)], bits: u64) -> &str {
    names.iter().find(|(_, value)| *value == bits).map_or("", |(name, _)| name)
}

/// An integer has no suffix, since debug information does not tell `usize` from `u64`.
pub fn literal(shape: &Shape, row: &[u64]) -> Option<String> {
    Some(match *shape {
        Shape::Leaf(index, Scalar::Bool) => (row[index] != 0).to_string(),
        Shape::Leaf(index, scalar @ Scalar::Int { .. }) => scalar.integer(row[index]).to_string(),
        Shape::Leaf(index, scalar) => {
            let (bits, ty) = (row[index], if scalar == Scalar::F32 { "f32" } else { "f64" });
            match scalar.number(bits) {
                value if value.is_nan() => format!("{ty}::from_bits({bits:#x})"),
                value if value.is_infinite() => format!("{ty}::{}INFINITY", if value < 0.0 { "NEG_" } else { "" }),
                value if scalar == Scalar::F32 => format!("{:?}_f32", value as f32),
                value => format!("{value:?}_f64"),
            }
        }
        Shape::Char(index) => format!("{:?}", char::from_u32(row[index] as u32)?),
        Shape::Wide { low, high, signed: true } => format!("{}_i128", wide(row[low], row[high], true) as i128),
        Shape::Wide { low, high, signed: false } => format!("{}_u128", wide(row[low], row[high], false)),
        _ => return None,
    })
}
