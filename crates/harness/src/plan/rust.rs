//! Rust's references, sequences and enums. Only valid values are built, since code may rely on what its types promise.

use contract::{IntRange, Kind, Relation, Term};
use ir::{Choice, Field, Sequence, SourceType, TypeId};
use serde_json::Value;

use super::pointer::{CELL_BUDGET, FULL_CAPACITY, GUESSED_CAPACITY, HEADROOM, STATED_CAPACITY};
use super::{Count, Holder, Items, Member, Node, Planned, Planner, Spot, Variants};
use crate::bounds::Premise;
use crate::path::{Path, Step};

/// How many objects of one type may lie along a chain of pointers.
const MAX_REPEATS: usize = 2;
/// How many items of a sequence are read back: during a search, and for one given input.
const OUTPUT_CAPACITY: i128 = 64;
const GIVEN_OUTPUT_CAPACITY: i128 = 16_384;

impl Planner<'_> {
    pub(super) fn reference(&mut self, spot: &Spot, pointee: TypeId, mutable: bool) -> Planned {
        let size = self.size(pointee).ok_or_else(|| self.no_values(spot, pointee))?;
        let mut inner = Spot { name: spot.name.clone(), ..spot.items(Kind::Read, pointee, true) };
        inner.route.clone_from(&spot.route);
        let (item, holder) = self.behind(spot, inner, mutable)?;
        Ok(Node::Reference(self.repeat(spot, item, size, 1, Count::Full)?, holder))
    }

    pub(super) fn sequence(&mut self, spot: &Spot, layout: Sequence) -> Planned {
        let size = self.size(layout.element).ok_or_else(|| self.no_values(spot, layout.element))?;
        let [pointer, length] = spot.place.sequence_fields(&layout, self.program);
        let unsigned = SourceType::Int { bits: 8 * self.program.target.pointer_bytes, signed: false, is_char: false };
        let length = length.read(&unsigned).ok_or_else(|| self.no_values(spot, spot.ty))?;
        self.next_cell += 1;
        if self.repeats(layout.element) {
            let (item, holder) = (Box::new(Node::Nothing), Holder { owns: true, writable: false });
            return Ok(Node::Sequence(
                Items { item, size, capacity: 0, count: Count::Stored },
                holder,
                Box::new(layout),
            ));
        }
        let inner = Spot { place: pointer, ..spot.clone() }.items(Kind::Read, layout.element, false);
        let (item, holder) = self.behind(spot, inner, layout.mutable)?;
        let capacity = self.room(spot, &length, item.width())?;
        let items = self.repeat(spot, item, size, capacity, Count::Stored)?;
        Ok(Node::Sequence(items, holder, Box::new(layout)))
    }

    /// Whether a type that contains itself has gone as deep as it may.
    fn repeats(&self, ty: TypeId) -> bool {
        self.pointees.iter().filter(|&&outer| outer == ty).count() >= MAX_REPEATS
    }

    /// Plans the item that `spot` points to.
    fn behind(&mut self, spot: &Spot, mut item: Spot, mutable: bool) -> Result<(Node, Holder), String> {
        if self.repeats(item.ty) {
            return Err(format!("takes `{}`, which contains itself", spot.name));
        }
        let owns = contract::is_owner(&self.program.types[spot.ty]);
        let writable = !owns && (mutable && !spot.is_shared || self.has_cell(item.ty, 0));
        item.is_shared |= !owns && !mutable;
        self.pointees.push(item.ty);
        let node = self.node(&item, &[]);
        self.pointees.pop();
        Ok((node?, Holder { owns, writable }))
    }

    /// Whether an object can be written through a shared reference.
    fn has_cell(&self, ty: TypeId, depth: usize) -> bool {
        match &self.program.types[ty] {
            _ if depth > super::MAX_NESTING => false,
            SourceType::Struct { name, fields, .. } => {
                bare(name) == "UnsafeCell" || fields.iter().any(|field| self.has_cell(field.ty, depth + 1))
            }
            SourceType::Array { element, .. } => self.has_cell(*element, depth + 1),
            _ => false,
        }
    }

    /// How many items of a sequence get cells or words.
    fn room(&mut self, spot: &Spot, length: &Term, item_width: usize) -> Result<usize, String> {
        let affordable = (CELL_BUDGET / item_width.max(1) as i128).max(1);
        let is_nested = !spot.path.is_fixed();
        if !spot.is_input {
            let most = if self.given.is_empty() || is_nested { OUTPUT_CAPACITY } else { GIVEN_OUTPUT_CAPACITY };
            return Ok(most.min(if self.given.is_empty() { affordable } else { 16 * affordable }) as usize);
        }
        let range = if is_nested { self.first_length(&spot.path, length.range()) } else { self.bounds.range(length) };
        let is_limited = range.high < length.range().high >> 1;
        let usual = if is_limited { STATED_CAPACITY } else { GUESSED_CAPACITY };
        let searched = match range.high {
            high if high <= FULL_CAPACITY.min(4 * affordable) => high,
            high => usual.min(affordable).max(range.low.saturating_add(HEADROOM.min(affordable))).min(high),
        };
        if searched < range.high && self.given.is_empty() && !is_nested {
            if !self.bounds.restrict(length, Relation::AtMost, searched) {
                return Err(format!("needs more than {searched} elements in `{}`", spot.name));
            }
            if is_limited {
                self.note(format!("`{}` is tried with at most {searched} elements", spot.name), None);
            }
        }
        let given = self.given_at(spot.path.root, &spot.route).into_iter();
        let given = given.filter_map(|value| value.as_array().map(Vec::len).or(Value::as_str(value).map(str::len)));
        Ok(usize::try_from(searched).unwrap_or(usize::MAX).max(given.max().unwrap_or(0)))
    }

    /// The lengths of sequences inside another, going by the least that the first may have.
    fn first_length(&mut self, each: &Path, whole: IntRange) -> IntRange {
        let (mut path, mut premises) = (Path::new(each.root), Vec::new());
        for step in &each.steps {
            if *step == Step::Each {
                premises.push(Premise::At(path.then(Step::length()), IntRange::at_least(1)));
            }
            path.steps.push(if *step == Step::Each { Step::Index(0) } else { step.clone() });
        }
        IntRange { low: self.bounds.of_integer(&path.then(Step::length()), whole, &premises).low, ..whole }
    }

    /// A variant that cannot be built is left out, as long as another is left.
    pub(super) fn choice(&mut self, spot: &Spot, layout: Choice) -> Planned {
        self.next_cell += 1;
        let (mut fields, mut problem) = (Vec::new(), None);
        for (index, variant) in layout.variants.iter().enumerate() {
            let mut inner = Spot {
                path: spot.path.then(Step::Field(variant.name.clone())),
                place: spot.place.clone().as_variant(&layout, index),
                name: format!("{}.{}", spot.name, variant.name),
                wraps: matches!(&variant.fields[..], [only] if only.name == "0"),
                ..spot.clone()
            };
            inner.route.push(Step::Field(variant.name.clone()));
            let (next_cell, guesses) = (self.next_cell, self.plan.guesses.len());
            fields.push(self.record(&inner, &variant.fields).unwrap_or_else(|reason| {
                self.next_cell = next_cell;
                self.plan.guesses.truncate(guesses);
                problem.get_or_insert((reason, inner.name));
                Node::Nothing
            }));
        }
        if spot.is_input && fields.iter().all(|fields| matches!(fields, Node::Nothing)) {
            return Err(problem.map_or_else(|| format!("takes `{}`, whose type has no values", spot.name), |it| it.0));
        }
        if let Some((_, name)) = problem.filter(|_| spot.is_input) {
            self.note(format!("`{name}` is never tried, since seamline does not build its fields"), None);
        }
        Ok(Node::Choice(Box::new(Variants { layout, fields })))
    }

    /// A struct, with what the standard library's types promise of their private fields.
    pub(super) fn rust_struct(&mut self, spot: &Spot, name: &str, fields: &[Field]) -> Planned {
        let mut node = self.record(spot, fields)?;
        let invalid = match bare(name) {
            name if name.starts_with("NonZero") && name.ends_with("Inner") => IntRange::point(0),
            "Nanoseconds" if self.size(spot.ty) == Some(4) => IntRange { low: 1_000_000_000, high: u32::MAX.into() },
            _ => return Ok(node),
        };
        if let Node::Record(members) = &mut node
            && let [Member { node: Node::Number(number), .. }] = &mut members[..]
        {
            number.invalid.push(invalid);
        } else if spot.is_input {
            return Err(self.no_values(spot, spot.ty));
        }
        Ok(node)
    }
}

/// A type's name without its module and its arguments.
fn bare(name: &str) -> &str {
    let path = name.split('<').next().unwrap_or(name);
    path.rsplit("::").next().unwrap_or(path)
}
