//! Decides what each input and output is made of.

mod naming;
mod node;
mod pointer;
mod rust;
mod statements;

use std::ops::Range;

use contract::{CheckedContract, IntRange, Kind, Term, Ty};
use ir::{Diagnostic, Field, Loc, Position, Program, Prototype, SourceType, Type, TypeId};
use subject::{Guess, Scalar};

use crate::bounds::Bounds;
use crate::path::{Path, Root, Step};
use crate::usage::{Usage, usage};
use crate::{Refusal, Request};
pub use node::*;
use statements::Statements;

/// The most numbers in an input that is searched, and in one that is given.
const MAX_CELLS: usize = 1 << 17;
const MAX_GIVEN_CELLS: usize = 1 << 22;
/// Where there is no limit, the count still has to fit.
const MAX_COUNTED_CELLS: usize = usize::MAX >> 16;
/// The most numbers of written globals that are reported. Each is copied on every run.
const MAX_GLOBAL_WORDS: usize = 4096;
const MAX_NESTING: usize = 48;
const MAX_NODES: usize = 50_000;
const FLEXIBLE: &str = "an array whose length its type does not give";
/// How many pointers lead to an object at most. Each node is code to compile, so a wide tree is cut sooner.
const MAX_DEPTH: usize = 4;
const NODE_BUDGET: usize = 600;

#[derive(Default)]
pub struct Plan {
    /// The parameters, then the globals that `requires` names.
    pub inputs: Vec<Object>,
    pub lengths: Vec<Length>,
    pub result: Option<Node>,
    pub effects: Vec<Object>,
    /// The indices of the `requires` that hold by construction.
    pub granted: Vec<usize>,
    /// The parameters whose memory can be written, and read by neither the function nor its contract.
    pub output_only: Vec<Root>,
    /// Whether the function can reach a global that can change.
    pub has_globals: bool,
    /// The globals that may be read and are no inputs, each with whether it may be written.
    pub initial_globals: Vec<(ir::Global, bool)>,
    pub invented_nulls: Vec<String>,
    /// The pointers that `requires` says are null.
    pub nulls: Vec<Path>,
    pub is_rust: bool,
    /// Whether a subject that runs has its cells.
    pub has_cells: bool,
    pub guesses: Vec<Guess>,
    pub notes: Vec<Diagnostic>,
}

impl Plan {
    /// The cells of each input.
    pub fn cells(&self) -> impl Iterator<Item = Range<usize>> {
        self.inputs.iter().scan(0, |next, input| {
            let start = std::mem::replace(next, *next + input.node.width());
            Some(start..*next)
        })
    }
}

pub struct Object {
    pub name: String,
    pub root: Root,
    pub ty: TypeId,
    pub node: Node,
}

/// An extent that depends on other inputs.
pub struct Length {
    pub term: Term,
    pub capacity: usize,
    pub position: Option<Position>,
    /// The inputs that have arrays of this length.
    pub users: Vec<Root>,
}

/// A plan that `is_unlimited` is for proofs alone: it may need any number of cells, and leaves open what cannot be built.
pub fn plan(
    program: &mut Program,
    request: &Request,
    prototype: &Prototype,
    contract: &CheckedContract,
    declared_extents: &[Option<Term>],
    bounds: &mut Bounds,
    is_unlimited: bool,
) -> Result<Plan, Refusal> {
    let at = program.functions[request.function].at;
    let file = program.sources.location(at).map(|location| &program.sources.files[location.file]);
    let mut planner = Planner {
        at,
        is_rust: file.is_some_and(|file| file.path.extension().is_some_and(|extension| extension == "rs")),
        usage: usage(program, request.function, prototype),
        program,
        given: request.earlier.iter().chain(request.given).collect(),
        prototype,
        declared_extents,
        statements: Statements::of(contract),
        bounds,
        plan: Plan::default(),
        pointees: Vec::new(),
        depth: MAX_DEPTH,
        next_cell: 0,
        nodes: 0,
        is_unlimited,
    };
    while let Err(reason) = planner.inputs() {
        if !planner.is_over_budget() {
            return Err(Refusal::Skipped(reason));
        }
        (planner.plan, planner.depth, planner.next_cell, planner.nodes) = (Plan::default(), planner.depth - 1, 0, 0);
    }
    planner.depth = 1;
    planner.outputs();
    planner.find_output_only();
    (planner.plan.nulls, planner.plan.is_rust) = (planner.statements.nulls.clone(), planner.is_rust);
    planner.plan.has_cells = !is_unlimited;
    planner.plan.has_globals = planner.usage.has_globals;
    let initial = planner.usage.read_globals.iter().filter(|global| !planner.statements.globals.contains(global));
    planner.plan.initial_globals = initial.map(|it| (*it, planner.usage.written_globals.contains(it))).collect();
    Ok(planner.plan)
}

struct Planner<'a> {
    program: &'a mut Program,
    at: Loc,
    is_rust: bool,
    usage: Usage,
    /// The input of each call that is to be run, if they are known.
    given: Vec<&'a serde_json::Value>,
    prototype: &'a Prototype,
    declared_extents: &'a [Option<Term>],
    statements: Statements<'a>,
    bounds: &'a mut Bounds,
    plan: Plan,
    /// The types behind the pointers that lead to the object at hand.
    pointees: Vec<TypeId>,
    /// How many pointers are followed.
    depth: usize,
    next_cell: usize,
    nodes: usize,
    is_unlimited: bool,
}

/// An object, as the plan, the contract and the user each name it.
#[derive(Clone)]
struct Spot {
    path: Path,
    /// Inside an array, that of the first item.
    place: Term,
    /// The way to it in JSON, where Rust's references and the fields of `Some` and its like take no step.
    route: Vec<Step>,
    name: String,
    ty: TypeId,
    is_input: bool,
    /// Whether a shared reference leads to it.
    is_shared: bool,
    /// Whether it is a variant that JSON shows as its one field.
    wraps: bool,
}

impl Spot {
    fn root(root: Root, name: &str, ty: TypeId, is_input: bool) -> Spot {
        let kind = match root {
            Root::Parameter(index) => Kind::Variable(index),
            Root::Global(global) => Kind::Global(global),
        };
        Spot {
            path: Path::new(root),
            place: Term::new(kind, Vec::new(), Ty::Place(ty)),
            route: Vec::new(),
            name: name.into(),
            ty,
            is_input,
            is_shared: false,
            wraps: false,
        }
    }

    fn field(&self, field: &Field) -> Spot {
        let mut spot =
            Spot { place: Term::field(self.place.clone(), field), ty: field.ty, wraps: false, ..self.clone() };
        if !field.name.is_empty() {
            spot.path.steps.push(Step::Field(field.name.clone()));
            spot.route.extend((!self.wraps).then(|| Step::Field(field.name.clone())));
            spot.name = match self.name.strip_suffix("[0]") {
                Some(pointer) => format!("{pointer}->{}", field.name),
                None => format!("{}.{}", self.name, field.name),
            };
        }
        spot
    }

    /// The items of an array, which `Kind::Address` leads to, or of a pointer, which `Kind::Read` does.
    fn items(&self, access: Kind, ty: TypeId, is_single: bool) -> Spot {
        let pointer = Term::new(access, vec![self.place.clone()], Ty::Pointer(ty));
        Spot {
            path: self.path.then(if is_single { Step::Index(0) } else { Step::Each }),
            place: Term::new(Kind::Element, vec![pointer, Term::int(0)], Ty::Place(ty)),
            name: format!("{}[{}]", self.name, if is_single { "0" } else { "k" }),
            route: self.route.iter().cloned().chain([Step::Each]).collect(),
            ty,
            ..*self
        }
    }
}

/// Why a function is skipped.
type Planned = Result<Node, String>;

impl Planner<'_> {
    fn inputs(&mut self) -> Result<(), String> {
        let parameters = self.prototype.parameters.iter().enumerate();
        let mut spots: Vec<Spot> =
            parameters.map(|(k, p)| Spot::root(Root::Parameter(k), &p.name, p.ty, true)).collect();
        let parameter_count = spots.len();
        spots.extend(self.statements.globals.iter().filter_map(|&global| self.global(global, true)));
        for (k, spot) in spots.iter().enumerate() {
            let siblings = if k < parameter_count { &spots[..parameter_count] } else { &[] };
            let node = self.node(spot, siblings)?;
            self.plan.inputs.push(Object { name: spot.name.clone(), root: spot.path.root, ty: spot.ty, node });
        }
        Ok(())
    }

    fn global(&self, global: ir::Global, is_input: bool) -> Option<Spot> {
        let data = &self.program.globals[global];
        let variable = data.variable.as_ref().filter(|_| !data.constant)?;
        let fits = self.size(variable.ty).is_some_and(|size| size <= data.size);
        fits.then(|| Spot::root(Root::Global(global), &variable.name, variable.ty, is_input))
    }

    fn outputs(&mut self) {
        if !contract::is_unit(&self.program.types[self.prototype.result]) {
            let spot = Spot::root(Root::Parameter(usize::MAX), "the result", self.prototype.result, false);
            self.plan.result = Some(self.output(&spot).unwrap_or(Node::Nothing));
        }
        for input in &self.plan.inputs {
            let is_written = matches!(input.root, Root::Global(global) if self.usage.written_globals.contains(&global));
            let part = input.node.written_part(is_written, false);
            self.plan.effects.extend(part.map(|node| Object { name: input.name.clone(), node, ..*input }));
        }
        let mut room = MAX_GLOBAL_WORDS;
        let written: Vec<Spot> = self.usage.written_globals.iter().filter_map(|&g| self.global(g, false)).collect();
        for spot in written {
            if self.plan.inputs.iter().any(|input| input.root == spot.path.root) {
                continue;
            }
            let Some(node) = self.output(&spot).filter(|node| node.width() <= room) else {
                self.note(format!("the global `{}` is too large to be watched for jumps", spot.name), None);
                continue;
            };
            room -= node.width();
            // Statics of different functions can have one name.
            let mut name = spot.name;
            while self.plan.inputs.iter().chain(&self.plan.effects).any(|other| other.name == name) {
                name.push('\'');
            }
            let part = node.written_part(true, false);
            self.plan.effects.extend(part.map(|node| Object { name, root: spot.path.root, ty: spot.ty, node }));
        }
    }

    fn find_output_only(&mut self) {
        for input in &self.plan.inputs {
            let (
                Root::Parameter(index),
                Node::Pointer(items, _) | Node::Reference(items, _) | Node::Sequence(items, ..),
            ) = (input.root, &input.node)
            else {
                continue;
            };
            let is_effect = self.plan.effects.iter().any(|effect| effect.root == input.root);
            let is_read = self.usage.parameters[index].is_read || self.statements.reads_through(input.root);
            if is_effect && items.item.is_flat() && !is_read {
                self.plan.output_only.push(input.root);
            }
        }
    }

    fn output(&mut self, spot: &Spot) -> Option<Node> {
        (self.next_cell, self.nodes) = (0, 0);
        self.node(spot, &[]).ok()
    }

    /// Whether the inputs are to be planned again, with fewer pointers followed.
    fn is_over_budget(&self) -> bool {
        self.nodes > NODE_BUDGET && self.depth > 1 && !self.is_rust
    }

    fn note(&mut self, message: String, position: Option<Position>) {
        let position = position.or_else(|| self.program.sources.position(self.at));
        self.plan.notes.push(Diagnostic { position: position.map(Box::new), ..Diagnostic::new(message) });
    }

    fn size(&self, ty: TypeId) -> Option<u64> {
        self.program.types[ty].size(&self.program.types, self.program.target)
    }

    fn node(&mut self, spot: &Spot, siblings: &[Spot]) -> Planned {
        self.nodes += 1;
        if self.nodes > MAX_NODES || self.is_over_budget() || spot.path.steps.len() > MAX_NESTING {
            return Err(format!("takes `{}`, which has too many parts to build", spot.name));
        }
        match self.parts(spot, siblings) {
            // Left open, its struct would seem to end before it.
            Err(reason) if reason.ends_with(FLEXIBLE) => Err(reason),
            Err(_) if self.is_unlimited && spot.is_input && !self.is_over_budget() => Ok(Node::Nothing),
            planned => planned,
        }
    }

    fn parts(&mut self, spot: &Spot, siblings: &[Spot]) -> Planned {
        let ty = self.program.types[spot.ty].clone();
        if let Some(mut number) = number(&ty, &spot.place, self.is_rust) {
            if spot.is_input && !self.is_rust {
                self.drop_sentinel(&mut number.variants);
            }
            self.next_cell += 1;
            return Ok(Node::Number(number));
        }
        match ty {
            SourceType::Int { bits: 128, signed, .. }
                if !matches!(spot.place.kind, Kind::Field { bit_width: Some(_), .. }) =>
            {
                self.next_cell += 2;
                Ok(Node::Wide { signed })
            }
            SourceType::Reference { pointee, mutable, .. } => {
                self.or_hidden(spot, |it| it.reference(spot, pointee, mutable))
            }
            SourceType::Sequence(sequence) => self.or_hidden(spot, |it| it.sequence(spot, sequence)),
            SourceType::Choice(choice) => self.choice(spot, choice),
            SourceType::Struct { name, fields, .. } if self.is_rust && !fields.is_empty() => {
                self.rust_struct(spot, &name, &fields)
            }
            _ if self.is_rust && contract::is_unit(&ty) => Ok(Node::Unit),
            SourceType::Array { length: Some(0), .. } if self.is_rust => {
                Ok(Node::Array(Items { item: Box::new(Node::Unit), size: 0, capacity: 0, count: Count::Full }))
            }
            SourceType::Struct { fields, .. } => self.record(spot, &fields),
            SourceType::Union { fields, .. } => {
                let bits = |field: &&Field| field.bit_width.map(u64::from).or(self.size(field.ty).map(|size| 8 * size));
                let largest = fields.iter().rev().max_by_key(bits).cloned();
                self.record(spot, largest.as_slice())
            }
            SourceType::Array { element, length: Some(length @ 1..) } => {
                let item = self.node(&spot.items(Kind::Address, element, length == 1), &[])?;
                let capacity = usize::try_from(length).unwrap_or(usize::MAX);
                Ok(Node::Array(self.repeat(spot, item, self.size(element).unwrap_or(0), capacity, Count::Full)?))
            }
            _ if !spot.is_input => Ok(Node::Nothing),
            // Such a pointer stands for promises that no type states, as in an `Rc` or a `HashMap`.
            SourceType::Pointer { .. }
                if self.is_rust && !spot.path.steps.is_empty() && !self.statements.describes(&spot.path) =>
            {
                Err(format!("takes `{}`, a raw pointer or a function inside another value", spot.name))
            }
            SourceType::Pointer { pointee, to_const } => self.pointer(spot, siblings, pointee, !to_const),
            _ if self.is_rust => Err(self.no_values(spot, spot.ty)),
            SourceType::Array { .. } if self.pointees.is_empty() || !self.may_reach(spot) => Ok(Node::Nothing),
            SourceType::Array { .. } => Err(format!("takes `{}`, {FLEXIBLE}", spot.name)),
            // A field of such a type is left zero.
            _ if spot.path.steps.iter().any(|step| matches!(step, Step::Field(_))) => Ok(Node::Nothing),
            _ => Err(self.no_values(spot, spot.ty)),
        }
    }

    /// Leaves out a last variant that only counts the others, as `CHANNEL_COUNT` does.
    fn drop_sentinel(&mut self, variants: &mut Vec<(String, i128)>) {
        let others = variants.len() as i128 - 1;
        if let Some((name, _)) =
            variants.pop_if(|(name, value)| others > 0 && *value == others && naming::is_count(name))
        {
            let message = format!("`{name}` is taken to count its enum's other values, and is not tried");
            if self.plan.notes.iter().all(|note| note.message != message) {
                self.note(message, None);
            }
        }
    }

    /// A part of an output that cannot be planned is not shown.
    fn or_hidden(&mut self, spot: &Spot, plan: impl FnOnce(&mut Self) -> Planned) -> Planned {
        let next_cell = self.next_cell;
        plan(self).or_else(|reason| {
            self.next_cell = next_cell;
            if spot.is_input { Err(reason) } else { Ok(Node::Nothing) }
        })
    }

    fn no_values(&self, spot: &Spot, ty: TypeId) -> String {
        format!("takes `{}`, of type {}, which seamline has no values of", spot.name, describe(&self.program.types[ty]))
    }

    /// Whether the code or the contract may go as far into an object as its flexible array member.
    fn may_reach(&self, member: &Spot) -> bool {
        let (Root::Parameter(index), Kind::Field { bit_offset, .. }) = (member.path.root, &member.place.kind) else {
            return true;
        };
        let farthest = if self.pointees.len() == 1 && member.path.steps[0] == Step::Index(0) {
            self.usage.parameters[index].farthest
        } else {
            self.usage.farthest_inside
        };
        farthest >= bit_offset / 8 || self.statements.follows(&member.path)
    }

    fn record(&mut self, spot: &Spot, fields: &[Field]) -> Planned {
        let spots: Vec<Spot> = fields.iter().map(|field| spot.field(field)).collect();
        let mut members = Vec::new();
        for (field, spot) in fields.iter().zip(&spots) {
            let is_record =
                matches!(self.program.types[field.ty], SourceType::Struct { .. } | SourceType::Union { .. });
            if field.name.is_empty() && !is_record {
                continue;
            }
            let offset = field.bit_offset / 8;
            match self.node(spot, &spots)? {
                Node::Record(inner) if field.name.is_empty() => {
                    members.extend(inner.into_iter().map(|member| Member { offset: offset + member.offset, ..member }));
                }
                node => members.push(Member { name: field.name.clone(), offset, node }),
            }
        }
        Ok(Node::Record(members))
    }

    /// Takes the cells of every item but the first, which has its own already.
    fn repeat(&mut self, spot: &Spot, item: Node, size: u64, capacity: usize, count: Count) -> Result<Items, String> {
        let limit = if self.given.is_empty() { MAX_CELLS } else { MAX_GIVEN_CELLS };
        let limit = if self.is_unlimited { MAX_COUNTED_CELLS } else { limit };
        let total = (self.next_cell - item.width()).saturating_add(capacity.saturating_mul(item.width()));
        if total > limit || capacity > limit {
            return Err(format!("takes `{}`, which brings its input to more than {limit} numbers", spot.name));
        }
        self.next_cell = total;
        Ok(Items { item: Box::new(item), size, capacity, count })
    }
}

/// The number that an object of this type is, if it is one that a cell holds.
fn number(ty: &SourceType, place: &Term, is_rust: bool) -> Option<Number> {
    let (shift, width) = match place.kind {
        Kind::Field { bit_offset, bit_width: Some(width), .. } => (Some((bit_offset % 8) as u8), Some(width)),
        _ => (None, None),
    };
    let scalar = match *ty {
        SourceType::Bool => Scalar::Bool,
        SourceType::Char => Scalar::Int { bits: 32, signed: false },
        SourceType::Float(Type::F32) => Scalar::F32,
        SourceType::Float(_) => Scalar::F64,
        SourceType::Int { bits, signed, .. } | SourceType::Enum { bits, signed, .. } => {
            Scalar::Int { bits: Some(width.unwrap_or(bits)).filter(|bits| (1..=64).contains(bits))?, signed }
        }
        _ => return None,
    };
    let (mut variants, mut invalid) = (Vec::new(), Vec::new());
    let kind = match ty {
        SourceType::Enum { variants: own, .. } => {
            variants.clone_from(own);
            if is_rust { NumberKind::Symbol } else { NumberKind::Plain }
        }
        SourceType::Char => {
            invalid = vec![IntRange { low: 0xd800, high: 0xdfff }, IntRange { low: 0x11_0000, high: u32::MAX.into() }];
            NumberKind::Char
        }
        _ => NumberKind::Plain,
    };
    let has_values = kind != NumberKind::Symbol || !variants.is_empty();
    has_values.then_some(Number { scalar, storage: ty.scalar()?, shift, variants, kind, invalid })
}

/// The number that a whole variable of this type is, if it is one.
pub fn whole_number(ty: &SourceType) -> Option<Number> {
    number(ty, &Term::int(0), false)
}

fn describe(ty: &SourceType) -> String {
    match ty {
        SourceType::Opaque { name, .. } | SourceType::Struct { name, .. } | SourceType::Enum { name, .. }
            if !name.is_empty() =>
        {
            format!("`{name}`")
        }
        SourceType::Int { bits, .. } => format!("`__int{bits}`"),
        SourceType::Void => "`void`".into(),
        _ => "unknown".into(),
    }
}
