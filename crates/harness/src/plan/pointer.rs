//! What a pointer points to, and to how many.

use contract::{Kind, Operator, Relation, Term};
use ir::{Loc, Location, Position, SourceFile, SourceType, TypeId};
use serde_json::Value;
use subject::Guess;

use super::naming::{Sibling, evident_length};
use super::{Count, Items, Length, MAX_DEPTH, Node, Planned, Planner, Spot, Target, describe};
use crate::path::{Path, Root, Step};

/// An extent that cannot exceed this is searched in full.
pub(super) const FULL_CAPACITY: i128 = 1024;
pub(super) const STATED_CAPACITY: i128 = 256;
pub(super) const GUESSED_CAPACITY: i128 = 32;
/// How far above its least value a cut extent can still go.
pub(super) const HEADROOM: i128 = 16;
/// An array of large items is cut to about this many numbers.
pub(super) const CELL_BUDGET: i128 = 16_384;

struct Extent {
    /// `None` for a string.
    term: Option<Term>,
    position: Option<Position>,
    /// The statement and the clause of a guess.
    guess: Option<(String, String)>,
}

impl<'a> Planner<'a> {
    pub(super) fn pointer(&mut self, spot: &Spot, siblings: &[Spot], pointee: TypeId, writable: bool) -> Planned {
        let is_in_global = matches!(spot.path.root, Root::Global(_)) && self.pointees.is_empty();
        // Left null, or in a global, as the program has it.
        if self.statements.nulls.contains(&spot.path) || is_in_global && !self.statements.follows(&spot.path) {
            return Ok(Node::Nothing);
        }
        let is_recursive = self.pointees.iter().filter(|&&outer| outer == pointee).count() >= 2;
        if (is_recursive || self.pointees.len() >= MAX_DEPTH) && !self.statements.follows(&spot.path) {
            self.plan.invented_nulls.push(spot.name.clone());
            return Ok(Node::Nothing);
        }
        let Some((ty, size)) = self.item_type(spot, siblings, pointee) else { return self.unbuildable(spot, pointee) };
        if self.pointees.len() >= self.depth && !self.statements.follows(&spot.path) {
            return Ok(self.empty_object(spot, format!("requires \\valid({});", spot.name)));
        }
        let extent = match self.stated_extent(spot, size)? {
            Some(extent) => extent,
            None => self.guessed_extent(spot, siblings, ty),
        };
        let is_link = self.pointees.contains(&pointee);
        let target = Target { allocation: self.allocation(spot), writable, first_cell: self.next_cell, is_link };
        self.next_cell += usize::from(extent.term.is_none());
        let is_single = extent.term.as_ref().and_then(Term::constant) == Some(1);
        if let Some((statement, clause)) = extent.guess.clone() {
            self.guess(spot, statement, clause, target.allocation);
        }
        self.pointees.push(pointee);
        let item = self.node(&spot.items(Kind::Read, ty, is_single), &[]);
        self.pointees.pop();
        let item = item?;
        let (capacity, count) = self.capacity(spot, extent, item.width())?;
        Ok(Node::Pointer(self.repeat(spot, item, size, capacity, count)?, target))
    }

    /// The type of the items and their size. Those behind a `void *` are what `\valid` casts it to, or else bytes.
    fn item_type(&mut self, spot: &Spot, siblings: &[Spot], pointee: TypeId) -> Option<(TypeId, u64)> {
        let mut ty = pointee;
        if self.program.types[pointee] == SourceType::Void {
            match self.statements.regions.iter().find(|region| region.path.overlaps(&spot.path)) {
                Some(region) => ty = region.item,
                // A buffer with its length beside it. Bytes that are taken for a pointer would be a false alarm.
                None if spot.path.steps.is_empty() && !self.usage.follows_inside => {
                    self.length_beside(spot, siblings, pointee)?;
                }
                None => return None,
            }
        }
        if self.program.types[ty] == SourceType::Void {
            ty = self.program.types.push(SourceType::Int { bits: 8, signed: false, is_char: false });
        }
        Some((ty, self.size(ty)?))
    }

    fn unbuildable(&mut self, spot: &Spot, pointee: TypeId) -> Planned {
        let (name, is_parameter) = (&spot.name, spot.path.steps.is_empty());
        let is_used = match (spot.path.root, spot.path.steps.first()) {
            (Root::Parameter(index), None) => {
                self.usage.parameters[index].is_used || self.statements.names(spot.path.root)
            }
            (Root::Parameter(_), Some(Step::Index(_) | Step::Each)) => self.usage.calls_inside,
            _ => self.usage.calls_indirectly,
        };
        match &self.program.types[pointee] {
            _ if is_parameter && !is_used && !self.is_rust => Ok(Node::Nothing),
            SourceType::Function if is_used || self.is_rust => Err(format!("takes a function pointer, `{name}`")),
            SourceType::Function => Ok(Node::Nothing),
            SourceType::Void if is_parameter => Err(format!(
                "takes a `void *`, `{name}`, with no extent: add `requires \\valid((char *) {name} + (0 .. n - 1));`"
            )),
            SourceType::Array { .. } => Err(format!("takes `{name}`, an array whose rows have no fixed length")),
            ty if is_parameter => Err(format!("takes `{name}`, a pointer to the incomplete type {}", describe(ty))),
            _ => Ok(self.empty_object(spot, format!("requires \\valid((char *) {name} + (0 .. n - 1));"))),
        }
    }

    /// Not null, so that a fault on following the pointer is known to rest on this guess.
    fn empty_object(&mut self, spot: &Spot, clause: String) -> Node {
        let target =
            Target { allocation: self.allocation(spot), writable: false, first_cell: self.next_cell, is_link: false };
        self.guess(spot, format!("nothing is read through `{}`", spot.name), clause, target.allocation);
        Node::Pointer(Items { item: Box::new(Node::Nothing), size: 0, capacity: 0, count: Count::Full }, target)
    }

    fn guess(&mut self, spot: &Spot, statement: String, clause: String, allocation: Loc) {
        let parameter = self.root_name(spot.path.root).to_owned();
        // Items of an array are named with `k`.
        let clause = match clause.strip_prefix("requires ").filter(|_| !spot.path.is_fixed()) {
            Some(rest) => format!("requires \\forall integer k; 0 <= k < count ==> {rest}"),
            None => clause,
        };
        self.plan.guesses.push(Guess { parameter, statement, clause, allocation });
    }

    fn root_name(&self, root: Root) -> &str {
        match root {
            Root::Parameter(index) => &self.prototype.parameters[index].name,
            Root::Global(global) => {
                self.program.globals[global].variable.as_ref().map_or("", |variable| &variable.name)
            }
        }
    }

    /// A location that no other instruction has, and that shows as the function's own.
    fn allocation(&mut self, spot: &Spot) -> Loc {
        let sources = &mut self.program.sources;
        let file =
            sources.add_file(SourceFile { path: "<argument>".into(), is_users: false, text: Some(spot.name.clone()) });
        let label = sources.intern(Location { file, line: 1, column: 1, inlined_at: Loc::UNKNOWN });
        sources.location(self.at).map_or(label, |location| sources.intern(Location { inlined_at: label, ..location }))
    }

    /// The extent that `\valid` or the declaration gives, in items of this size.
    fn stated_extent(&mut self, spot: &Spot, size: u64) -> Result<Option<Extent>, String> {
        let mut extent: Option<Extent> = None;
        for region in self.statements.regions.iter().filter(|region| region.path.overlaps(&spot.path)) {
            let (first, text) = (self.bounds.range(region.first), &region.claim.text);
            if first.high < 0 {
                return Err(format!("requires `{text}`, a range that starts before its pointer"));
            }
            if region.last.any(&|part| matches!(part.kind, Kind::Bound(_))) {
                return Err(format!("requires `{text}`, which gives each of several arrays its own length"));
            }
            let mut term = region.last.clone().plus(1);
            let stated_size = self.size(region.item).unwrap_or(1);
            if stated_size != size && size > 0 {
                let bytes = Term::integer(Operator::Multiply, term, Term::int(stated_size.into()));
                term = Term::integer(Operator::Divide, bytes.plus(i128::from(size) - 1), Term::int(size.into()));
            }
            let is_granted = region.first.range().low >= 0 && region.path == spot.path && spot.path.is_fixed();
            self.plan.granted.extend(region.whole_claim.filter(|_| is_granted));
            if let Some(earlier) = extent.and_then(|extent| extent.term).filter(|earlier| *earlier != term) {
                term = Term::integer(Operator::Max, earlier, term);
            }
            extent = Some(Extent { term: Some(term), position: Some(region.claim.position.clone()), guess: None });
        }
        let declared = match (spot.path.root, &spot.path.steps[..]) {
            (Root::Parameter(index), []) => self.declared_extents[index].clone(),
            _ => None,
        };
        let is_string = self.statements.strings.iter().any(|path| path.overlaps(&spot.path));
        Ok(extent.or((declared.is_some() || is_string).then_some(Extent {
            term: declared,
            position: None,
            guess: None,
        })))
    }

    fn guessed_extent(&mut self, spot: &Spot, siblings: &[Spot], item: TypeId) -> Extent {
        let name = &spot.name;
        let (term, statement, clause) = if let Some((length, term)) = self.length_beside(spot, siblings, item) {
            let is_void = matches!(self.program.types[spot.ty], SourceType::Pointer { pointee, .. } if pointee != item);
            let (cast, items) = if is_void { ("(unsigned char *) ", "bytes") } else { ("", "elements") };
            let clause = format!("\\valid({cast}{name} + (0 .. {length} - 1))");
            (Some(term), format!("`{name}` points to `{length}` {items}"), clause)
        } else if matches!(self.program.types[item], SourceType::Int { is_char: true, .. }) {
            (None, format!("`{name}` points to a string"), format!("valid_read_string({name})"))
        } else {
            let index = |step: &Step| if let Step::Index(index) = step { Some(*index) } else { None };
            match self.statements.steps_after(&spot.path).filter_map(index).max().unwrap_or(0) {
                0 if self.is_indexed(spot) == Some(true) => (
                    Some(Term::int(1)),
                    format!("`{name}` points to one element"),
                    format!("\\valid({name} + (0 .. n - 1))"),
                ),
                0 => (Some(Term::int(1)), format!("`{name}` points to one element"), format!("\\valid({name})")),
                last => {
                    let count = i128::from(last) + 1;
                    let clause = format!("\\valid({name} + (0 .. {last}))");
                    (Some(Term::int(count)), format!("`{name}` points to {count} elements"), clause)
                }
            }
        };
        Extent { term, position: None, guess: Some((statement, format!("requires {clause};"))) }
    }

    /// Whether the code or the contract goes past a pointer's first item, if that is known.
    fn is_indexed(&self, spot: &Spot) -> Option<bool> {
        let in_contract = self.statements.steps_after(&spot.path).any(|step| *step != Step::Index(0));
        match (spot.path.root, &spot.path.steps[..]) {
            (Root::Parameter(index), []) => Some(in_contract || self.usage.parameters[index].is_indexed),
            _ => in_contract.then_some(true),
        }
    }

    /// The name and value of the parameter or field that evidently holds a pointer's length.
    fn length_beside(&self, spot: &Spot, siblings: &[Spot], item: TypeId) -> Option<(String, Term)> {
        // The `n` of `factorial(int n, result *out)` is no length, which only the code can show.
        let types = &self.program.types;
        if !spot.path.is_fixed() || !self.is_indexed(spot).unwrap_or(types[item].scalar().is_some()) {
            return None;
        }
        let described: Vec<Sibling> = (siblings.iter())
            .map(|sibling| Sibling {
                name: sibling.name.rsplit(['.', '>']).next().unwrap_or(&sibling.name),
                is_integer: matches!(types[sibling.ty], SourceType::Int { bits: ..=64, is_char: false, .. }),
                is_pointer: matches!(types[sibling.ty], SourceType::Pointer { .. }),
            })
            .collect();
        let index = siblings.iter().position(|sibling| sibling.path == spot.path)?;
        let length = &siblings[evident_length(&described, index)?];
        Some((length.name.clone(), length.place.clone().read(&types[length.ty])?))
    }

    /// How many items get cells, and how many of those an execution uses.
    fn capacity(&mut self, spot: &Spot, extent: Extent, item_width: usize) -> Result<(usize, Count), String> {
        let as_size = |count: i128| usize::try_from(count.max(0)).unwrap_or(usize::MAX);
        let given = self.given_length(&spot.path, extent.term.as_ref());
        let Some(term) = extent.term else { return Ok((as_size(given.max(GUESSED_CAPACITY)), Count::Terminated)) };
        if let Some(count) = term.constant() {
            return Ok((as_size(count), Count::Full));
        }
        if extent.guess.is_some() {
            self.bounds.restrict(&term, Relation::AtLeast, 0);
        }
        let range = self.bounds.range(&term);
        let affordable = CELL_BUDGET / item_width.max(1) as i128;
        let usual = if extent.guess.is_some() { GUESSED_CAPACITY } else { STATED_CAPACITY };
        let searched = match range.high {
            high if high <= FULL_CAPACITY.min(4 * affordable) => high,
            high => usual.min(affordable).max(range.low.saturating_add(HEADROOM.min(affordable))).clamp(1, high.max(1)),
        };
        if searched < range.high && self.given.is_empty() {
            if !self.bounds.restrict(&term, Relation::AtMost, searched) {
                return Err(format!("needs more than {searched} elements in `{}`", spot.name));
            }
            self.note(format!("`{}` is tried with at most {searched} elements", spot.name), extent.position.clone());
        }
        let capacity = as_size(searched.max(given));
        let lengths = &mut self.plan.lengths;
        let index =
            lengths.iter().position(|other| other.term == term && other.capacity == capacity).unwrap_or_else(|| {
                lengths.push(Length { term, capacity, position: extent.position, users: Vec::new() });
                lengths.len() - 1
            });
        lengths[index].users.push(spot.path.root);
        Ok((capacity, Count::Computed(index)))
    }

    /// What the given inputs have at the end of these steps, call by call.
    pub(super) fn given_at(&self, root: Root, steps: &[Step]) -> Vec<&'a Value> {
        self.given.iter().flat_map(|given| select(&given[self.root_name(root)], steps)).collect()
    }

    /// The most items that the given input has at a path. If it leaves the list out, as many as it calls for.
    fn given_length(&mut self, path: &Path, extent: Option<&Term>) -> i128 {
        if self.given.is_empty() {
            return 0;
        }
        let length = |value: &&Value| value.as_array().map(Vec::len).or(value.as_str().map(str::len));
        if let Some(most) = self.given_at(path.root, &path.steps).iter().filter_map(length).max() {
            return most as i128;
        }
        let mut numbers = Vec::new();
        extent.into_iter().for_each(|extent| extent.visit(&mut |part| numbers.extend(Path::of_place(part))));
        let value_at = |path: Path| {
            let number = self.given_at(path.root, &path.steps).first()?.as_number()?;
            Some((path, number.as_i128().or(number.as_f64().map(|number| number as i128))?))
        };
        let numbers: Vec<(Path, i128)> = numbers.into_iter().filter_map(value_at).collect();
        let lookup = |path: &Path| numbers.iter().find(|(other, _)| other == path).map(|&(_, value)| value);
        extent.and_then(|extent| self.bounds.evaluate(extent, &lookup)).unwrap_or(0)
    }
}

/// The parts of a JSON value that these steps lead to.
fn select<'a>(value: &'a Value, steps: &[Step]) -> Vec<&'a Value> {
    let Some((step, rest)) = steps.split_first() else { return vec![value] };
    match (step, value) {
        (Step::Field(name), Value::Array(_)) if let Ok(position) = name.parse::<usize>() => {
            select(&value[position], rest)
        }
        (Step::Field(name), _) => select(&value[name], rest),
        (Step::Index(index), Value::Array(_)) => select(&value[*index as usize], rest),
        (_, Value::Array(items)) => items.iter().flat_map(|item| select(item, rest)).collect(),
        // A pointer to one struct is written as the struct.
        _ => select(value, rest),
    }
}
