//! Places, pointers, and memory as it was on entry.

use ir::{Field, Global, SourceType, Type, TypeId};

use super::types::{integer_range, unsigned_bits};
use super::{Checked, Checker, Moment, integer};
use crate::parse::{Expr, Form};
use crate::source::{Problem, Span, quoted_list};
use crate::{IntRange, Kind, Operator, Term, Ty};

impl Checker<'_> {
    /// Follows references, reads a scalar place, and turns an array into a pointer. Anything else stays as it is.
    pub(super) fn read(&mut self, place: Term, span: Span) -> Checked {
        let place = self.referent(place, span)?;
        let Ty::Place(ty) = place.ty else { return Ok(place) };
        let source = self.source_type(ty);
        let ty = match source {
            _ if is_composite(&source) => return Ok(place),
            SourceType::Array { element, .. } => {
                return Ok(Term::new(Kind::Address, vec![place], Ty::Pointer(element)));
            }
            _ => value_type(&source, &place)
                .ok_or_else(|| span.undecided("reads a type that seamline has no values of"))?,
        };
        let term = match self.constant_value(&place, &source) {
            Some(constant) => constant,
            None => Term::new(Kind::Read, vec![self.as_of_now(place, span)?], ty),
        };
        Ok(Term { unsigned_bits: unsigned_bits(&source), ..term })
    }

    /// As `read`, but a struct or an array is taken as it is at the present moment too.
    pub(super) fn read_whole(&mut self, term: Term, span: Span) -> Checked {
        let term = self.referent(term, span)?;
        match term.ty {
            Ty::Place(ty) if self.source_type(ty).scalar().is_none() => self.as_of_now(term, span),
            _ => self.read(term, span),
        }
    }

    /// Where a place, or what a pointer points to, is to be read at the present moment.
    pub(super) fn as_of_now(&mut self, term: Term, span: Span) -> Checked {
        let is_old = self.moment == Moment::Old || self.moment == Moment::Return && self.is_moved(&term);
        let Some(anchor) = anchor(&term).filter(|_| is_old) else { return Ok(term) };
        if !is_known_on_entry(anchor) {
            return Err(span.undecided("reads `\\old` memory through a pointer that is not known on entry"));
        }
        let (anchor, ty) = (anchor.clone(), term.ty);
        Ok(Term::new(Kind::Before, vec![term, anchor], ty))
    }

    /// The value of a number in a constant global, so that it can bound an input.
    fn constant_value(&mut self, place: &Term, source: &SourceType) -> Option<Term> {
        let ty = source.scalar().filter(|&ty| ty != Type::Ptr && ty.bits() <= 64)?;
        let (global, offset) = self.fixed_address(place)?;
        let program = self.scope.program();
        let (data, size) = (&program.globals[global], program.target.size_of(ty));
        if !data.constant || offset.checked_add(size)? > data.size {
            return None;
        }
        let byte = |k: u64| u128::from(data.bytes.get((offset + k) as usize).copied().unwrap_or(0));
        let bits = (0..size).fold(0, |bits, k| bits | byte(k) << (8 * k));
        Some(
            integer_range(source)
                .map_or_else(|| Term::real(ty.float(bits)), |range| Term::int(range.wrap(bits as i128))),
        )
    }

    fn fixed_address(&mut self, term: &Term) -> Option<(Global, u64)> {
        let step = match (&term.kind, term.ty) {
            (Kind::Global(global), _) => return Some((*global, 0)),
            (Kind::Address, _) => 0,
            (Kind::Field { bit_offset, bit_width: None, .. }, _) => bit_offset / 8,
            (Kind::Element, Ty::Place(ty)) => {
                u64::try_from(term.operands[1].constant()?).ok()?.checked_mul(self.size(ty, term.span).ok()?)?
            }
            _ => return None,
        };
        let (global, offset) = self.fixed_address(&term.operands[0])?;
        Some((global, offset.checked_add(step)?))
    }

    /// `.` and `->` are both taken on a struct and on a pointer to one.
    pub(super) fn field(&mut self, owner: &Expr, name: &str, span: Span) -> Checked {
        let mut place = self.value(owner)?;
        if let Ty::Pointer(_) = place.ty {
            place = self.element(place, Term::int(0), owner.span)?;
        }
        let fields = if let Ty::Place(ty) = place.ty { self.fields(ty) } else { None };
        let fields = fields.ok_or_else(|| span.error(format!("`{name}` is asked of something that has no fields")))?;
        let mut members = Vec::new();
        self.list_members(fields, &[], &mut members);
        let Some((_, route)) = members.iter().find(|(other, _)| other == name) else {
            let names = || members.iter().map(|(name, _)| name.as_str());
            let otherwise = format!("the fields are {}", quoted_list(names()));
            return Err(span.error(format!("there is no field `{name}`")).suggest(name, names(), otherwise));
        };
        Ok(route.iter().fold(place, Term::field))
    }

    fn fields(&mut self, ty: TypeId) -> Option<Vec<Field>> {
        match self.source_type(ty) {
            SourceType::Struct { fields, .. } | SourceType::Union { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// Lists the named members, each with the anonymous ones that lead to it.
    fn list_members(&mut self, fields: Vec<Field>, route: &[Field], members: &mut Vec<(String, Vec<Field>)>) {
        for field in fields {
            let route = [route, std::slice::from_ref(&field)].concat();
            if !field.name.is_empty() {
                members.push((field.name, route));
            } else if let Some(inner) = self.fields(field.ty).filter(|_| route.len() < 32) {
                self.list_members(inner, &route, members);
            }
        }
    }

    /// `pointer[index]`, or `*pointer` with no index.
    pub(super) fn index(&mut self, pointer: &Expr, index: Option<&Expr>) -> Checked {
        let written = self.term(pointer)?;
        let place = self.referent(written.clone(), pointer.span)?;
        let base = match self.items(&place, pointer.span)? {
            Some((start, _)) if index.is_some() => start,
            _ if place != written => address(place, pointer.span)?,
            _ => self.read(place, pointer.span)?,
        };
        let index = index.map_or(Ok(Term::int(0)), |index| self.integer(index))?;
        self.element(base, index, pointer.span)
    }

    fn element(&mut self, pointer: Term, index: Term, span: Span) -> Checked {
        let (pointer, index) = split_offset(pointer, index);
        let Ty::Pointer(pointee) = pointer.ty else { return Err(span.error("this is not a pointer or an array")) };
        self.size(pointee, span)?;
        if pointer.kind == Kind::Address && pointer.operands[0].ty == Ty::Place(pointee) && index.constant() == Some(0)
        {
            return Ok(pointer.operands[0].clone());
        }
        Ok(Term::new(Kind::Element, vec![pointer, index], Ty::Place(pointee)))
    }

    pub(super) fn address_of(&mut self, operand: &Expr) -> Checked {
        let place = self.term(operand)?;
        address(place, operand.span)
    }

    pub(super) fn pointer_arithmetic(&mut self, operator: Operator, left: Term, right: Term) -> Checked {
        let span = left.span.to(right.span);
        let (pointer, step) = match (left.ty, right.ty, operator) {
            (Ty::Pointer(pointee), Ty::Pointer(_), Operator::Subtract) => {
                let size = Term::int(self.size(pointee, span)?.max(1).into());
                let offset = |pointer| Term::new(Kind::Offset, vec![pointer], Ty::Int(IntRange::of_type(62, true)));
                return Ok(Term::integer(Operator::Divide, Term::integer(operator, offset(left), offset(right)), size));
            }
            (_, Ty::Pointer(_), Operator::Add) => (right, left),
            _ => (left, right),
        };
        let step_span = step.span;
        let step = Term::integer(operator, Term::int(0), integer(step, step_span)?);
        address(self.element(pointer, step, span)?, span)
    }

    /// The pointer and the first and last index of `p`, `p + (first .. last)` or `&p[first .. last]`.
    pub(super) fn region(&mut self, expr: &Expr) -> Result<Vec<Term>, Problem> {
        let inner = if expr.form == Form::AddressOf { &expr.operands[0] } else { expr };
        let (pointer, first, last) = match (&inner.form, &inner.operands[..]) {
            (Form::Arithmetic(Operator::Add) | Form::Index, [base, range]) if range.form == Form::Range => {
                let pointer = self.value(base)?;
                if let (Form::Index, Ty::Pointer(pointee)) = (&expr.form, pointer.ty)
                    && matches!(self.source_type(pointee), SourceType::Pointer { .. })
                {
                    return Err(expr.span.undecided("names a range of pointers, where `\\forall` would do"));
                }
                (pointer, self.integer(&range.operands[0])?, self.integer(&range.operands[1])?)
            }
            _ => (self.value(expr)?, Term::int(0), Term::int(0)),
        };
        let Ty::Pointer(_) = pointer.ty else {
            return Err(expr.span.error("this is not a pointer").help("write `p`, or `p + (0 .. n - 1)` for an array"));
        };
        let (_, first) = split_offset(pointer.clone(), first);
        let (pointer, last) = split_offset(pointer, last);
        Ok(vec![pointer, first, last])
    }
}

/// Whether a term of this type stays a place, since no one value holds it.
pub fn is_composite(ty: &SourceType) -> bool {
    matches!(ty, SourceType::Struct { .. } | SourceType::Union { .. } | SourceType::Sequence(_) | SourceType::Choice(_))
}

impl Term {
    pub fn field(place: Term, field: &Field) -> Term {
        let kind = Kind::Field { name: field.name.clone(), bit_offset: field.bit_offset, bit_width: field.bit_width };
        Term::new(kind, vec![place], Ty::Place(field.ty))
    }

    /// The value of a place of this type, if that is a scalar.
    pub fn read(self, source: &SourceType) -> Option<Term> {
        let ty = value_type(source, &self)?;
        Some(Term::new(Kind::Read, vec![self], ty))
    }
}

/// The type of a scalar's value. A bit-field has fewer values than its type.
pub fn value_type(source: &SourceType, place: &Term) -> Option<Ty> {
    Some(match (source, &place.kind) {
        (SourceType::Float(_), _) => Ty::Real,
        (SourceType::Pointer { pointee, .. } | SourceType::Reference { pointee, .. }, _) => Ty::Pointer(*pointee),
        (_, Kind::Field { bit_width: Some(bits), .. }) => {
            Ty::Int(IntRange::of_type(*bits, integer_range(source)?.low < 0))
        }
        _ => Ty::Int(integer_range(source)?),
    })
}

pub fn address(place: Term, span: Span) -> Checked {
    match (place.ty, &place.kind) {
        (_, Kind::Field { bit_width: Some(_), .. }) => Err(span.error("a bit-field has no address")),
        (Ty::Place(ty), _) => Ok(Term::new(Kind::Address, vec![place], Ty::Pointer(ty))),
        _ => Err(span.error("this has no address")),
    }
}

/// Turns `&p[i]` and `k` into `p` and `i + k`.
fn split_offset(pointer: Term, index: Term) -> (Term, Term) {
    match &pointer.operands[..] {
        [place]
            if pointer.kind == Kind::Address && place.kind == Kind::Element && place.operands[0].ty == pointer.ty =>
        {
            (place.operands[0].clone(), Term::integer(Operator::Add, place.operands[1].clone(), index))
        }
        _ => (pointer, index),
    }
}

/// The global or the pointer whose object holds a place, or what a pointer points to. There is none for what a call
/// cannot change.
fn anchor(term: &Term) -> Option<&Term> {
    match term.kind {
        Kind::Variable(_) | Kind::Result | Kind::Before | Kind::Null | Kind::Slice => None,
        Kind::Call(_) | Kind::OnEntry if matches!(term.ty, Ty::Place(_)) => None,
        Kind::Field { .. } | Kind::Element | Kind::Address | Kind::Convert | Kind::AsVariant { .. } => {
            anchor(&term.operands[0])
        }
        _ => Some(term),
    }
}

/// Whether a term has the same value before the call as after it.
pub fn is_known_on_entry(term: &Term) -> bool {
    match term.kind {
        Kind::OnEntry => true,
        Kind::Bound(_) | Kind::Result | Kind::Call(_) | Kind::Undecided(_) => false,
        Kind::Read | Kind::Variant | Kind::StringLength if anchor(&term.operands[0]).is_some() => false,
        _ => term.operands.iter().all(is_known_on_entry),
    }
}
