//! Types, and the places inside a variable.

use std::fmt;

use rand::Rng;

use super::{Generator, Variable};

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Bool,
    Int { bits: u32, signed: bool },
    F32,
    F64,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Number(Number),
    Array(Box<Type>, usize),
    Record(usize),
    /// The prelude's union.
    Pun,
}

/// Each field with its width, if it is a bit-field.
pub type Record = Vec<(Type, Option<u32>)>;

pub struct Place {
    pub text: String,
    pub ty: Type,
    /// False for a bit-field or a member of the union.
    pub addressable: bool,
}

const PUN_MEMBERS: [(&str, Number, usize); 6] = [
    ("whole", Number::U64, 0),
    ("words", Number::Int { bits: 32, signed: false }, 2),
    ("halves", Number::Int { bits: 16, signed: true }, 4),
    ("bytes", Number::Int { bits: 8, signed: false }, 8),
    ("real", Number::F64, 0),
    ("singles", Number::F32, 2),
];

impl Number {
    pub const I32: Number = Number::Int { bits: 32, signed: true };
    pub const U64: Number = Number::Int { bits: 64, signed: false };

    pub fn is_float(self) -> bool {
        matches!(self, Number::F32 | Number::F64)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Number::Bool => f.write_str("_Bool"),
            Number::Int { bits, signed } => write!(f, "{}int{bits}_t", if signed { "" } else { "u" }),
            Number::F32 => f.write_str("float"),
            Number::F64 => f.write_str("double"),
        }
    }
}

impl Type {
    pub fn declare(&self, name: &str) -> String {
        match self {
            Type::Number(number) => format!("{number} {name}"),
            Type::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Type::Record(index) => format!("struct record{index} {name}"),
            Type::Pun => format!("union pun {name}"),
        }
    }
}

impl Generator {
    pub(super) fn integer(&mut self) -> Number {
        Number::Int { bits: self.pick(&[8, 16, 32, 32, 64, 64]), signed: self.chance(2) }
    }

    pub(super) fn number(&mut self) -> Number {
        match self.rng.random_range(0..12) {
            0 => Number::Bool,
            1..3 => Number::F32,
            3..6 => Number::F64,
            _ => self.integer(),
        }
    }

    /// Something that can be assigned, passed and returned.
    pub(super) fn value_type(&mut self) -> Type {
        match self.rng.random_range(0..8) {
            0 => Type::Pun,
            1..4 if !self.records.is_empty() => Type::Record(self.rng.random_range(0..self.records.len())),
            _ => Type::Number(self.number()),
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        let ty = self.value_type();
        if self.chance(4) { Type::Array(Box::new(ty), self.rng.random_range(1..5)) } else { ty }
    }

    pub(super) fn define_record(&mut self) {
        let bit_fields = self.chance(2);
        let mut fields = Record::new();
        for _ in 0..self.rng.random_range(1..if bit_fields { 7 } else { 4 }) {
            fields.push(match self.integer() {
                number @ Number::Int { bits, .. } if bit_fields && !self.chance(4) => {
                    (Type::Number(number), Some(self.rng.random_range(1..=bits)))
                }
                _ if self.chance(3) => (self.any_type(), None),
                _ => (Type::Number(self.number()), None),
            });
        }
        let declare = |(index, (ty, width)): (usize, &(Type, Option<u32>))| {
            format!(
                "{}{}; ",
                ty.declare(&format!("f{index}")),
                width.map_or(String::new(), |width| format!(" : {width}"))
            )
        };
        let members: String = fields.iter().enumerate().map(declare).collect();
        self.line(format!("struct record{} {{ {members}}};", self.records.len()));
        self.records.push(fields);
    }

    /// Goes down into a variable until it meets `wanted`, or a number.
    pub(super) fn place_in(&mut self, variable: &Variable, wanted: Option<&Type>) -> Place {
        let mut place = Place { text: variable.name.clone(), ty: variable.ty.clone(), addressable: true };
        while Some(&place.ty) != wanted {
            let (step, ty) = match place.ty.clone() {
                Type::Number(_) => break,
                Type::Array(element, length) => (self.subscript(length), *element),
                Type::Record(record) => {
                    let index = self.rng.random_range(0..self.records[record].len());
                    let (ty, width) = self.records[record][index].clone();
                    place.addressable = width.is_none();
                    (format!(".f{index}"), ty)
                }
                Type::Pun => {
                    let (name, number, length) = self.pick(&PUN_MEMBERS);
                    place.addressable = false;
                    let subscript = if length > 0 { self.subscript(length) } else { String::new() };
                    (format!(".{name}{subscript}"), Type::Number(number))
                }
            };
            place.text += &step;
            place.ty = ty;
        }
        place
    }

    fn subscript(&mut self, length: usize) -> String {
        let is_index = |variable: &&Variable| matches!(variable.ty, Type::Number(Number::Int { .. }));
        let indices: Vec<String> = self.variables.iter().filter(is_index).map(|it| it.name.clone()).collect();
        match indices.is_empty() || !self.chance(3) {
            true => format!("[{}]", self.rng.random_range(0..length)),
            false => format!("[(uint32_t){} % {length}]", self.pick(&indices)),
        }
    }

    /// A writable, addressable place of this type among the first `visible` variables.
    pub(super) fn place_of(&mut self, ty: &Type, visible: usize) -> Option<String> {
        (0..20).find_map(|_| {
            let variable = self.variables[..visible].get(self.rng.random_range(0..visible.max(1)))?.clone();
            let place = self.place_in(&variable, Some(ty));
            (variable.writable && place.addressable && place.ty == *ty).then_some(place.text)
        })
    }

    /// An expression or a list in braces, which may leave the last members to be zero.
    pub(super) fn initializer(&mut self, ty: &Type) -> String {
        let members: Vec<Type> = match ty {
            &Type::Number(number) if self.variables.is_empty() => return self.literal(number),
            &Type::Number(number) => return self.expression(number, 1),
            Type::Array(element, length) => vec![(**element).clone(); *length],
            Type::Record(record) => self.records[*record].iter().map(|(ty, _)| ty.clone()).collect(),
            Type::Pun => vec![Type::Number(Number::U64)],
        };
        let count = if self.chance(2) { 1 } else { members.len() };
        let values: Vec<String> = members[..count].iter().map(|member| self.initializer(member)).collect();
        format!("{{{}}}", values.join(", "))
    }
}
