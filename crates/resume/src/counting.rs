//! Turns markers into code that counts their evaluations and changes one of them.
//!
//! Each point has a counter that goes down. It starts at 0, or for the chosen point at the number of the chosen
//! evaluation counted from 1, so the value to change is the one that finds a 1. No block is added, and so no step.

use ir::{
    BinaryOp, Block, Builder, Exit, Func, Global, GlobalData, Inst, Op, Order, Phase, Program, SecondaryMap, Type,
    Value,
};
use subject::Subject;

use crate::Change;

pub(crate) fn count_and_change(subject: &Subject, markers: &[Func], change: Change) -> Program {
    let mut program = subject.program.clone();
    let mut points = SecondaryMap::<Func, Option<usize>>::new();
    markers.iter().enumerate().for_each(|(point, &marker)| points[marker] = Some(point));
    let counters = Counters(program.globals.push(GlobalData {
        name: "evaluations".into(),
        size: 8 * (markers.len() as u64 + 1),
        bytes: Vec::new(),
        pointers: Vec::new(),
        constant: false,
        variable: None,
    }));
    for (id, function) in program.functions.iter_mut().filter(|(_, function)| function.is_defined()) {
        let mut b = Builder::resume(function.clone(), Block::ENTRY);
        b.synthetic = true;
        for (block, data) in &function.blocks {
            b.block = block;
            b.function.blocks[block].insts.clear();
            if id == subject.entry && block == Block::ENTRY && !markers.is_empty() {
                counters.choose(&mut b, subject.cells.len());
            }
            for inst in &data.insts {
                b.at = inst.at;
                match inst.op {
                    Op::Call { callee, .. } if let Some(point) = points[callee] => {
                        counters.evaluate(&mut b, point, inst, change);
                        continue;
                    }
                    Op::Phase(phase) => counters.enter(&mut b, phase),
                    _ => {}
                }
                b.function.blocks[block].insts.push(inst.clone());
            }
            if id == subject.entry && matches!(data.exit, Exit::Return(_)) {
                (0..markers.len()).for_each(|point| counters.output(&mut b, point, subject.word_count + point));
            }
        }
        *function = b.finish();
    }
    program
}

/// 64-bit numbers: 1 in the `Subject` phase and otherwise 0, then the counter of each point.
#[derive(Clone, Copy)]
struct Counters(Global);

impl Counters {
    fn start(self, b: &mut Builder) -> Value {
        b.value(Op::GlobalAddress(self.0), Type::Ptr)
    }

    fn address(self, b: &mut Builder, point: usize) -> Value {
        let start = self.start(b);
        b.offset(start, 8 * (point as i64 + 1))
    }

    fn choose(self, b: &mut Builder, first_cell: usize) {
        let [point, count] = [first_cell, first_cell + 1].map(|cell| {
            let index = b.int(Type::I64, cell as i128);
            b.value(Op::Input(index), Type::I64)
        });
        let first = self.address(b, 0);
        let address = b.value(Op::Offset { base: first, index: point, scale: 8 }, Type::Ptr);
        b.store(address, count);
    }

    fn enter(self, b: &mut Builder, phase: Phase) {
        let (address, step) = (self.start(b), b.int(Type::I64, (phase == Phase::Subject).into()));
        b.store(address, step);
    }

    fn evaluate(self, b: &mut Builder, point: usize, call: &Inst, change: Change) {
        let Op::Call { ref arguments, .. } = call.op else { unreachable!("a marker is called") };
        let (start, address) = (self.start(b), self.address(b, point));
        let (step, before) = (b.load(Type::I64, start), b.load(Type::I64, address));
        let after = b.binary(BinaryOp::Sub, before, step);
        b.store(address, after);
        let (counted, one) = (b.binary(BinaryOp::Mul, before, step), b.int(Type::I64, 1));
        let (condition, changed) = (b.compare(Order::Unsigned.eq(), counted, one), change.build(b, arguments[0]));
        b.append(Op::Select { condition, if_true: changed, if_false: arguments[0] }, call.results.clone());
    }

    fn output(self, b: &mut Builder, point: usize, word: usize) {
        let address = self.address(b, point);
        let (zero, left) = (b.int(Type::I64, 0), b.load(Type::I64, address));
        let (index, value) = (b.int(Type::I64, word as i128), b.binary(BinaryOp::Sub, zero, left));
        b.effect(Op::Output { index, value });
    }
}
