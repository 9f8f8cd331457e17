//! Rust's references, slices and enums.

use ir::{Choice, Field, Program, Sequence, SourceType, SourceTypes, TypeId};

use super::memory::address;
use super::{Checked, Checker};
use crate::parse::{Expr, Form};
use crate::source::{Problem, Span, quoted_list};
use crate::{IntRange, Kind, Relation, Term, Ty};

/// Whether a value of this type frees what it points to: a `Box`, a `Vec` or a `String`.
pub fn is_owner(ty: &SourceType) -> bool {
    match ty {
        SourceType::Sequence(Sequence { name, capacity_offset, .. }) => {
            capacity_offset.is_some() || name.split('<').next().is_some_and(|head| head.ends_with("Box"))
        }
        SourceType::Reference { owned, .. } => *owned,
        _ => false,
    }
}

/// Whether a type has one value, which says nothing.
pub fn is_unit(ty: &SourceType) -> bool {
    matches!(ty, SourceType::Void | SourceType::Struct { size: 0, .. } | SourceType::Opaque { size: Some(0), .. })
}

/// Whether a function that is given a value of this type may free or change memory.
fn is_consumed(types: &SourceTypes, ty: TypeId, depth: usize) -> bool {
    let in_field = |field: &Field| is_consumed(types, field.ty, depth + 1);
    match &types[ty] {
        ty if depth > 32 || is_owner(ty) => true,
        SourceType::Reference { mutable, .. } | SourceType::Sequence(Sequence { mutable, .. }) => *mutable,
        SourceType::Array { element, .. } => is_consumed(types, *element, depth + 1),
        SourceType::Struct { fields, .. } => fields.iter().any(in_field),
        SourceType::Choice(choice) => choice.variants.iter().flat_map(|variant| &variant.fields).any(in_field),
        _ => false,
    }
}

impl Term {
    /// The name of the field that holds the length of a sequence.
    pub const LENGTH: &str = "len()";

    /// The place that this pointer points to.
    pub fn pointee(self, ty: TypeId) -> Term {
        Term::new(Kind::Element, vec![self, Term::int(0)], Ty::Place(ty))
    }

    /// The places of the pointer and the length in the place of a sequence. The pointer's field has no name.
    pub fn sequence_fields(&self, sequence: &Sequence, program: &mut Program) -> [Term; 2] {
        let pointer = SourceType::Pointer { pointee: sequence.element, to_const: false };
        let length = SourceType::Int { bits: 8 * program.target.pointer_bytes, signed: false, is_char: false };
        [("", pointer, sequence.pointer_offset), (Term::LENGTH, length, sequence.length_offset)].map(
            |(name, ty, at)| {
                let known = program.types.iter().find(|(_, other)| **other == ty).map(|(id, _)| id);
                let ty = known.unwrap_or_else(|| program.types.push(ty));
                Term::field(self.clone(), &Field { name: name.into(), ty, bit_offset: 8 * at, bit_width: None })
            },
        )
    }

    /// The index of the variant in this place.
    pub fn variant(self, choice: &Choice) -> Term {
        let high = choice.variants.len().max(1) as i128 - 1;
        Term::new(Kind::Variant, vec![self], Ty::Int(IntRange { low: 0, high }))
    }

    /// This place, as the owner of one variant's fields.
    pub fn as_variant(self, choice: &Choice, index: usize) -> Term {
        let (name, ty) = (choice.variants[index].name.clone(), self.ty);
        Term::new(Kind::AsVariant { index, name }, vec![self], ty)
    }
}

impl Checker<'_> {
    pub(super) fn place_type(&mut self, term: &Term) -> Option<SourceType> {
        if let Ty::Place(ty) = term.ty { Some(self.source_type(ty)) } else { None }
    }

    /// Follows references to the end.
    pub(super) fn referent(&mut self, mut place: Term, span: Span) -> Checked {
        while let Some(SourceType::Reference { pointee, .. }) = self.place_type(&place) {
            if place.depth > 2 * crate::parse::MAX_DEPTH {
                return Err(crate::parse::too_deep(span));
            }
            place = Term::new(Kind::Read, vec![self.as_of_now(place, span)?], Ty::Pointer(pointee)).pointee(pointee);
        }
        Ok(place)
    }

    /// The place that an expression names, behind any references and any `&`.
    pub(super) fn receiver(&mut self, expr: &Expr) -> Checked {
        let term = self.term(if expr.form == Form::AddressOf { &expr.operands[0] } else { expr })?;
        self.referent(term, expr.span)
    }

    /// A pointer to the first item of an array or a sequence, and how many there are.
    pub(super) fn items(&mut self, place: &Term, span: Span) -> Result<Option<(Term, Term)>, Problem> {
        Ok(match self.place_type(place) {
            Some(SourceType::Array { length: Some(length), .. }) => {
                Some((self.read(place.clone(), span)?, Term::int(length.into())))
            }
            Some(SourceType::Sequence(sequence)) => {
                let [start, length] = place.sequence_fields(&sequence, self.scope.program());
                Some((self.read(start, span)?, self.read(length, span)?))
            }
            _ => None,
        })
    }

    /// Whether a place or a pointer leads into memory that a parameter owns. The function may have freed that, and
    /// like the rest of what is passed by value it means its value on entry.
    pub(super) fn is_moved(&mut self, term: &Term) -> bool {
        match (&term.kind, term.operands.first()) {
            (Kind::Variable(_), _) => true,
            (Kind::Read, Some(place)) => {
                let place = if place.kind == Kind::Before { &place.operands[0] } else { place };
                let is_inner = matches!(&place.kind, Kind::Field { name, .. } if name.is_empty());
                let holder = if is_inner { &place.operands[0] } else { place };
                self.place_type(holder).is_some_and(|ty| is_owner(&ty)) && self.is_moved(holder)
            }
            (
                Kind::Field { .. } | Kind::Element | Kind::Address | Kind::AsVariant { .. } | Kind::Before,
                Some(inner),
            ) => self.is_moved(inner),
            _ => false,
        }
    }

    /// What a call passes for a parameter of this type. A borrow need not be written.
    pub(super) fn argument(&mut self, expr: &Expr, ty: TypeId) -> Checked {
        let span = expr.span;
        if is_consumed(&self.scope.program().types, ty, 0) {
            return Err(span.undecided("passes a value that the function it calls may change or free"));
        }
        match self.source_type(ty) {
            SourceType::Reference { pointee, .. } => {
                let place = self.receiver(expr)?;
                match place.ty {
                    Ty::Place(from) if self.size(from, span)? == self.size(pointee, span)? => {
                        let pointer = address(place, span)?;
                        if self.is_moved(&pointer) && is_consumed(&self.scope.program().types, from, 0) {
                            return Err(span.undecided("lends a value that was moved into the function"));
                        }
                        if self.is_moved(&pointer) { self.as_of_now(pointer, span) } else { Ok(pointer) }
                    }
                    Ty::Place(_) => Err(span.error("this is not of the type that is borrowed here")),
                    _ => Err(span.undecided("borrows a value that is in no variable")),
                }
            }
            SourceType::Sequence(sequence) => {
                let place = self.receiver(expr)?;
                let (start, length) = self.items(&place, span)?.ok_or_else(|| span.error("a slice is needed here"))?;
                if !matches!(start.ty, Ty::Pointer(item) if self.size(item, span)? == self.size(sequence.element, span)?)
                {
                    return Err(span.error("these items are not of the type that is needed here"));
                }
                Ok(Term::new(Kind::Slice, vec![self.as_of_now(start, span)?, length], Ty::Place(ty)))
            }
            SourceType::Array { .. } => match self.receiver(expr)? {
                place if matches!(place.ty, Ty::Place(from) if self.size(from, span)? == self.size(ty, span)?) => {
                    self.as_of_now(place, span)
                }
                _ => Err(span.error("this is not the array that is needed here")),
            },
            _ => {
                let value = self.value(expr)?;
                self.coerce(value, ty, span)
            }
        }
    }

    /// Whether the enum in a place holds the variant with this index.
    pub(super) fn holds(&mut self, place: Term, choice: &Choice, index: usize, span: Span) -> Checked {
        Ok(Term::compare(Relation::Equal, self.as_of_now(place, span)?.variant(choice), Term::int(index as i128)))
    }

    /// The place of one field of a variant.
    pub(super) fn payload(&mut self, place: Term, choice: &Choice, index: usize, field: &Field, span: Span) -> Checked {
        Ok(Term::field(self.as_of_now(place, span)?.as_variant(choice, index), field))
    }

    /// `x == None`, `x != Mode::Fast` or `x == Some(3)`, where the type of `x` has such a variant.
    pub(super) fn variant_test(&mut self, relations: &[Relation], sides: &[Expr]) -> Result<Option<Term>, Problem> {
        let &[relation @ (Relation::Equal | Relation::Unequal)] = relations else { return Ok(None) };
        for (value, pattern) in [(&sides[0], &sides[1]), (&sides[1], &sides[0])] {
            if let Some(test) =
                self.variant_name(pattern).map(|name| self.matches(value, name, pattern)).transpose()?.flatten()
            {
                return Ok(Some(if relation == Relation::Equal { test } else { test.negated() }));
            }
        }
        Ok(None)
    }

    /// The last part of a path that may name a variant.
    fn variant_name<'e>(&self, pattern: &'e Expr) -> Option<&'e str> {
        let (Form::Name(path) | Form::Call(path)) = &pattern.form else { return None };
        let is_prelude = matches!(path.as_str(), "None" | "Some" | "Ok" | "Err");
        let name = path.rsplit_once("::").map(|(_, name)| name).or(is_prelude.then_some(path))?;
        name.starts_with(char::is_uppercase).then_some(name)
    }

    fn matches(&mut self, value: &Expr, name: &str, pattern: &Expr) -> Result<Option<Term>, Problem> {
        let (Ok(place), span) = (self.receiver(value), pattern.span) else { return Ok(None) };
        let choice = match self.place_type(&place) {
            Some(SourceType::Choice(choice)) => choice,
            Some(SourceType::Enum { variants, bits, signed, .. }) => {
                let Some(&(_, number)) = variants.iter().find(|(other, _)| other == name) else { return Ok(None) };
                let number = Term::int(IntRange::of_type(bits, signed).wrap(number));
                return Ok(Some(Term::compare(Relation::Equal, self.read(place, span)?, number)));
            }
            _ => return Ok(None),
        };
        let names = || choice.variants.iter().map(|variant| variant.name.as_str());
        let Some(index) = names().position(|other| other == name) else {
            let otherwise = format!("the variants are {}", quoted_list(names()));
            return Err(span.error(format!("there is no variant `{name}`")).suggest(name, names(), otherwise));
        };
        let (fields, mut parts) =
            (&choice.variants[index].fields, vec![self.holds(place.clone(), &choice, index, span)?]);
        if matches!(pattern.form, Form::Call(_)) {
            super::call::expect_arguments(name, fields.len(), &pattern.operands, span)?;
        }
        for (field, wanted) in fields.iter().zip(&pattern.operands) {
            if !matches!(&wanted.form, Form::Name(name) if name == "_") {
                let held = self.payload(place.clone(), &choice, index, field, span)?;
                let (held, wanted) = (self.read(held, span)?, self.value(wanted)?);
                let (held, wanted) = self.unify(held, wanted, span)?;
                parts.push(Term::compare(Relation::Equal, held, wanted));
            }
        }
        Ok(Some(if parts.len() == 1 { parts.remove(0) } else { Term::condition(Kind::All, parts) }))
    }
}
