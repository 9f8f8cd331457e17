//! The body of one test: the arguments, the call and the comparisons.

use std::collections::{BTreeMap, BTreeSet};

use ir::{Field, MemoryOp, Op, SourceType, SourceTypes, TypeId};
use subject::{Length, Scalar, Shape};

use super::outline::Outline;
use super::outside::{Feed, is_global};
use super::spelling::{integer, literal, string, type_name};
use crate::text::{fresh_identifier, listed};
use crate::{Suite, Test, Watch, Written, add_note, fields_of, wide};

pub struct Body {
    /// With what they are given.
    pub calls: String,
    /// Of the last call's outputs.
    pub checks: String,
}

pub fn body(
    suite: &Suite,
    test: &Test,
    watch: Watch,
    feeds: &[Feed],
    outline: &Outline,
    notes: &mut Vec<String>,
) -> Written<Body> {
    let (subject, prototype) = (suite.subject, suite.prototype()?);
    let mut insts = subject.program.functions.values().flat_map(|function| function.insts());
    let mut writer = Writer {
        types: &subject.program.types,
        outline,
        test,
        watch,
        may_free: insts.any(|inst| matches!(inst.op, Op::Memory(MemoryOp::Free | MemoryOp::Reallocate, _))),
        text: String::new(),
        names: BTreeSet::new(),
        objects: BTreeMap::new(),
    };
    let name = &subject.program.functions[subject.function].name;
    let callee = if outline.directive_words.contains(name) { format!("({name})") } else { name.clone() };
    let (mut calls, mut roots) = (Vec::new(), BTreeMap::new());
    for arguments in suite.calls(test)? {
        for argument in arguments.iter().filter(|argument| !argument.carries_over) {
            roots.insert(argument.name, (writer.argument(argument.name, argument.ty, argument.shape)?, argument.ty));
        }
        let codes: Vec<String> = arguments.iter().map(|argument| roots[argument.name].0.clone()).collect();
        calls.push(listed(&format!("{callee}("), &codes, ")"));
    }
    let global = |name: &str| suite.global(name).filter(|_| outline.shows_global(name));
    for input in suite.other_inputs()? {
        let (name, shape) = &subject.inputs[input];
        if !subject.outside.contains(&input) || is_global(subject, input) {
            let ty = global(name).ok_or(format!("depends on `{name}`, which its own file cannot name"))?;
            writer.assign(&Place::new(name, name, ty), shape, subject.outside.contains(&input))?;
        }
    }
    feeds.iter().try_for_each(|feed| writer.supply(feed, &subject.inputs[feed.input]))?;

    let last = calls.pop().ok_or("is never called")?;
    calls.iter().for_each(|call| writer.line(format!("{call};")));
    writer.line(match subject.result {
        Some(_) => format!("__attribute__((unused)) __auto_type seamline_result = {last};"),
        None => format!("{last};"),
    });
    let calls = std::mem::take(&mut writer.text);
    if let Some(shape) = &subject.result
        && !writer.check(&Place::new("the result", "seamline_result", prototype.result), shape)
    {
        add_note(notes, format!("the result of `{name}` is not compared, since it holds no numbers"));
    }
    for (effect, shape) in &subject.effects {
        match roots.remove(effect.as_str()).or_else(|| Some((effect.clone(), global(effect)?))) {
            Some((code, ty)) => _ = writer.check(&Place::new(effect, &code, ty), shape),
            None => {
                add_note(notes, format!("what `{name}` leaves in `{effect}` is not compared: a test cannot name it"))
            }
        }
    }
    Ok(Body { calls, checks: writer.text })
}

struct Writer<'a> {
    types: &'a SourceTypes,
    outline: &'a Outline,
    test: &'a Test,
    watch: Watch,
    /// If so, what pointers point to is on the heap.
    may_free: bool,
    text: String,
    names: BTreeSet<String>,
    /// The variables that pointers were given to point to, by the pointers' labels.
    objects: BTreeMap<String, String>,
}

#[derive(Clone)]
struct Place {
    /// As the user knows it.
    label: String,
    code: String,
    ty: TypeId,
    /// Inside a list, an effect is what a pointer leads to after the call. Elsewhere it is what it led to before.
    is_in_list: bool,
}

impl Place {
    fn new(label: &str, code: &str, ty: TypeId) -> Place {
        Place { label: label.into(), code: code.into(), ty, is_in_list: false }
    }

    fn item(&self, index: usize, ty: TypeId, capacity: usize) -> Place {
        let [label, code] = [&self.label, &self.code].map(|whole| format!("{whole}[{index}]"));
        Place { label, code, ty, is_in_list: self.is_in_list || capacity > 1 }
    }
}

impl Writer<'_> {
    fn line(&mut self, line: String) {
        self.text += &format!("    {line}\n");
    }

    fn variable(&mut self, label: &str) -> String {
        fresh_identifier(&format!("seamline_in_{label}"), &mut self.names)
    }

    fn argument(&mut self, name: &str, ty: TypeId, shape: &Shape) -> Written {
        match self.types[ty] {
            SourceType::Struct { .. } | SourceType::Union { .. } => {
                let (spelled, variable) = (type_name(ty, self.types, self.outline)?, self.variable(name));
                let value = self.value(&Place::new(name, &format!("(*({spelled} *)0)"), ty), shape)?;
                self.line(format!("{spelled} {variable} = {value};"));
                Ok(variable)
            }
            _ => self.value(&Place::new(name, "", ty), shape),
        }
    }

    /// An initializer. The place's code only tells its type, and is empty for a parameter.
    fn value(&mut self, place: &Place, shape: &Shape) -> Written {
        let cells = &self.test.cells;
        Ok(match (shape, &self.types[place.ty]) {
            (&Shape::Leaf(cell, scalar), _) => literal(scalar, cells[cell]),
            (&Shape::Wide { low, high, signed }, _) => {
                let bits = wide(cells[low], cells[high], signed);
                format!("({})((unsigned __int128){}ULL << 64 | {}ULL)", integer(128, signed), bits >> 64, bits as u64)
            }
            (Shape::Nothing, SourceType::Array { .. }) => "{}".into(),
            (Shape::Nothing, _) => "0".into(),
            (_, &SourceType::Pointer { pointee, .. }) => format!("(void *){}", self.object(place, pointee, shape)?),
            (Shape::List { items, .. }, &SourceType::Array { element, .. }) => {
                listed("{", &self.items(place, element, items)?, "}")
            }
            (Shape::Record(fields), ty) => {
                let mut values = Vec::new();
                for (name, shape) in fields.iter().filter(|(_, shape)| *shape != Shape::Nothing) {
                    let field = self.field(place, name).ok_or(format!("has no type for `{}.{name}`", place.label))?;
                    let designator = if is_complex(ty) { String::new() } else { format!(".{name} = ") };
                    values.push(designator + &self.value(&field, shape)?);
                }
                if is_complex(ty) { listed("__builtin_complex(", &values, ")") } else { listed("{", &values, "}") }
            }
            _ => return Err(format!("takes `{}`, whose value cannot be written in C", place.label)),
        })
    }

    fn items(&mut self, list: &Place, ty: TypeId, items: &[Shape]) -> Written<Vec<String>> {
        items.iter().enumerate().map(|(k, item)| self.value(&list.item(k, ty, items.len()), item)).collect()
    }

    /// Declares what a pointer points to, and gives its name.
    fn object(&mut self, pointer: &Place, pointee: TypeId, shape: &Shape) -> Written {
        let spelled = match (&self.types[pointee], shape.parts().next()) {
            (SourceType::Void, Some(&Shape::Leaf(_, scalar))) => scalar_name(scalar),
            (SourceType::Void, _) => return Err(format!("takes `{}`, a `void *` to more than numbers", pointer.label)),
            (ty, _) if pointer.code.is_empty() || ty.scalar().is_some() => self.full_type_name(pointee)?,
            _ => format!("__typeof__(*{})", pointer.code),
        };
        let list = Place { code: format!("(({spelled} *)0)"), ..pointer.clone() };
        let (items, is_string) = match shape {
            Shape::List { items, length } => (self.test.used(items, *length), matches!(length, Length::Cell(_))),
            only => (std::slice::from_ref(only), false),
        };
        let value = if is_string && spelled == "char" {
            string(items.iter().flat_map(|item| item.leaves("")).map(|leaf| self.test.cells[leaf.index] as u8))
        } else {
            listed("{", &self.items(&list, pointee, items)?, "}")
        };
        let (variable, count) = (self.variable(&pointer.label), items.len() + usize::from(is_string));
        // The sanitizers see more of an overrun on the heap. Where there is nothing, the pointer is just past a byte.
        if self.watch == Watch::Nothing && count == 0 && !self.may_free {
            self.line(format!("{spelled} *{variable} = (void *)((char *)seamline_on_heap(0, 0) + 1);"));
        } else if self.may_free || self.watch == Watch::Nothing {
            self.line(format!("{spelled} {variable}_0[{count}] = {value};"));
            self.line(format!("{spelled} *{variable} = seamline_on_heap({variable}_0, sizeof {variable}_0);"));
            self.names.insert(format!("{variable}_0"));
        } else {
            self.line(format!("{spelled} {variable}[{}] = {value};", count.max(1)));
        }
        self.objects.insert(pointer.label.clone(), variable.clone());
        Ok(variable)
    }

    /// With what its pointers point to.
    fn full_type_name(&self, ty: TypeId) -> Written {
        match self.types[ty] {
            SourceType::Pointer { pointee, .. } => Ok(format!("__typeof__({} *)", self.full_type_name(pointee)?)),
            _ => type_name(ty, self.types, self.outline),
        }
    }

    fn field(&self, owner: &Place, name: &str) -> Option<Place> {
        let code = match name {
            "re" if is_complex(&self.types[owner.ty]) => format!("__real__ {}", owner.code),
            "im" if is_complex(&self.types[owner.ty]) => format!("__imag__ {}", owner.code),
            _ => format!("{}.{name}", owner.code),
        };
        let label = owner.label.strip_suffix("[0]").map_or(format!("{}.", owner.label), |it| format!("{it}->")) + name;
        Some(Place { label, code, ty: field_type(self.types, owner.ty, name)?, ..*owner })
    }

    /// Sets a global. What is no input keeps its initial value. One from outside may be declared `const`.
    fn assign(&mut self, place: &Place, shape: &Shape, is_outside: bool) -> Written<()> {
        match (shape, &self.types[place.ty]) {
            _ if is_outside => {
                let (value, variable, name) = (self.value(place, shape)?, self.variable(&place.label), &place.code);
                self.line(format!("__typeof__({name}) {variable} = {value};"));
                self.line(format!("seamline_copy((void *)&{name}, &{variable}, sizeof {variable});"));
            }
            (Shape::Nothing, _) => {}
            (Shape::List { items, .. }, &SourceType::Array { element, .. }) => {
                for (k, item) in items.iter().enumerate() {
                    self.assign(&place.item(k, element, items.len()), item, false)?;
                }
            }
            (Shape::Record(fields), SourceType::Struct { .. } | SourceType::Union { .. }) => {
                for (name, shape) in fields {
                    self.field(place, name).map_or(Ok(()), |field| self.assign(&field, shape, false))?;
                }
            }
            _ => {
                let value = self.value(place, shape)?;
                self.line(format!("{} = {value};", place.code));
            }
        }
        Ok(())
    }

    fn supply(&mut self, feed: &Feed, (name, shape): &(String, Shape)) -> Written<()> {
        let Shape::List { items, length } = shape else { return Ok(()) };
        let items = self.test.used(items, *length);
        let (spelled, values) = match feed.item {
            Some(ty) => (type_name(ty, self.types, self.outline)?, self.items(&Place::new(name, "", ty), ty, items)?),
            None => {
                let bytes = items.iter().flat_map(|item| item.leaves("")).map(|leaf| self.test.cells[leaf.index]);
                (integer(8, false), bytes.map(|byte| byte.to_string()).collect())
            }
        };
        let mut counts: Vec<String> = feed.counts.iter().map(usize::to_string).collect();
        if counts.iter().all(|count| *count == counts[0]) {
            counts.truncate(1);
        }
        let (variable, per_call) = (self.variable(name), self.variable(&format!("{name} per call")));
        self.line(format!("{spelled} {variable}[] = {};", listed("{", &values, "}")));
        self.line(format!("unsigned {per_call}[] = {};", listed("{", &counts, "}")));
        let (name, length, calls) = (string(name.bytes()), values.len(), counts.len());
        self.line(format!("seamline_supply({name}, {variable}, sizeof *{variable}, {length}, {per_call}, {calls});"));
        Ok(())
    }

    /// Whether there is anything to compare.
    fn check(&mut self, place: &Place, shape: &Shape) -> bool {
        let (words, before, label) = (&self.test.words, self.text.len(), string(place.label.bytes()));
        match (shape, &self.types[place.ty]) {
            (&Shape::Leaf(word, _), _) if self.watch == Watch::Word(word) => {
                self.line(format!("seamline_observe({});", place.code));
            }
            (&Shape::Leaf(word, scalar), _) if self.watch == Watch::Nans && scalar.number(words[word]).is_nan() => {
                self.line(format!("seamline_number({label}, {});", place.code));
            }
            (Shape::Leaf(..) | Shape::Wide { .. }, _) if self.watch != Watch::Everything => {}
            (&Shape::Leaf(word, scalar), _) => {
                let kind = match scalar {
                    Scalar::F32 | Scalar::F64 => "float",
                    Scalar::Int { signed: true, .. } => "signed",
                    _ => "unsigned",
                };
                self.line(format!("seamline_{kind}({label}, {}, {});", place.code, literal(scalar, words[word])));
            }
            (&Shape::Wide { low, high, signed }, _) => {
                let bits = wide(words[low], words[high], signed);
                for (half, shift) in [("low", 0), ("high", 64)] {
                    let (got, expected) = (format!("{} >> {shift}", place.code), (bits >> shift) as u64);
                    self.line(format!("seamline_unsigned({label} \" ({half} half)\", {got}, {expected}ULL);"));
                }
            }
            (_, &SourceType::Pointer { pointee, .. }) => self.check_object(place, pointee, shape),
            (Shape::List { items, .. }, &SourceType::Array { element, .. }) => {
                items.iter().enumerate().for_each(|(k, it)| _ = self.check(&place.item(k, element, items.len()), it));
            }
            _ => {
                for (name, shape) in fields_of(shape) {
                    self.field(place, &name).map(|field| self.check(&field, shape));
                }
            }
        }
        self.text.len() > before
    }

    fn check_object(&mut self, pointer: &Place, pointee: TypeId, shape: &Shape) {
        // What was freed is recorded as zeros.
        let mut is_live = !self.may_free;
        shape.for_each_output(&self.test.cells, &self.test.words, &mut |word, _| is_live |= self.test.words[word] != 0);
        let Some(given) = self.objects.get(&pointer.label).filter(|_| is_live) else { return };
        let code =
            if pointer.is_in_list { format!("((__typeof__(&*{given})){})", pointer.code) } else { given.clone() };
        let list = Place { code, ..pointer.clone() };
        let (items, capacity) = match shape {
            Shape::List { items, length } => (self.test.used(items, *length), items.len()),
            only => (std::slice::from_ref(only), 1),
        };
        items.iter().enumerate().for_each(|(k, item)| _ = self.check(&list.item(k, pointee, capacity), item));
    }
}

fn scalar_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "_Bool".into(),
        Scalar::Int { bits, signed } => integer(bits, signed),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
    }
}

fn is_complex(ty: &SourceType) -> bool {
    matches!(ty, SourceType::Struct { name, .. } if name.ends_with(" complex"))
}

/// Looks into anonymous members too.
fn field_type(types: &SourceTypes, owner: TypeId, name: &str) -> Option<TypeId> {
    let (SourceType::Struct { fields, .. } | SourceType::Union { fields, .. }) = &types[owner] else { return None };
    fields.iter().find_map(|field: &Field| match field.name.as_str() {
        "" => field_type(types, field.ty, name),
        own => (own == name).then_some(field.ty),
    })
}
