//! What a raw pointer may be, by what `requires` says of it. What it grants only under a condition is left open.

use contract::{Claim, Kind, Relation, Storage, Term, Ty};
use ir::{BinaryOp, Op, Order, Type, Value};

use super::Entry;
use super::objects::Spot;
use crate::Refusal;
use crate::bounds::Bounds;
use crate::path::Path;
use crate::plan::{Count, Items, Node, Target};

/// What a part of `requires` says of a pointer.
pub(super) struct Mention<'a> {
    path: Path,
    /// The index of the claim.
    claim: usize,
    says: Says<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Says<'a> {
    /// This `\valid` or `valid_read_string` holds.
    Valid(&'a Term),
    /// It holds unless the pointer is null.
    NullOrValid(&'a Term),
    MaybeValid,
    MaybeNull,
}

pub(super) enum Destination {
    Parameter(usize),
    Memory(Value),
}

/// A pointer whose extent depends on inputs that may not be built yet.
pub(super) struct Waiting<'a> {
    items: &'a Items,
    target: &'a Target,
    spot: Spot,
    destination: Destination,
}

/// Also gives the claims that must not be assumed of objects that are built apart, each at the start of its memory.
pub(super) fn mentions<'a>(
    requires: &'a [Claim],
    bounds: &mut Bounds,
) -> Result<(Vec<Mention<'a>>, Vec<usize>), Refusal> {
    let (mut mentions, mut dropped) = (Vec::new(), Vec::new());
    for (index, claim) in requires.iter().enumerate() {
        let (whole, mut parts) = (&claim.term, Vec::new());
        whole.visit(&mut |part| parts.push(part));
        let refusal = |reason| Err(Refusal::Skipped(format!("requires `{}`, {reason}", claim.text)));
        for part in parts {
            let is_whole = std::ptr::eq(part, whole);
            let (pointer, says) = match (&part.kind, &part.operands[..]) {
                (Kind::Valid, [_, first, _]) if bounds.range(first).low < 0 && !is_of_item(first) => {
                    return refusal("a range that may start before its pointer");
                }
                (Kind::Valid | Kind::IsString, [pointer, ..]) if is_whole => (pointer, Says::Valid(part)),
                (Kind::Valid | Kind::IsString, [pointer, ..]) => match (&whole.kind, &whole.operands[..]) {
                    (Kind::Any, [test, valid]) if valid == part && tested(test, true) == Some(uncast(pointer)) => {
                        (pointer, Says::NullOrValid(part))
                    }
                    _ => (pointer, Says::MaybeValid),
                },
                (Kind::Compare(_), [left, right]) if left.kind == Kind::Null || right.kind == Kind::Null => {
                    if tested(whole, false).is_some() {
                        continue;
                    }
                    (if left.kind == Kind::Null { right } else { left }, Says::MaybeNull)
                }
                (Kind::Separated | Kind::Compare(Relation::Unequal), [Term { ty: Ty::Pointer(_), .. }, ..])
                    if is_whole =>
                {
                    dropped.push(index);
                    continue;
                }
                (Kind::Separated | Kind::Compare(_) | Kind::Offset, [Term { ty: Ty::Pointer(_), .. }, ..]) => {
                    return refusal("and proofs take pointers to be apart");
                }
                _ => continue,
            };
            match Path::of_pointer(uncast(pointer)) {
                Some(path) => mentions.push(Mention { path, claim: index, says }),
                None => dropped.push(index),
            }
        }
    }
    Ok((mentions, dropped))
}

/// What is said of every index is never assumed.
fn is_of_item(term: &Term) -> bool {
    term.any(&|part| matches!(part.kind, Kind::Bound(_)))
}

fn uncast(pointer: &Term) -> &Term {
    if pointer.kind == Kind::Convert { &pointer.operands[0] } else { pointer }
}

/// The pointer of which a condition says no more than that it is null, or that it is not.
fn tested(term: &Term, is_null: bool) -> Option<&Term> {
    match (&term.kind, &term.operands[..]) {
        (Kind::Not, [inner]) => tested(inner, !is_null),
        (Kind::Compare(relation), [left, right])
            if *relation == if is_null { Relation::Equal } else { Relation::Unequal } =>
        {
            if left.kind == Kind::Null { Some(right) } else { (right.kind == Kind::Null).then_some(left) }.map(uncast)
        }
        _ => None,
    }
}

impl<'a> Entry<'a> {
    pub(super) fn pointer(&mut self, items: &'a Items, target: &'a Target, spot: Spot, destination: Destination) {
        let waiting = Waiting { items, target, spot, destination };
        match items.count {
            Count::Computed(_) if self.writer.nesting == 0 => self.waiting.push(waiting),
            _ => self.build(waiting),
        }
    }

    pub(super) fn build_waiting(&mut self) {
        while !self.waiting.is_empty() {
            std::mem::take(&mut self.waiting).into_iter().for_each(|waiting| self.build(waiting));
        }
    }

    fn build(&mut self, Waiting { items, target, spot, destination }: Waiting<'a>) {
        let pointer = self.pointee(items, target, spot);
        match destination {
            Destination::Parameter(index) => self.lowering().variables[index] = Some(Storage::Value(pointer)),
            Destination::Memory(address) => self.lowering().builder.store(address, pointer),
        }
    }

    fn pointee(&mut self, items: &'a Items, target: &Target, spot: Spot) -> Value {
        let guess = self.writer.plan.guesses.iter().find(|guess| guess.allocation == target.allocation);
        let own = self.mentions.iter().filter(|mention| mention.path.overlaps(&spot.path));
        let own: Vec<(usize, Says)> = own.map(|mention| (mention.claim, mention.says)).collect();
        let is_stated = own.iter().any(|(_, says)| *says != Says::MaybeNull);
        let is_unplanned = matches!(*items.item, Node::Nothing) && items.capacity == 0;
        // A list may end at any link, and the plan gives all the pointers of an array one extent.
        let is_unknown = if guess.is_some() { target.is_link } else { spot.is_item && !is_stated };
        let is_early = self.writer.nesting > 0 && matches!(items.count, Count::Computed(_));
        if is_unplanned || is_unknown || is_early {
            return self.lowering().any(Type::Ptr);
        }
        let is_open = is_stated && spot.is_item || own.iter().any(|(_, says)| *says == Says::MaybeValid);
        let may_be_null = is_open || own.iter().any(|(_, says)| !matches!(says, Says::Valid(_)));
        self.parts.objects.push(spot.name.clone());
        let statement = guess
            .filter(|_| !is_open)
            .map(|guess| guess.statement.clone() + if may_be_null { ", or is null" } else { "" });
        statement.into_iter().for_each(|statement| self.parts.assume(statement));
        own.iter().for_each(|&(claim, says)| self.grant(claim, says, is_open, items, &spot.name));

        let count = if is_open { self.lowering().any(Type::I64) } else { self.count(items, &spot, may_be_null) };
        let address = self.object(items.size, count);
        if is_open {
            self.leave_open(&Items { count: Count::Stored, ..items.clone() }, address, spot.path);
        } else {
            self.fill_items(items, address, spot);
        }
        if items.count == Count::Terminated && !is_open {
            self.end_string(address, count, items.size);
        }
        if !may_be_null {
            return address;
        }
        let (is_null, null) = (self.lowering().any(Type::BOOL), self.null());
        self.lowering().builder.select(is_null, null, address)
    }

    /// Notes what an object has beyond what a claim asks for.
    fn grant(&mut self, claim: usize, says: Says, is_open: bool, items: &Items, name: &str) {
        let mut regions = Vec::new();
        self.writer.contract.requires[claim].term.visit(&mut |part| {
            regions.extend((part.kind == Kind::Valid && says != Says::MaybeNull).then_some(&part.operands));
        });
        for region in regions {
            if region[1].constant() != Some(0) {
                self.parts.assume(format!("the elements of `{name}` before those that `\\valid` names exist too"));
            }
            if matches!(region[0].ty, Ty::Pointer(item) if self.writer.lowering.size_of(item) != items.size) {
                self.parts.assume(format!("`{name}` points to whole elements"));
            }
        }
        if let (Says::Valid(part) | Says::NullOrValid(part), false) = (says, is_open)
            && (part.kind == Kind::IsString) == (items.count == Count::Terminated)
        {
            // Where the range is not empty, `Says::Valid` also rules out null.
            let has_null = self.mentions.iter().any(|it| it.says == Says::MaybeNull && it.claim != claim);
            self.granted.extend((!has_null || matches!(says, Says::NullOrValid(_))).then_some(claim));
        }
    }

    fn count(&mut self, items: &Items, spot: &Spot, may_be_null: bool) -> Value {
        match items.count {
            Count::Computed(index) => {
                let term = &self.writer.plan.lengths[index].term;
                let least = self.bounds.range(term).low;
                self.parts.may_be_empty.extend((least <= 0 && !may_be_null).then(|| spot.name.clone()));
                if least < 0 { self.lowering().count(term) } else { self.lowering().natural_count(term) }
            }
            Count::Terminated => self.lowering().any(Type::I64),
            _ => self.writer.constant(items.capacity),
        }
    }

    /// The last of so many characters is the only zero.
    fn end_string(&mut self, address: Value, count: Value, size: u64) {
        let (one, ty) = (self.writer.constant(1), Type::Int(8 * size.clamp(1, 8) as u8));
        let b = &mut self.lowering().builder;
        let has_end = b.compare(Order::Unsigned.ge(), count, one);
        b.effect(Op::Assume(has_end));
        let length = b.binary(BinaryOp::Sub, count, one);
        self.state_of_each((address, size, ty), length, |b, index, character, length| {
            let (zero, [before, last, done]) = (b.int(ty, 0), [(); 3].map(|()| b.add_block(&[])));
            let is_before = b.compare(Order::Signed.lt(), index, length);
            b.branch(is_before, before, last);
            for (block, predicate) in [(before, Order::Unsigned.ne()), (last, Order::Unsigned.eq())] {
                b.block = block;
                let holds = b.compare(predicate, character, zero);
                b.effect(Op::Assume(holds));
                b.jump(done, &[]);
            }
            b.block = done;
        });
    }
}
