//! Writes the entry function: builds the arguments, assumes `requires`, calls, reports, and checks `ensures`.

mod fill;
mod general;
mod judge;
mod report;
mod sequence;
mod universal;

use contract::{CheckedContract, Kind, Lowering, Storage, Term};
use ir::{BinaryOp, Builder, Edge, Exit, Func, Loc, Op, Order, Phase, Program, Prototype, Signature, Type, Value};
use subject::{Continuity, Monotonic};

use crate::calls::Sequence;
use crate::layout::Layout;
use crate::path::{Path, Root};
use crate::plan::{Items, Length, Node, Object, Plan, Variants};
use crate::{Refusal, Request, Role};
pub use universal::write_universal;

pub struct Entry {
    pub function: Func,
    pub general: Option<ir::Function>,
    pub word_count: usize,
    pub continuity: Continuity,
    pub monotonic: Vec<Monotonic>,
}

pub fn write(
    program: &mut Program,
    (request, role): (&Request, Role),
    prototype: &Prototype,
    contract: &CheckedContract,
    plan: &Plan,
    layout: &Layout,
    sequence: Option<&Sequence>,
) -> Result<Entry, Refusal> {
    let mut writer = Writer::new(program, request, Signature::default(), (prototype, contract, plan, layout));
    let continuity = match sequence {
        Some(sequence) => writer.sequence(sequence)?,
        None if role == Role::Subject => writer.single()?,
        None => writer.judge()?,
    };
    writer.builder().exit(Exit::Return(Vec::new()));
    let monotonic = monotonic(&mut writer.lowering, contract, plan);
    let (function, word_count) = (writer.lowering.builder.finish(), writer.word_count);
    let function = program.functions.push(function);
    let pointers = Signature { parameters: vec![Type::Ptr; prototype.parameters.len()], results: Vec::new() };
    let general = Writer::new(program, request, pointers, (prototype, contract, plan, layout)).general();
    Ok(Entry { function, general, word_count, continuity, monotonic })
}

fn monotonic(lowering: &mut Lowering, contract: &CheckedContract, plan: &Plan) -> Vec<Monotonic> {
    let outer = lowering.builder.at;
    let locate = |clause: &contract::Monotonic| {
        let mut inputs = plan.inputs.iter().zip(plan.cells());
        let (input, cells) = inputs.find(|(input, _)| input.root == Root::Parameter(clause.parameter))?;
        lowering.go_to(&clause.position);
        let (parameter, at) = (input.name.clone(), lowering.builder.at);
        Some(Monotonic { parameter, cell: cells.start, is_increasing: clause.is_increasing, at })
    };
    let located = contract.monotonic.iter().filter_map(locate).collect();
    lowering.builder.at = outer;
    located
}

pub fn terms_on_return(contract: &CheckedContract) -> impl Iterator<Item = &Term> {
    let tolerances = contract.approximations.iter().map(|a| &a.tolerance).chain(&contract.continuous);
    (contract.ensures.iter().chain(&contract.discontinuous_when).map(|claim| &claim.term))
        .chain(contract.approximations.iter().flat_map(|a| [&a.guard, &a.reference.term]))
        .chain(tolerances.flat_map(|tolerance| tolerance.absolute.iter().chain(&tolerance.relative)))
}

struct Writer<'a> {
    lowering: Lowering<'a>,
    subject: (Func, &'a Prototype),
    contract: &'a CheckedContract,
    plan: &'a Plan,
    layout: &'a Layout,
    /// The subject's location.
    at: Loc,
    /// Where the cells of each input start, unless a call may have changed it since it was built from them.
    first_cells: Vec<Option<Index>>,
    /// Where the plan's lengths are written.
    lengths_word: Index,
    /// The values of the plan's lengths, once they are computed.
    lengths: Vec<Option<Value>>,
    /// By their allocations, the addresses and lengths of the objects that were made outside any loop or branch.
    objects: Vec<(Loc, Value, Value)>,
    nesting: usize,
    word_count: usize,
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

impl<'a> Writer<'a> {
    fn new(
        program: &'a mut Program,
        request: &Request,
        signature: Signature,
        (prototype, contract, plan, layout): (&'a Prototype, &'a CheckedContract, &'a Plan, &'a Layout),
    ) -> Writer<'a> {
        let at = program.functions[request.function].at;
        let mut builder = Builder::new(format!("{}.entry", request.name), signature);
        (builder.function.at, builder.at) = (at, at);
        let mut lowering = Lowering::new(builder, program);
        lowering.variables = vec![None; prototype.parameters.len()];
        Writer {
            lowering,
            subject: (request.function, prototype),
            contract,
            plan,
            layout,
            at,
            first_cells: plan.cells().map(|cells| Some(Index::fixed(cells.start))).collect(),
            lengths_word: Index::fixed(0),
            lengths: vec![None; plan.lengths.len()],
            objects: Vec::new(),
            nesting: 0,
            word_count: layout.word_count,
        }
    }

    fn single(&mut self) -> Result<Continuity, Refusal> {
        self.inputs(&|_| true)?;
        self.assume(&|_| true);
        self.call()?;
        self.outputs();
        let continuity = self.continuity(None);
        self.check();
        Ok(continuity)
    }

    /// Assumes the chosen `requires`.
    fn assume(&mut self, is_chosen: &dyn Fn(&Term) -> bool) {
        for (index, claim) in self.contract.requires.iter().enumerate() {
            if is_chosen(&claim.term) && !self.plan.granted.contains(&index) {
                self.lowering.assume(claim);
            }
        }
        self.builder().at = self.at;
    }

    fn check(&mut self) {
        self.contract.ensures.iter().for_each(|claim| self.lowering.check(claim));
        self.contract
            .approximations
            .iter()
            .for_each(|approximation| self.lowering.check_approximation(approximation, |_, _| {}));
        self.builder().at = self.at;
    }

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
        self.nesting += 1;
        body(self, address, Index { base: Some(base), offset: 0 });
        self.nesting -= 1;
        let b = self.builder();
        let next = [b.binary(BinaryOp::Add, k, one), b.binary(BinaryOp::Add, base, stride)];
        b.jump(head, &next);
        b.block = done;
    }

    /// Runs `body` where a condition holds, and goes on either way.
    fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let b = self.builder();
        let (inside, done) = (b.add_block(&[]), b.add_block(&[]));
        b.branch(condition, inside, done);
        b.block = inside;
        self.nesting += 1;
        body(self);
        self.nesting -= 1;
        self.builder().jump(done, &[]);
        self.builder().block = done;
    }

    /// Runs `body` on the variant with this index, its fields and their first cell or word. `first` holds the index.
    fn each_variant(
        &mut self,
        variants: &Variants,
        (index, first): (Value, Index),
        body: impl Fn(&mut Self, &ir::Variant, &Node, Index),
    ) {
        let mut next = first.plus(1);
        for (k, (variant, fields)) in variants.layout.variants.iter().zip(&variants.fields).enumerate() {
            let own = self.constant(k);
            let is_own = self.builder().compare(Order::Unsigned.eq(), index, own);
            self.when(is_own, |this| body(this, variant, fields, next));
            next = next.plus(fields.width());
        }
    }

    /// Builds the chosen inputs. Lengths that cells alone settle are computed first of all. One that needs memory, such
    /// as a string's length, waits until the other inputs are built.
    fn inputs(&mut self, is_chosen: &dyn Fn(Root) -> bool) -> Result<(), Refusal> {
        let plan = self.plan;
        let (early, late): (Vec<usize>, Vec<usize>) = (0..plan.lengths.len())
            .filter(|&k| plan.lengths[k].users.iter().any(|&root| is_chosen(root)))
            .partition(|&k| self.needs_only_cells(&plan.lengths[k].term));
        let waits = |root: Root| late.iter().any(|&k| plan.lengths[k].users.contains(&root));
        for &k in &late {
            let Length { term, users, .. } = &plan.lengths[k];
            if term.any(&|part| Path::of_place(part).is_some_and(|path| is_chosen(path.root) && waits(path.root))) {
                let name = plan.inputs.iter().find(|input| users.contains(&input.root)).map_or("", |input| &input.name);
                return Err(Refusal::Skipped(format!(
                    "takes `{name}`, whose extent cannot be computed before it exists"
                )));
            }
            let zero = self.constant(0);
            self.output(self.lengths_word.plus(k), zero);
        }
        for (lengths, waiting) in [(&early, false), (&late, true)] {
            self.compute_lengths(lengths);
            for (input, first) in plan.inputs.iter().zip(self.first_cells.clone()) {
                if let Some(first) = first.filter(|_| is_chosen(input.root) && waits(input.root) == waiting) {
                    self.build(input, first);
                }
            }
        }
        Ok(())
    }

    /// The cell that holds what a term reads, and its type.
    fn cell_of(&self, term: &Term) -> Option<(Index, Type)> {
        let path = (term.kind == Kind::Read).then(|| Path::of_place(&term.operands[0]))??;
        let &(_, cell) = self.layout.sources.iter().find(|(other, _)| *other == path)?;
        let (cells, first) = self.plan.cells().zip(&self.first_cells).find(|(cells, _)| cells.contains(&cell))?;
        Some(((*first)?.plus(cell - cells.start), self.layout.cells[cell].scalar.ty()))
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
                if let Some((cell, ty)) = self.cell_of(part) {
                    let value = self.input(cell, ty);
                    self.lowering.known.push((part.clone(), value));
                }
            });
            let count = self.lowering.count(term);
            self.lowering.known.clear();
            self.output(self.lengths_word.plus(k), count);
            self.lengths[k] = Some(count);
            counts.push((count, plan.lengths[k].capacity, self.builder().at));
        }
        for (count, capacity, at) in counts {
            self.builder().at = at;
            self.assume_at_most(count, capacity);
        }
        self.builder().at = self.at;
    }

    fn call(&mut self) -> Result<(), Refusal> {
        let (subject, prototype) = self.subject;
        terms_on_return(self.contract).for_each(|term| self.lowering.prepare(term));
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
