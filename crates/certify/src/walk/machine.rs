//! Executes one path, and leaves a copy of itself at each fork.

use domains::{Lattice, Value as Set};
use ir::{BinaryOp, Block, Edge, EntityRef, Exit, FaultId, Function, Inst, Loc, Op, Order, Phase, Predicate, Type};
use subject::Primitive;
use taylor::Cell;

use super::trace::{Impossible, Term, Trace};
use super::{Decision, End, Path, Walker};
use crate::Region;

#[derive(Clone)]
pub(super) struct Machine<'a> {
    pub walker: &'a Walker<'a>,
    pub cell: &'a Cell,
    pub trace: Trace,
    pub phase: Phase,
    /// Of the current instruction.
    pub at: Loc,
    frames: Vec<Frame<'a>>,
    decisions: Vec<Decision>,
    watches: Vec<(usize, Term)>,
    margin: Option<f64>,
}

#[derive(Clone)]
struct Frame<'a> {
    function: &'a Function,
    block: Block,
    next: usize,
    values: Vec<Term>,
}

pub(super) enum Halt {
    /// The instruction is to be tried again on each side.
    Fork(Box<[Decision; 2]>),
    End(End),
    Impossible,
}

impl From<Impossible> for Halt {
    fn from(_: Impossible) -> Halt {
        Halt::Impossible
    }
}

const MOST_FRAMES: usize = 256;
const FALSE: Term = Term::Const(Type::BOOL, 0);
const EMPTY_BAG: Term = Term::Const(Type::Ptr, 0);

impl<'a> Machine<'a> {
    pub fn new(walker: &'a Walker<'a>, cell: &'a Cell, region: &Region) -> Machine<'a> {
        Machine {
            walker,
            cell,
            trace: Trace::new(cell, region),
            phase: Phase::Setup,
            at: Loc::UNKNOWN,
            frames: vec![Frame::new(&walker.flat.program.functions[walker.flat.entry], &[])],
            decisions: Vec::new(),
            watches: Vec::new(),
            margin: None,
        }
    }

    /// Runs to the end of a path, unless it turns out that no input takes it.
    pub fn finish(mut self, steps: &mut u64, others: &mut Vec<Machine<'a>>) -> Option<Path> {
        let end = loop {
            *steps += 1 + std::mem::take(&mut self.trace.steps);
            let Walker { most_steps, most_paths, .. } = *self.walker;
            if *steps > most_steps || others.len() >= most_paths || self.frames.len() > MOST_FRAMES {
                break End::OutOfSteps;
            }
            match self.step() {
                Ok(()) => {}
                Err(Halt::End(end)) => break end,
                Err(Halt::Impossible) => return None,
                Err(Halt::Fork(sides)) => {
                    let values: usize = self.frames.iter().map(|frame| frame.values.len()).sum();
                    *steps += (self.trace.nodes.len() + values + 8 * self.decisions.len()) as u64;
                    let [yes, no] = *sides;
                    others.extend(self.clone().taking(no));
                    self = self.taking(yes)?;
                }
            }
        };
        let Machine { trace, decisions, watches, margin, .. } = self;
        Some(Path { trace, decisions, watches, end, margin })
    }

    fn taking(mut self, decision: Decision) -> Option<Machine<'a>> {
        self.trace.assume(self.cell, &decision).ok()?;
        self.decisions.push(decision);
        Some(self)
    }

    fn step(&mut self) -> Result<(), Halt> {
        let &Frame { function, block, next, .. } = self.frame();
        let is_done = self.walker.skips_verdict && self.phase == Phase::Verdict && self.frames.len() == 1;
        if is_done && next >= self.walker.before_last_watch[block] {
            return Err(Halt::End(End::Returned));
        }
        let Some(block) = function.blocks.get(block) else {
            return Err(Halt::End(End::Unsupported(format!("calls `{}`, which has no body", function.name))));
        };
        match block.insts.get(next) {
            Some(inst) => {
                self.at = inst.at;
                self.execute(inst)
            }
            None => {
                self.at = block.exit_at;
                self.leave(&block.exit)
            }
        }
    }

    fn execute(&mut self, inst: &Inst) -> Result<(), Halt> {
        let ty = inst.results.first().map(|&result| self.frame().function.values[result]);
        let result = match (&inst.op, ty) {
            (&Op::Const(bits), Some(ty)) => Some(Term::Const(ty, bits)),
            (&Op::Check { ok, fault }, _) if !self.resolve(self.term(ok))? => return Err(self.failure(fault)),
            (&Op::Assume(holds), _) if !self.resolve(self.term(holds))? => {
                return Err(Halt::End(if self.phase == Phase::Setup { End::Rejected } else { End::Excused }));
            }
            (Op::Check { .. } | Op::Assume(_), _) => None,
            (Op::Phase(Phase::Subject), _) if self.walker.only_admits => return Err(Halt::End(End::Returned)),
            (&Op::Phase(phase), _) => {
                self.phase = phase;
                None
            }
            (Op::Call { callee, arguments }, _) => {
                let (flat, arguments) = (self.walker.flat, self.terms(arguments));
                let Some(primitive) = flat.primitives.get(callee) else {
                    self.frames.push(Frame::new(&flat.program.functions[*callee], &arguments));
                    return Ok(());
                };
                self.primitive(primitive, &arguments, ty)?
            }
            (op, Some(ty)) if op.is_pure() => {
                let (mut operands, mut count) = ([FALSE; 3], 0);
                op.for_each_operand(|value| {
                    operands[count] = self.term(value);
                    count += 1;
                });
                Some(self.operate(op, &operands[..count], ty)?)
            }
            _ => return Err(not_flat()),
        };
        self.complete(inst, result.as_slice());
        Ok(())
    }

    fn complete(&mut self, inst: &Inst, results: &[Term]) {
        let frame = self.frame_mut();
        frame.assign(&inst.results, results);
        frame.next += 1;
    }

    fn primitive(&mut self, primitive: &Primitive, arguments: &[Term], ty: Option<Type>) -> Result<Option<Term>, Halt> {
        Ok(Some(match (primitive, arguments, ty) {
            (&Primitive::Input(index), ..) => Term::Node(index),
            (Primitive::Any, _, Some(ty)) => self.trace.unknown(Set::top(ty), &[], self.at),
            (Primitive::Table(entries), &[index], Some(ty)) => self.look_up(entries, index, ty)?,
            (Primitive::EmptyBag, ..) => EMPTY_BAG,
            (Primitive::Insert | Primitive::Pick, &[EMPTY_BAG, number], _) => number,
            (Primitive::Insert | Primitive::Pick, &[bag, number], _) => {
                let either = self.trace.set(bag).join(&self.trace.set(number));
                self.trace.unknown(either, arguments, self.at)
            }
            (&Primitive::Watch(index), ..) => {
                self.watches.extend(arguments.first().map(|&term| (index, term)));
                return Ok(None);
            }
            (Primitive::Goal(_), ..) => return Ok(None),
            _ => return Err(not_flat()),
        }))
    }

    fn leave(&mut self, exit: &Exit) -> Result<(), Halt> {
        let edge: &Edge = match exit {
            Exit::Jump(edge) => edge,
            Exit::Branch { condition, if_true, if_false } => {
                if self.resolve(self.term(*condition))? {
                    if_true
                } else {
                    if_false
                }
            }
            Exit::Switch { value, cases, default } => {
                let (value, mut chosen) = (self.term(*value), default);
                for (bits, edge) in cases {
                    if self.decide(Order::Unsigned.eq(), value, Term::Const(self.trace.ty(value), *bits))? {
                        chosen = edge;
                        break;
                    }
                }
                chosen
            }
            Exit::Return(_) if self.frames.len() == 1 => return Err(Halt::End(End::Returned)),
            Exit::Return(values) => {
                let results = self.terms(values);
                self.frames.pop();
                let &Frame { function, block, next, .. } = self.frame();
                self.complete(&function.blocks[block].insts[next], &results);
                return Ok(());
            }
            &Exit::Fail(fault) => return Err(self.failure(fault)),
            Exit::Unsupported(reason) => return Err(Halt::End(End::Unsupported(reason.clone()))),
        };
        let arguments = self.terms(&edge.arguments);
        self.frame_mut().enter(edge.block, &arguments);
        Ok(())
    }

    fn failure(&self, fault: FaultId) -> Halt {
        let flat = self.walker.flat;
        Halt::End(match self.phase {
            // An input on which `requires` cannot even be evaluated does not satisfy it.
            Phase::Setup => End::Rejected,
            _ if flat.allowed.contains(&flat.program.faults[fault].kind) => End::Excused,
            _ => End::Failed(fault),
        })
    }

    /// The truth of a condition, which forks at the comparisons that it is made of.
    pub fn resolve(&mut self, condition: Term) -> Result<bool, Halt> {
        if let Term::Const(_, bits) = condition {
            return Ok(bits != 0);
        }
        match self.trace.op(condition) {
            Some((Op::Binary(BinaryOp::And, ..), &[a, b])) => Ok(self.resolve(a)? && self.resolve(b)?),
            Some((Op::Binary(BinaryOp::Or, ..), &[a, b])) => Ok(self.resolve(a)? || self.resolve(b)?),
            Some((Op::Binary(BinaryOp::Xor, ..), &[a, b])) => Ok(self.resolve(a)? != self.resolve(b)?),
            Some((&Op::Compare(predicate, ..), &[left, right])) => self.test(predicate, left, right),
            _ => self.decide(Order::Unsigned.ne(), condition, FALSE),
        }
    }

    /// Decides a comparison that the program makes, and notes the margin of a clause.
    fn test(&mut self, predicate: Predicate, left: Term, right: Term) -> Result<bool, Halt> {
        let (outcome, distance) = self.measure(predicate, left, right)?;
        self.note_margin(predicate, distance);
        Ok(outcome)
    }

    pub fn note_margin(&mut self, predicate: Predicate, distance: f64) {
        if self.phase == Phase::Verdict && predicate.less != predicate.greater {
            self.margin = Some(self.margin.map_or(distance, |margin| margin.min(distance)));
        }
    }

    pub fn decide(&mut self, predicate: Predicate, left: Term, right: Term) -> Result<bool, Halt> {
        Ok(self.measure(predicate, left, right)?.0)
    }

    /// The outcome of a comparison, and the least distance between its sides.
    fn measure(&mut self, predicate: Predicate, left: Term, right: Term) -> Result<(bool, f64), Halt> {
        let found = self.trace.compare(self.cell, predicate, left, right);
        if let Some(outcome) = found.outcome {
            return Ok((outcome, found.range.abs().lo));
        }
        Err(Halt::Fork(Box::new([predicate, predicate.negated()].map(|predicate| {
            let [below, above] = [(predicate.less, -found.range.lo), (predicate.greater, found.range.hi)]
                .map(|(is_true, reach)| if is_true { reach } else { 0.0 });
            let (gap, reach) = (found.gap.clone(), below.max(above));
            Decision { at: self.at, phase: self.phase, predicate, left, right, gap, reach }
        }))))
    }

    fn frame(&self) -> &Frame<'a> {
        &self.frames[self.frames.len() - 1]
    }

    fn frame_mut(&mut self) -> &mut Frame<'a> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn term(&self, value: ir::Value) -> Term {
        self.frame().values[value.index()]
    }

    fn terms(&self, values: &[ir::Value]) -> Vec<Term> {
        values.iter().map(|&value| self.term(value)).collect()
    }
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, arguments: &[Term]) -> Frame<'a> {
        let mut frame = Frame { function, block: Block::new(0), next: 0, values: vec![FALSE; function.values.len()] };
        if function.is_defined() {
            frame.enter(frame.block, arguments);
        }
        frame
    }

    fn enter(&mut self, block: Block, arguments: &[Term]) {
        (self.block, self.next) = (block, 0);
        self.assign(&self.function.blocks[block].parameters, arguments);
    }

    fn assign(&mut self, values: &[ir::Value], terms: &[Term]) {
        values.iter().zip(terms).for_each(|(value, &term)| self.values[value.index()] = term);
    }
}

fn not_flat() -> Halt {
    Halt::End(End::Unsupported("uses memory in a way that seamline cannot follow".into()))
}
