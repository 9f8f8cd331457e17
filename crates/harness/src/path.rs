//! Names for the parts of an input, which a contract's terms and the plan's nodes share.

use contract::{Kind, Term, Ty};
use ir::Global;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub root: Root,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    Parameter(usize),
    Global(Global),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Field(String),
    /// An item of an array, or of what a pointer points to.
    Index(u64),
    /// The item that this quantified variable chooses.
    Bound(usize),
    /// Any item.
    Each,
}

impl Step {
    /// To the length of a sequence.
    pub fn length() -> Step {
        Step::Field(Term::LENGTH.into())
    }

    /// To the index of the variant that a Rust enum holds.
    pub fn variant() -> Step {
        Step::Field("variant()".into())
    }
}

impl Path {
    pub fn new(root: Root) -> Path {
        Path { root, steps: Vec::new() }
    }

    pub fn then(&self, step: Step) -> Path {
        Path { root: self.root, steps: self.steps.iter().cloned().chain([step]).collect() }
    }

    /// The path of a place, unless a cast or a call lies on the way to it.
    pub fn of_place(place: &Term) -> Option<Path> {
        let (mut path, step) = match (&place.kind, &place.operands[..]) {
            (Kind::Variable(index), _) => return Some(Path::new(Root::Parameter(*index))),
            (Kind::Global(global), _) => return Some(Path::new(Root::Global(*global))),
            (Kind::Before, [inner, _]) => return Path::of_place(inner),
            (Kind::Field { name, .. }, [owner]) if name.is_empty() => return Path::of_place(owner),
            (Kind::Field { name, .. } | Kind::AsVariant { name, .. }, [owner]) => {
                (Path::of_place(owner)?, Step::Field(name.clone()))
            }
            (Kind::Element, [pointer, index]) => {
                let step = match index.kind {
                    Kind::Int(index) => u64::try_from(index).map_or(Step::Each, Step::Index),
                    Kind::Bound(id) => Step::Bound(id),
                    _ => Step::Each,
                };
                (Path::of_pointer(pointer)?, step)
            }
            _ => return None,
        };
        path.steps.push(step);
        Some(path)
    }

    /// The path of the pointer that a term reads, or of the array that it stands for.
    pub fn of_pointer(pointer: &Term) -> Option<Path> {
        match (&pointer.kind, &pointer.operands[..], pointer.ty) {
            (Kind::Read, [place], _) => Path::of_place(place),
            (Kind::Address, [place], Ty::Pointer(item)) if place.ty != Ty::Place(item) => Path::of_place(place),
            _ => None,
        }
    }

    /// Whether it names one place.
    pub fn is_fixed(&self) -> bool {
        self.steps.iter().all(|step| matches!(step, Step::Field(_) | Step::Index(_)))
    }

    /// The steps by which this path goes on from `start`, if they may name the same place up to there.
    pub fn after(&self, start: &Path) -> Option<&[Step]> {
        let may_agree = |(a, b): (&Step, &Step)| match (a, b) {
            (Step::Field(_), _) | (_, Step::Field(_)) | (Step::Index(_), Step::Index(_)) => a == b,
            _ => true,
        };
        let rest = self.steps.get(start.steps.len()..)?;
        (self.root == start.root && self.steps.iter().zip(&start.steps).all(may_agree)).then_some(rest)
    }

    pub fn overlaps(&self, other: &Path) -> bool {
        self.after(other).is_some_and(<[Step]>::is_empty)
    }
}
