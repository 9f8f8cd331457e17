//! Types that a contract names, in casts, `sizeof` and quantifiers.

use ir::{SourceType, Type, TypeId};

use super::{Checked, Checker, number, truth};
use crate::parse::{Expr, Form, TypeName};
use crate::source::{Problem, Span};
use crate::{IntRange, Kind, Term, Ty};

/// Whether a name is a type even where no header declares it.
pub fn is_standard_type(name: &str) -> bool {
    matches!(name, "integer" | "real" | "boolean" | "bool") || standard_integer(name, 64).is_some()
}

/// The width of a type of `<stdint.h>` or `<stddef.h>`, and whether it is signed.
fn standard_integer(name: &str, pointer_bits: u8) -> Option<(u8, bool)> {
    match name {
        "size_t" | "uintptr_t" => Some((pointer_bits, false)),
        "ssize_t" | "ptrdiff_t" | "intptr_t" => Some((pointer_bits, true)),
        _ => {
            let bits = name.strip_prefix('u').unwrap_or(name).strip_prefix("int")?.strip_suffix("_t")?.parse().ok()?;
            matches!(bits, 8 | 16 | 32 | 64).then_some((bits, !name.starts_with('u')))
        }
    }
}

/// The values of an integer type.
pub fn integer_range(ty: &SourceType) -> Option<IntRange> {
    match *ty {
        SourceType::Bool => Some(IntRange::BOOL),
        SourceType::Char => Some(IntRange { low: 0, high: u32::from(char::MAX).into() }),
        SourceType::Int { bits, signed, .. } | SourceType::Enum { bits, signed, .. } => {
            Some(IntRange::of_type(bits, signed))
        }
        _ => None,
    }
}

pub fn unsigned_bits(ty: &SourceType) -> Option<u8> {
    if let SourceType::Int { bits: bits @ 32..=64, signed: false, .. } = *ty { Some(bits) } else { None }
}

impl Checker<'_> {
    pub(super) fn intern(&mut self, ty: SourceType) -> TypeId {
        let types = &mut self.scope.program().types;
        let known = types.iter().find(|(_, other)| **other == ty).map(|(id, _)| id);
        known.unwrap_or_else(|| types.push(ty))
    }

    pub(super) fn resolve_type(&mut self, name: &TypeName) -> Result<TypeId, Problem> {
        let base = match self.language_type(&name.base) {
            Some(ty) => Some(self.intern(ty)),
            None => self.scope.type_named(&name.base).or_else(|| self.primitive(&name.base).map(|ty| self.intern(ty))),
        };
        let base = base.ok_or_else(|| {
            let problem = name.span.error(format!("the contract uses the type `{}`, which is not defined", name.base));
            let known = ["integer", "real", "int", "long", "unsigned", "float", "double", "size_t"];
            problem.suggest(&name.base, known, "a quantifier ranges over `integer` or `real`".into())
        })?;
        Ok((0..name.pointers).fold(base, |pointee, _| self.intern(SourceType::Pointer { pointee, to_const: false })))
    }

    /// A type that needs no declaration.
    pub(super) fn language_type(&mut self, name: &str) -> Option<SourceType> {
        let pointer_bits = 8 * self.scope.program().target.pointer_bytes;
        let count = |word: &str| name.split(' ').filter(|&other| other == word).count();
        let mut width_of = |name: &str, otherwise: u8| match self.scope.type_named(name).map(|ty| self.source_type(ty))
        {
            Some(SourceType::Int { bits, .. }) => bits,
            _ => otherwise,
        };
        let bits = match name {
            "void" => return Some(SourceType::Void),
            "_Bool" | "bool" | "boolean" => return Some(SourceType::Bool),
            "float" => return Some(SourceType::Float(Type::F32)),
            "double" | "long double" => return Some(SourceType::Float(Type::F64)),
            "real" => return self.scope.type_named(name).is_none().then_some(SourceType::Float(Type::F64)),
            "integer" => 128,
            _ if count("__int128") > 0 => 128,
            _ if count("char") > 0 => 8,
            _ if count("short") > 0 => 16,
            _ if count("long") > 1 => 64,
            _ if count("long") > 0 => width_of("long", pointer_bits.max(32)),
            _ if count("int") + count("signed") + count("unsigned") > 0 => width_of("int", pointer_bits.min(32)),
            _ => {
                let (bits, signed) = standard_integer(name, pointer_bits)?;
                return Some(SourceType::Int { bits, signed, is_char: false });
            }
        };
        Some(SourceType::Int { bits, signed: count("unsigned") == 0, is_char: name == "char" })
    }

    pub(super) fn cast(&mut self, name: &TypeName, operand: &Expr) -> Checked {
        let ty = self.resolve_type(name)?;
        let value = self.value(operand)?;
        self.cast_to(ty, value, operand.span)
    }

    pub(super) fn cast_to(&mut self, ty: TypeId, value: Term, span: Span) -> Checked {
        let target = self.source_type(ty);
        let term = match (integer_range(&target), value.ty) {
            (Some(range), Ty::Int(from)) if target != SourceType::Bool && !from.is_within(range) => {
                match value.constant() {
                    _ if range.high == i128::MAX => value.converted(Ty::Int(range)),
                    Some(constant) => Term::int(range.wrap(constant)),
                    None => Term::new(Kind::Wrap, vec![value], Ty::Int(range)),
                }
            }
            (Some(_), Ty::Pointer(_)) if target != SourceType::Bool => {
                return Err(span.undecided("casts a pointer to an integer"));
            }
            _ => self.coerce(value, ty, span)?,
        };
        Ok(Term { unsigned_bits: unsigned_bits(&target), ..term })
    }

    /// Converts a value as passing it for a parameter does, except that integers do not wrap.
    pub(super) fn coerce(&mut self, value: Term, ty: TypeId, span: Span) -> Checked {
        let target = self.source_type(ty);
        match (&target, value.ty) {
            (SourceType::Bool, _) => Ok(truth(value, span)?.converted(Ty::Int(IntRange::BOOL))),
            (SourceType::Float(Type::F32), _) => Ok(round_to_float(number(value, span)?.converted(Ty::Real))),
            (SourceType::Float(_), _) => Ok(number(value, span)?.converted(Ty::Real)),
            (&SourceType::Pointer { pointee, .. }, _) if value.constant() == Some(0) || value.kind == Kind::Null => {
                Ok(Term::new(Kind::Null, Vec::new(), Ty::Pointer(pointee)))
            }
            (&SourceType::Pointer { pointee, .. }, Ty::Pointer(from)) => {
                let is_same = self.source_type(pointee) == self.source_type(from);
                Ok(if is_same { value } else { value.converted(Ty::Pointer(pointee)) })
            }
            (SourceType::Pointer { .. }, _) => Err(span.error("a pointer is needed here")),
            (SourceType::Struct { .. } | SourceType::Union { .. } | SourceType::Choice(_), from) => match from {
                Ty::Place(from) if self.size(from, span)? == self.size(ty, span)? => self.read_whole(value, span),
                _ => Err(span.error("this is not the struct that is needed here")),
            },
            _ => match integer_range(&target) {
                Some(range) => Ok(number(value, span)?.converted(Ty::Int(range))),
                None => Err(span.undecided("uses a type that seamline has no values of")),
            },
        }
    }

    pub(super) fn size_of(&mut self, expr: &Expr) -> Checked {
        let ty = match &expr.form {
            Form::SizeOfType(name) if name.base == "long double" && name.pointers == 0 => None,
            Form::SizeOfType(name) => Some(self.resolve_type(name)?),
            _ => match self.term(&expr.operands[0])?.ty {
                Ty::Place(ty) => Some(ty),
                _ => None,
            },
        };
        let ty = ty.ok_or_else(|| expr.span.undecided("takes a size that seamline does not know"))?;
        Ok(Term::int(self.size(ty, expr.span)?.into()))
    }

    /// The size of a type. That of `void` is 1, as in GNU C.
    pub(super) fn size(&mut self, ty: TypeId, span: Span) -> Result<u64, Problem> {
        let program = self.scope.program();
        match &program.types[ty] {
            SourceType::Void => Ok(1),
            ty => ty.size(&program.types, program.target).ok_or_else(|| span.undecided("uses a type of unknown size")),
        }
    }
}

pub fn round_to_float(real: Term) -> Term {
    match real.kind {
        Kind::Real(value) => Term::real((value as f32).into()),
        _ => Term::new(Kind::RoundToFloat, vec![real], Ty::Real),
    }
}
