//! What a contract says about pointers.

use contract::{CheckedContract, Claim, Kind, Relation, Term, Ty};
use ir::Global;

use crate::path::{Path, Root, Step};

#[derive(Default)]
pub struct Statements<'a> {
    pub regions: Vec<Region<'a>>,
    pub strings: Vec<Path>,
    pub nulls: Vec<Path>,
    /// Every place that any clause names.
    pub mentioned: Vec<Path>,
    /// The places that are handed to a function, which may read what they point to.
    lent: Vec<Path>,
    /// The globals that `requires` names.
    pub globals: Vec<Global>,
}

/// A `\valid` that `requires` may demand.
pub struct Region<'a> {
    pub path: Path,
    /// What the pointer is cast to, if anything.
    pub item: ir::TypeId,
    pub first: &'a Term,
    pub last: &'a Term,
    pub claim: &'a Claim,
    /// The index of the claim, if it says nothing else.
    pub whole_claim: Option<usize>,
}

impl<'a> Statements<'a> {
    pub fn of(contract: &'a CheckedContract) -> Statements<'a> {
        let mut statements = Statements::default();
        for (index, claim) in contract.requires.iter().enumerate() {
            statements.demand(&claim.term, true, claim, Some(index));
            statements.nulls.extend(null_pointer(&claim.term, true));
            claim.term.visit(&mut |part| match part.kind {
                Kind::Global(global) if !statements.globals.contains(&global) => statements.globals.push(global),
                _ => {}
            });
        }
        let references = contract.approximations.iter().map(|approximation| &approximation.reference);
        for claim in
            contract.requires.iter().chain(&contract.ensures).chain(references).chain(&contract.discontinuous_when)
        {
            claim.term.visit(&mut |part| {
                statements.mentioned.extend(Path::of_place(part));
                if matches!(part.kind, Kind::Call(_) | Kind::StringLength | Kind::IsString | Kind::Element) {
                    // An element behind a cast has no path of its own.
                    let hidden = part.operands.iter().filter(|_| Path::of_place(part).is_none());
                    hidden
                        .for_each(|operand| operand.visit(&mut |inner| statements.lent.extend(Path::of_place(inner))));
                }
            });
        }
        statements
    }

    fn demand(&mut self, term: &'a Term, holds: bool, claim: &'a Claim, whole_claim: Option<usize>) {
        match (&term.kind, &term.operands[..]) {
            (Kind::Valid, [pointer, first, last]) if holds => {
                let uncast = if pointer.kind == Kind::Convert { &pointer.operands[0] } else { pointer };
                if let (Some(path), Ty::Pointer(item)) = (Path::of_pointer(uncast), pointer.ty) {
                    self.regions.push(Region { path, item, first, last, claim, whole_claim });
                }
            }
            (Kind::IsString, [pointer]) if holds => self.strings.extend(Path::of_pointer(pointer)),
            (kind, operands) => {
                operands.iter().for_each(|operand| self.demand(operand, holds != (*kind == Kind::Not), claim, None));
            }
        }
    }

    /// The first step of each mention of what lies behind a pointer.
    pub fn steps_after(&self, pointer: &Path) -> impl Iterator<Item = &Step> {
        self.mentioned.iter().filter_map(move |path| path.after(pointer)?.first())
    }

    pub fn names(&self, root: Root) -> bool {
        self.mentioned.iter().any(|path| path.root == root)
    }

    /// Whether a clause may read what a parameter points to.
    pub fn reads_through(&self, root: Root) -> bool {
        self.lent.iter().any(|path| path.root == root)
            || self.steps_after(&Path::new(root)).any(|step| !matches!(step, Step::Field(_)))
    }

    /// Whether the contract says what a pointer points to, or that it is null.
    pub fn describes(&self, pointer: &Path) -> bool {
        self.follows(pointer) || self.nulls.contains(pointer)
    }

    /// Whether the contract needs a pointer to point to something.
    pub fn follows(&self, pointer: &Path) -> bool {
        let mut demanded = self.regions.iter().map(|region| &region.path).chain(&self.strings);
        self.steps_after(pointer).next().is_some() || demanded.any(|path| path.overlaps(pointer))
    }
}

/// The pointer that is null if `term` has this truth.
fn null_pointer(term: &Term, holds: bool) -> Option<Path> {
    match (&term.kind, &term.operands[..]) {
        (Kind::Not, [inner]) => null_pointer(inner, !holds),
        (Kind::Compare(relation), [left, right])
            if *relation == if holds { Relation::Equal } else { Relation::Unequal } =>
        {
            let pointer = if left.kind == Kind::Null { right } else { (right.kind == Kind::Null).then_some(left)? };
            Path::of_pointer(pointer)
        }
        _ => None,
    }
}
