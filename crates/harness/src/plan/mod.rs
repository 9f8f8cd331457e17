//! Decides what each input and output is made of.

mod naming;
mod node;
mod pointer;
mod statements;

use contract::{CheckedContract, Kind, Term, Ty};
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
/// The most numbers of written globals that are reported. Each is copied on every run.
const MAX_GLOBAL_WORDS: usize = 4096;
const MAX_NESTING: usize = 48;
const MAX_NODES: usize = 50_000;

#[derive(Default)]
pub struct Plan {
    /// The parameters, then the globals that `requires` names.
    pub inputs: Vec<Object>,
    pub lengths: Vec<Length>,
    pub result: Option<Node>,
    pub effects: Vec<Object>,
    /// The indices of the `requires` that hold by construction.
    pub granted: Vec<usize>,
    pub guesses: Vec<Guess>,
    pub notes: Vec<Diagnostic>,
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

pub fn plan(
    program: &mut Program,
    request: &Request,
    prototype: &Prototype,
    contract: &CheckedContract,
    declared_extents: &[Option<Term>],
    bounds: &mut Bounds,
) -> Result<Plan, Refusal> {
    let mut planner = Planner {
        at: program.functions[request.function].at,
        usage: usage(program, request.function, prototype),
        program,
        given: request.given,
        prototype,
        declared_extents,
        statements: Statements::of(contract),
        bounds,
        plan: Plan::default(),
        pointees: Vec::new(),
        next_cell: 0,
        nodes: 0,
    };
    planner.inputs().map_err(Refusal::Skipped)?;
    planner.outputs();
    Ok(planner.plan)
}

struct Planner<'a> {
    program: &'a mut Program,
    at: Loc,
    usage: Usage,
    given: Option<&'a serde_json::Value>,
    prototype: &'a Prototype,
    declared_extents: &'a [Option<Term>],
    statements: Statements<'a>,
    bounds: &'a mut Bounds,
    plan: Plan,
    /// The types behind the pointers that lead to the object at hand.
    pointees: Vec<TypeId>,
    next_cell: usize,
    nodes: usize,
}

/// An object, as the plan, the contract and the user each name it.
#[derive(Clone)]
struct Spot {
    path: Path,
    /// Inside an array, that of the first item.
    place: Term,
    name: String,
    ty: TypeId,
    is_input: bool,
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
            name: name.into(),
            ty,
            is_input,
        }
    }

    fn field(&self, field: &Field) -> Spot {
        let mut spot = Spot { place: Term::field(self.place.clone(), field), ty: field.ty, ..self.clone() };
        if !field.name.is_empty() {
            spot.path.steps.push(Step::Field(field.name.clone()));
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
            ty,
            is_input: self.is_input,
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
        if self.program.types[self.prototype.result] != SourceType::Void {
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

    fn output(&mut self, spot: &Spot) -> Option<Node> {
        (self.next_cell, self.nodes) = (0, 0);
        self.node(spot, &[]).ok()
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
        if self.nodes > MAX_NODES || spot.path.steps.len() > MAX_NESTING {
            return Err(format!("takes `{}`, which has too many parts to build", spot.name));
        }
        let ty = self.program.types[spot.ty].clone();
        if let Some(number) = number(&ty, &spot.place) {
            self.next_cell += 1;
            return Ok(Node::Number(number));
        }
        match ty {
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
            SourceType::Pointer { pointee, to_const } => self.pointer(spot, siblings, pointee, !to_const),
            SourceType::Array { .. } if self.pointees.is_empty() => Ok(Node::Nothing),
            SourceType::Array { .. } => {
                Err(format!("takes `{}`, an array whose length its type does not give", spot.name))
            }
            // A field of such a type is left zero.
            _ if spot.path.steps.iter().any(|step| matches!(step, Step::Field(_))) => Ok(Node::Nothing),
            other => {
                Err(format!("takes `{}`, of type {}, which seamline has no values of", spot.name, describe(&other)))
            }
        }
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
        let limit = if self.given.is_some() { MAX_GIVEN_CELLS } else { MAX_CELLS };
        let total = (self.next_cell - item.width()).saturating_add(capacity.saturating_mul(item.width()));
        if total > limit || capacity > limit {
            return Err(format!("takes `{}`, which brings its input to more than {limit} numbers", spot.name));
        }
        self.next_cell = total;
        Ok(Items { item: Box::new(item), size, capacity, count })
    }
}

/// The number that an object of this type is, if it is one that a cell holds.
fn number(ty: &SourceType, place: &Term) -> Option<Number> {
    let (shift, width) = match place.kind {
        Kind::Field { bit_offset, bit_width: Some(width), .. } => (Some((bit_offset % 8) as u8), Some(width)),
        _ => (None, None),
    };
    let scalar = match *ty {
        SourceType::Bool => Scalar::Bool,
        SourceType::Float(Type::F32) => Scalar::F32,
        SourceType::Float(_) => Scalar::F64,
        SourceType::Int { bits, signed, .. } | SourceType::Enum { bits, signed, .. } => {
            Scalar::Int { bits: Some(width.unwrap_or(bits)).filter(|bits| (1..=64).contains(bits))?, signed }
        }
        _ => return None,
    };
    let variants = if let SourceType::Enum { variants, .. } = ty { &variants[..] } else { &[] };
    Some(Number { scalar, storage: ty.scalar()?, shift, variants: variants.iter().map(|&(_, value)| value).collect() })
}

fn describe(ty: &SourceType) -> String {
    match ty {
        SourceType::Opaque { name, .. } if !name.is_empty() => format!("`{name}`"),
        SourceType::Int { bits, .. } => format!("`__int{bits}`"),
        SourceType::Void => "`void`".into(),
        _ => "unknown".into(),
    }
}
