//! What a `requires` says of the items of an array, as a function of one item's index and value.

use ir::{Builder, Exit, Func, Op, Order, Signature, Type, TypeId, Value};

use super::Lowering;
use super::number::type_of;
use super::proof::map_universals;
use crate::{Claim, IntRange, Kind, Operator, Relation, Term, Ty};

/// Bound variables that no quantifier has. The captured numbers count down from the last.
const INDEX: usize = usize::MAX / 2;
const VALUE: usize = INDEX - 1;

/// `holds(index, number, captured...)` assumes nothing false of the `ty` at `pointer + index * stride`.
pub struct Fact {
    pub pointer: Value,
    pub stride: u64,
    pub ty: Type,
    pub holds: Func,
    pub captured: Vec<Value>,
}

/// A place in the first item, each index with what it is in terms of `INDEX`, and the type of the items.
type Indexed<'t> = (Term, Vec<(&'t Term, Term)>, TypeId);

impl Lowering<'_> {
    /// A fact for each place that a claim reads and that `is_wanted`. The claim's other items are unknown in it.
    pub fn facts(&mut self, claim: &Claim, is_wanted: &dyn Fn(&Term) -> bool) -> Vec<Fact> {
        let mut reads: Vec<&Term> = Vec::new();
        claim.term.visit(&mut |part| {
            if is_number_read(part) && is_wanted(&part.operands[0]) && !reads.contains(&part) {
                reads.push(part);
            }
        });
        reads.into_iter().filter_map(|read| self.fact(&claim.term, read)).collect()
    }

    fn indices<'t>(&self, place: &'t Term) -> Option<Indexed<'t>> {
        let own = Term::new(Kind::Bound(INDEX), Vec::new(), Ty::Int(IntRange { low: 0, high: i64::MAX.into() }));
        let (first, index, item) = split(place)?;
        if is_at_hand(&first) {
            return Some((first, vec![(index, own)], item));
        }
        // The rows of a matrix make one array.
        let (Kind::Element, [Term { kind: Kind::Address, operands: row, .. }, _]) = (&place.kind, &place.operands[..])
        else {
            return None;
        };
        let (first, row_index, row) =
            split(&row[0]).filter(|(first, ..)| row[0].kind == Kind::Element && is_at_hand(first))?;
        let width = Term::int(self.size_of(row).checked_div(self.size_of(item)).filter(|&width| width > 0)?.into());
        let [outer, inner] =
            [Operator::Divide, Operator::Remainder].map(|op| Term::integer(op, own.clone(), width.clone()));
        Some((first, vec![(row_index, outer), (index, inner)], item))
    }

    fn fact(&mut self, claim: &Term, read: &Term) -> Option<Fact> {
        let Ty::Place(source) = read.operands[0].ty else { return None };
        let ty = self.program.types[source].scalar().filter(|ty| ty.bits() <= 64)?;
        let (first, indices, item) = self.indices(&read.operands[0])?;
        let mut claim = replaced(claim, read, &Term::new(Kind::Bound(VALUE), Vec::new(), read.ty));
        // A quantifier is out of reach until those around it have their instances.
        let mut pending = indices;
        while !pending.is_empty() {
            let found = |(k, (index, own)): (usize, &(&Term, Term))| Some((k, instance(&claim, index, own)?));
            let (k, next) = pending.iter().enumerate().find_map(found)?;
            claim = next;
            pending.remove(k);
        }
        let mut reads = Vec::new();
        let instance = closed(&claim, &mut reads);
        let captured: Vec<Value> = reads.iter().map(|read| self.guarded(|this| this.value_or(read, 0))).collect();
        let pointer = self.guarded(|this| this.value_or(&first, 0));

        let parameters = [Type::I64, ty].into_iter().chain(reads.iter().map(|read| type_of(read.ty))).collect();
        let mut inner =
            Lowering::for_proof(Builder::new("holds", Signature { parameters, results: Vec::new() }), self.program);
        let parameters = inner.builder.parameters(inner.builder.block).to_vec();
        let value = inner.widen(parameters[1], source, read.ty);
        inner.bound =
            (0..).map(|k| INDEX - k).zip([parameters[0], value].iter().chain(&parameters[2..]).copied()).collect();
        let b = &mut inner.builder;
        let (zero, item_at_hand, done) = (b.int(Type::I64, 0), b.add_block(&[]), b.add_block(&[]));
        let is_natural = b.compare(Order::Signed.ge(), parameters[0], zero);
        b.branch(is_natural, item_at_hand, done);
        b.block = item_at_hand;
        inner.demand(&instance, Op::Assume);
        inner.builder.jump(done, &[]);
        inner.builder.block = done;
        inner.builder.exit(Exit::Return(Vec::new()));
        let holds = inner.builder.finish();
        Some(Fact { pointer, stride: self.size_of(item), ty, holds: self.program.functions.push(holds), captured })
    }
}

fn is_number_read(term: &Term) -> bool {
    term.kind == Kind::Read && matches!(term.ty, Ty::Int(_) | Ty::Real)
}

/// Whether it has one value in the whole claim, and can be evaluated where the claim would not be.
fn is_at_hand(term: &Term) -> bool {
    !term.any(&|part| matches!(part.kind, Kind::Bound(_) | Kind::Call(_)))
}

/// A place in an item of an array, as the same place in the first item, the index, and the type of the items.
fn split(place: &Term) -> Option<(Term, &Term, TypeId)> {
    let with_first = |first: Term| {
        Term::new(place.kind.clone(), [first].into_iter().chain(place.operands[1..].to_vec()).collect(), place.ty)
    };
    match (&place.kind, &place.operands[..]) {
        (Kind::Field { bit_width: None, .. } | Kind::Address, [inner]) => {
            split(inner).map(|(first, index, item)| (with_first(first), index, item))
        }
        (Kind::Element, [pointer, index]) => match split(pointer) {
            Some((first, outer, item)) if index.constant().is_some() && outer.constant().is_none() => {
                Some((with_first(first), outer, item))
            }
            _ => {
                let Ty::Pointer(item) = pointer.ty else { return None };
                Some((Term::new(Kind::Element, vec![pointer.clone(), Term::int(0)], place.ty), index, item))
            }
        },
        _ => None,
    }
}

/// What follows from a claim where `index` is `own`.
fn instance(claim: &Term, index: &Term, own: &Term) -> Option<Term> {
    let own = own.clone();
    if is_at_hand(index) {
        let is_other = Term::compare(Relation::Unequal, own, index.clone());
        return Some(Term::condition(Kind::Any, vec![is_other, claim.clone()]));
    }
    let (variable, step) = match (&index.kind, &index.operands[..]) {
        (Kind::Arithmetic(Operator::Add), [variable, step]) => (variable, step.constant()?),
        _ => (index, 0),
    };
    let (Kind::Bound(id), own, mut is_found) = (&variable.kind, own.plus(step.checked_neg()?), false) else {
        return None;
    };
    let instance = map_universals(claim, true, &mut |quantifier, holds| {
        let (Kind::Quantifier { variable: bound, .. }, [low, high, body]) =
            (&quantifier.kind, &quantifier.operands[..])
        else {
            return None;
        };
        if bound != id {
            return None;
        }
        is_found = true;
        let within = [(Relation::AtLeast, low), (Relation::AtMost, high)]
            .map(|(relation, end)| Term::compare(relation, own.clone(), end.clone()));
        let (within, body) = (Term::condition(Kind::All, within.into()), replaced(body, variable, &own));
        Some(match holds {
            true => Term::condition(Kind::Any, vec![within.negated(), body]),
            false => Term::condition(Kind::All, vec![within, body]),
        })
    });
    is_found.then_some(instance)
}

fn replaced(term: &Term, old: &Term, new: &Term) -> Term {
    if term == old { new.clone() } else { term.with_operands(|operand| replaced(operand, old, new)) }
}

/// A term that touches no memory: each read that is at hand is added to `captured`, and the rest is undecided.
fn closed(term: &Term, captured: &mut Vec<Term>) -> Term {
    use Kind::*;
    match term.kind {
        Read if is_number_read(term) && is_at_hand(term) => {
            let position = captured.iter().position(|other| other == term).unwrap_or_else(|| {
                captured.push(term.clone());
                captured.len() - 1
            });
            Term::new(Bound(VALUE - 1 - position), Vec::new(), term.ty)
        }
        Truth(_) | Int(_) | Real(_) | Bound(_) | Not | All | Any | Compare(_) | Conditional | Quantifier { .. } => {
            term.with_operands(|operand| closed(operand, captured))
        }
        Arithmetic(_) | Abs | Convert | Wrap | RoundToFloat | Math { .. } => {
            term.with_operands(|operand| closed(operand, captured))
        }
        _ => Term::new(Undecided(String::new()), Vec::new(), term.ty),
    }
}
