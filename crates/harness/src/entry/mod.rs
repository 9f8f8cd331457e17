//! Writes the entry function: builds the arguments, assumes `requires`, calls, reports, and checks `ensures`.

mod fill;
mod report;

use contract::{CheckedContract, Kind, Lowering, Storage, Term};
use ir::{BinaryOp, Builder, Edge, Exit, Func, Loc, Op, Order, Phase, Program, Prototype, Signature, Type, Value};
use subject::Continuity;

use crate::layout::Layout;
use crate::path::{Path, Root};
use crate::plan::{Items, Length, Object, Plan};
use crate::{Refusal, Request};

pub struct Entry {
    pub function: Func,
    pub word_count: usize,
    pub continuity: Continuity,
}

pub fn write(
    program: &mut Program,
    request: &Request,
    prototype: &Prototype,
    contract: &CheckedContract,
    plan: &Plan,
    layout: &Layout,
) -> Result<Entry, Refusal> {
    let at = program.functions[request.function].at;
    let mut builder = Builder::new(format!("{}.entry", request.name), Signature::default());
    (builder.function.at, builder.at) = (at, at);
    let mut lowering = Lowering::new(builder, program);
    lowering.variables = vec![None; prototype.parameters.len()];
    let lengths = vec![None; plan.lengths.len()];
    let mut writer = Writer { lowering, plan, layout, at, lengths, objects: Vec::new(), loops: 0, next_word: 0 };
    writer.inputs()?;
    let requires = contract.requires.iter().enumerate().filter(|(index, _)| !plan.granted.contains(index));
    requires.for_each(|(_, claim)| writer.lowering.assume(claim));
    writer.builder().at = at;
    terms_on_return(contract).for_each(|term| writer.lowering.prepare(term));
    writer.call(request.function, prototype)?;
    writer.outputs();
    let continuity = writer.continuity(contract);
    contract.ensures.iter().for_each(|claim| writer.lowering.check(claim));
    contract.approximations.iter().for_each(|approximation| writer.lowering.check_approximation(approximation));
    writer.builder().at = at;
    writer.builder().exit(Exit::Return(Vec::new()));
    let (function, word_count) = (writer.lowering.builder.finish(), writer.next_word);
    Ok(Entry { function: program.functions.push(function), word_count, continuity })
}

fn terms_on_return(contract: &CheckedContract) -> impl Iterator<Item = &Term> {
    let tolerances = contract.approximations.iter().map(|a| &a.tolerance).chain(&contract.continuous);
    (contract.ensures.iter().chain(&contract.discontinuous_when).map(|claim| &claim.term))
        .chain(contract.approximations.iter().flat_map(|a| [&a.guard, &a.reference.term]))
        .chain(tolerances.flat_map(|tolerance| tolerance.absolute.iter().chain(&tolerance.relative)))
}

struct Writer<'a> {
    lowering: Lowering<'a>,
    plan: &'a Plan,
    layout: &'a Layout,
    /// The subject's location.
    at: Loc,
    /// The values of the plan's lengths, once they are computed.
    lengths: Vec<Option<Value>>,
    /// By their allocations, the addresses and lengths of the objects that were made outside any loop.
    objects: Vec<(Loc, Value, Value)>,
    loops: usize,
    next_word: usize,
}

/// The index of a cell or word: a number, plus a value inside loops.
#[derive(Clone, Copy)]
struct Index {
    base: Option<Value>,
    offset: usize,
}

impl Index {
    fn fixed(offset: usize) -> Index {
        Index { base: None, offset }
    }

    fn plus(self, step: usize) -> Index {
        Index { offset: self.offset + step, ..self }
    }
}

impl Writer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.lowering.builder
    }

    fn constant(&mut self, value: usize) -> Value {
        self.builder().int(Type::I64, value as i128)
    }

    fn index(&mut self, Index { base, offset }: Index) -> Value {
        match base {
            Some(base) if offset == 0 => base,
            _ => {
                let offset = self.constant(offset);
                base.map_or(offset, |base| self.builder().binary(BinaryOp::Add, base, offset))
            }
        }
    }

    fn input(&mut self, cell: Index, ty: Type) -> Value {
        let index = self.index(cell);
        self.builder().value(Op::Input(index), ty)
    }

    fn output(&mut self, word: Index, value: Value) {
        let index = self.index(word);
        self.builder().effect(Op::Output { index, value });
    }

    fn assume_at_most(&mut self, count: Value, capacity: usize) {
        let capacity = self.constant(capacity);
        let fits = self.builder().compare(Order::Unsigned.le(), count, capacity);
        self.builder().effect(Op::Assume(fits));
    }

    /// Runs `body` on the address and the first cell or word of each of `count` items.
    fn each_item(
        &mut self,
        items: &Items,
        count: Value,
        (start, first): (Value, Index),
        body: impl FnOnce(&mut Self, Value, Index),
    ) {
        if items.is_single() {
            return body(self, start, first);
        }
        let (zero, one, first) = (self.constant(0), self.constant(1), self.index(first));
        let stride = self.constant(items.item.width());
        let b = self.builder();
        let (head, item, done) = (b.add_block(&[Type::I64; 2]), b.add_block(&[]), b.add_block(&[]));
        b.jump(head, &[zero, first]);
        b.block = head;
        let (k, base) = (b.parameters(head)[0], b.parameters(head)[1]);
        let has_more = b.compare(Order::Unsigned.lt(), k, count);
        b.branch(has_more, item, Edge::from(done));
        b.block = item;
        let address = b.value(Op::Offset { base: start, index: k, scale: items.size as i64 }, Type::Ptr);
        self.loops += 1;
        body(self, address, Index { base: Some(base), offset: 0 });
        self.loops -= 1;
        let b = self.builder();
        let next = [b.binary(BinaryOp::Add, k, one), b.binary(BinaryOp::Add, base, stride)];
        b.jump(head, &next);
        b.block = done;
    }

    /// Lengths that cells alone settle are computed first of all. One that needs memory, such as a string's length,
    /// waits until the other inputs are built.
    fn inputs(&mut self) -> Result<(), Refusal> {
        let plan = self.plan;
        let (early, late): (Vec<usize>, Vec<usize>) =
            (0..plan.lengths.len()).partition(|&k| self.needs_only_cells(&plan.lengths[k].term));
        let waits = |root: Root| late.iter().any(|&k| plan.lengths[k].users.contains(&root));
        for &k in &late {
            let Length { term, users, .. } = &plan.lengths[k];
            if term.any(&|part| Path::of_place(part).is_some_and(|path| waits(path.root))) {
                let name = plan.inputs.iter().find(|input| users.contains(&input.root)).map_or("", |input| &input.name);
                return Err(Refusal::Skipped(format!(
                    "takes `{name}`, whose extent cannot be computed before it exists"
                )));
            }
            let zero = self.constant(0);
            self.output(Index::fixed(k), zero);
        }
        for (lengths, waiting) in [(&early, false), (&late, true)] {
            self.compute_lengths(lengths);
            let mut cell = 0;
            for input in &plan.inputs {
                if waits(input.root) == waiting {
                    self.build(input, Index::fixed(cell));
                }
                cell += input.node.width();
            }
        }
        self.next_word = plan.lengths.len();
        Ok(())
    }

    fn cell_of(&self, term: &Term) -> Option<usize> {
        let path = (term.kind == Kind::Read).then(|| Path::of_place(&term.operands[0]))??;
        self.layout.sources.iter().find(|(other, _)| *other == path).map(|&(_, cell)| cell)
    }

    fn needs_only_cells(&self, term: &Term) -> bool {
        let is_opaque = matches!(term.kind, Kind::Variable(_) | Kind::Global(_) | Kind::Call(_));
        self.cell_of(term).is_some() || !is_opaque && term.operands.iter().all(|part| self.needs_only_cells(part))
    }

    fn compute_lengths(&mut self, indices: &[usize]) {
        let plan = self.plan;
        let mut counts = Vec::new();
        for &k in indices {
            let Length { term, position, .. } = &plan.lengths[k];
            self.builder().at = self.at;
            position.iter().for_each(|position| self.lowering.go_to(position));
            term.visit(&mut |part| {
                if let Some(cell) = self.cell_of(part) {
                    let value = self.input(Index::fixed(cell), self.layout.cells[cell].scalar.ty());
                    self.lowering.known.push((part.clone(), value));
                }
            });
            let count = self.lowering.count(term);
            self.lowering.known.clear();
            self.output(Index::fixed(k), count);
            self.lengths[k] = Some(count);
            counts.push((count, plan.lengths[k].capacity, self.builder().at));
        }
        for (count, capacity, at) in counts {
            self.builder().at = at;
            self.assume_at_most(count, capacity);
        }
        self.builder().at = self.at;
    }

    fn call(&mut self, subject: Func, prototype: &Prototype) -> Result<(), Refusal> {
        let arguments: Vec<Storage> = self.lowering.variables.iter().flatten().copied().collect();
        let (values, destination) = self.lowering.pass_arguments(prototype, &arguments);
        self.builder().effect(Op::Phase(Phase::Subject));
        self.builder().synthetic = false;
        let returned = self.lowering.call(subject, values);
        self.builder().synthetic = true;
        let returned =
            returned.ok_or(Refusal::Skipped("takes its arguments in a way that seamline cannot follow".into()))?;
        self.builder().effect(Op::Phase(Phase::Verdict));
        if self.plan.result.is_some() {
            self.lowering.result = Some(self.lowering.receive(prototype, &returned, destination));
        }
        Ok(())
    }

    fn storage(&mut self, object: &Object) -> Option<Storage> {
        match object.root {
            Root::Parameter(index) => self.lowering.variables[index],
            Root::Global(global) => Some(Storage::Memory(self.builder().value(Op::GlobalAddress(global), Type::Ptr))),
        }
    }
}
