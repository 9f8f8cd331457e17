//! Where the program that runs does only what is likely, a proof allows for the rest, or says what it assumes.

use ir::{Cfg, Func, Function, Inst, Loc, MathFn, MemoryOp, Op, Program, SecondaryMap, Signature, Type, Value};
use rustc_hash::FxHashSet;
use subject::Primitive;

use super::{Parts, listed};
use crate::outside::Survey;

impl Parts {
    pub(super) fn forget_presumptions(&mut self, program: &mut Program, survey: &Survey) {
        let places: FxHashSet<Loc> = program.outside.presumed.iter().copied().collect();
        let reads: FxHashSet<Func> = program.outside.reads.iter().map(|read| read.function).collect();
        let read_places: FxHashSet<Loc> = reads.iter().map(|&read| program.functions[read].at).collect();
        let reached: Vec<Func> = program.functions.keys().filter(|&id| survey.functions[id]).collect();
        let has = |test: &dyn Fn(&Op) -> bool| {
            reached.iter().any(|&id| program.functions[id].insts().any(|inst| test(&inst.op)))
        };
        let uses = |name: &str| program.globals.iter().any(|(id, data)| survey.globals[id] && data.name == name);
        if !places.is_subset(&read_places) {
            self.assume(
                "printing succeeds, no formatted text matters, and no volatile or atomic pointer changes unseen".into(),
            );
        }
        if uses("signgam") && has(&|op| matches!(op, Op::Math(MathFn::Lgamma, _))) {
            self.assume("`lgamma` leaves `signgam` as it is".into());
        }
        if uses("errno") {
            self.assume("the C library leaves `errno` as it is".into());
        }
        if !self.may_be_empty.is_empty() && reached.iter().any(|&id| tests_for_null(&program.functions[id])) {
            self.assume(format!("{} cannot be null, even with no elements", listed(&self.may_be_empty)));
        }
        for function in reached.iter().map(|&id| &program.functions[id]).filter(|function| halts(function)) {
            self.assume(format!("the endless loop in `{}` is meant to stop the machine", function.name));
        }
        for id in reached.into_iter().filter(|id| !places.is_empty() && !reads.contains(id)) {
            self.forget_reads(program, id, &places);
        }
    }

    /// A number that is read from volatile or atomic memory may be any.
    fn forget_reads(&mut self, program: &mut Program, id: Func, places: &FxHashSet<Loc>) {
        let is_presumed = |inst: &Inst| inst.at != Loc::UNKNOWN && places.contains(&inst.at);
        if !program.functions[id].insts().any(is_presumed) {
            return;
        }
        let mut function = program.functions[id].clone();
        let is_local = private_addresses(&function);
        for block in function.blocks.values_mut() {
            for mut inst in std::mem::take(&mut block.insts) {
                let after = match &inst.op {
                    _ if !is_presumed(&inst) => None,
                    &Op::Load { address } if !is_local[address] && function.values[inst.results[0]] != Type::Ptr => {
                        let ty = function.values[inst.results[0]];
                        let results = std::mem::replace(&mut inst.results, vec![function.values.push(ty)]);
                        Some((contract::any_value(program, ty), results))
                    }
                    Op::Memory(MemoryOp::Copy | MemoryOp::Move, operands) => {
                        let signature = Signature { parameters: vec![Type::Ptr], results: Vec::new() };
                        let callee = self.declare(program, Primitive::Havoc, signature);
                        Some((Op::Call { callee, arguments: vec![operands[0]] }, Vec::new()))
                    }
                    _ => None,
                };
                let after = after.map(|(op, results)| Inst { results, op, at: inst.at, synthetic: true });
                block.insts.extend([inst].into_iter().chain(after));
            }
        }
        program.functions[id] = function;
    }
}

/// The addresses of the locals that are only loaded and stored, so that nothing else can know of them.
fn private_addresses(function: &Function) -> SecondaryMap<Value, bool> {
    let mut is_lent = SecondaryMap::<Value, bool>::new();
    for block in function.blocks.values() {
        for inst in &block.insts {
            match inst.op {
                Op::Load { .. } => {}
                Op::Store { value, .. } => is_lent[value] = true,
                ref op => op.for_each_operand(|operand| is_lent[operand] = true),
            }
        }
        block.exit.for_each_operand(|operand| is_lent[operand] = true);
    }
    let lent_slot = |inst: &Inst| match inst.op {
        Op::SlotAddress(slot) if is_lent[inst.results[0]] => Some(slot),
        _ => None,
    };
    let lent: FxHashSet<_> = function.insts().filter_map(lent_slot).collect();
    results_of(function, |op| matches!(op, Op::SlotAddress(slot) if !lent.contains(slot)))
}

/// Whether it has an empty loop that ends an execution as of no interest.
fn halts(function: &Function) -> bool {
    let ends = |insts: &[Inst]| matches!(insts, [.., Inst { op: Op::Const(0), .. }, Inst { op: Op::Assume(_), .. }]);
    function.blocks.values().any(|block| ends(&block.insts))
        && Cfg::new(function).loop_headers().any(|block| ends(&function.blocks[block].insts))
}

fn tests_for_null(function: &Function) -> bool {
    let is_zero = results_of(function, |op| *op == Op::Const(0));
    let is_null = |value: Value| is_zero[value] && function.values[value] == Type::Ptr;
    function.insts().any(|inst| matches!(inst.op, Op::Compare(_, a, b) if is_null(a) || is_null(b)))
}

fn results_of(function: &Function, test: impl Fn(&Op) -> bool) -> SecondaryMap<Value, bool> {
    let mut found = SecondaryMap::new();
    function.insts().filter(|inst| test(&inst.op)).for_each(|inst| found[inst.results[0]] = true);
    found
}
