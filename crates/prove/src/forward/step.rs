//! What each instruction does to a path.

use domains::Lattice;
use ir::{BinaryOp, FaultId, Inst, Op, OverflowOp, Phase, Type, Value};
use subject::Primitive;

use super::{Forward, Frame};
use crate::findings::{Event, Point};
use crate::graph::{Definition, Graph, Key, primitive};
use crate::meter::Spent;
use crate::order::Place;
use crate::path::{Path, Priced};
use crate::{Set, ranges};

const NOT_FLAT: &str = "uses memory in a way that cannot be followed";
/// A value is split into its members only if it spans no more than this.
const MOST_CASES: u128 = 16;

impl<'a, R: Priced> Forward<'a, R> {
    pub(super) fn run_instructions(
        &mut self,
        frame: &mut Frame<'a, R>,
        place: Place,
        mut paths: Vec<Path<R>>,
    ) -> Result<Vec<Path<R>>, Spent> {
        let graph = frame.graph;
        if graph.order.is_head(place) {
            // Widening may have dropped a bound that the relations still imply.
            let parameters = &graph.block(place).parameters;
            paths.retain_mut(|path| parameters.iter().all(|&parameter| path.tighten(graph, parameter).is_some()));
        }
        let mut passed = Vec::new();
        for (index, inst) in graph.block(place).insts.iter().enumerate() {
            if matches!(inst.op, Op::Const(_)) && graph.function.values[inst.results[0]] != Type::Ptr {
                continue;
            }
            graph.meter.check()?;
            if paths.len() < self.width() {
                self.pivots(graph, &inst.op).into_iter().for_each(|key| split(graph, &mut paths, key, self.width()));
            }
            for mut path in paths.drain(..) {
                self.record(frame, place, Point::Inst(index), &path.ranges);
                let goes_on = match &inst.op {
                    Op::Call { callee, arguments }
                        if self.program.universal.program.functions[*callee].is_defined() =>
                    {
                        self.call(frame, place, &mut path, (*callee, arguments), &inst.results)?
                    }
                    _ => self.step(frame, place, &mut path, inst),
                };
                let results = inst.results.iter().map(|&result| graph.key(result));
                if goes_on.and_then(|()| frame.restrict(&mut path, results)).is_some() {
                    passed.push(path);
                }
            }
            std::mem::swap(&mut paths, &mut passed);
        }
        Ok(paths)
    }

    /// The values whose members are worth following one by one from this operation on.
    fn pivots(&self, graph: &Graph, op: &Op) -> Vec<Key> {
        use BinaryOp::{AShr, LShr, Mul, SDiv, SRem, Shl, UDiv, URem};
        match (op, primitive(self.program.universal, op)) {
            (&Op::Select { condition, .. }, _) if graph.picks_cell(graph.key(condition)) => {
                graph.nodes[graph.key(condition)].operands.clone()
            }
            (Op::Phase(Phase::Subject), _) => (0..graph.inputs.len()).collect(),
            (
                Op::Select { condition: pivot, .. }
                | Op::Binary(Shl | LShr | AShr | SDiv | UDiv | SRem | URem, _, pivot),
                _,
            ) => {
                vec![graph.key(*pivot)]
            }
            (Op::Binary(Mul, a, b) | Op::Overflows(OverflowOp::SMul | OverflowOp::UMul, a, b), _) => {
                let factors = vec![graph.key(*a), graph.key(*b)];
                if factors.iter().any(|&key| graph.constant(key).is_some()) { Vec::new() } else { factors }
            }
            (Op::Call { arguments, .. }, Some(Primitive::Table(_))) => vec![graph.key(arguments[0])],
            _ => Vec::new(),
        }
    }

    /// `None` if no execution goes on.
    fn step(&self, frame: &mut Frame<R>, place: Place, path: &mut Path<R>, inst: &Inst) -> Option<()> {
        let graph = frame.graph;
        let result = inst.results.first().map(|&result| graph.key(result));
        match (&inst.op, result) {
            (op, Some(key)) if matches!(graph.nodes[key].definition, Definition::Pure(_) | Definition::Table(..)) => {
                if path.relations.is_some() && !is_linear(op) {
                    let mut operands = Vec::new();
                    op.for_each_operand(|operand| operands.push(operand));
                    operands.into_iter().try_for_each(|operand| path.tighten(graph, operand))?;
                }
                path.ranges.evaluate(graph, key)?;
            }
            (&Op::Select { condition, if_true, if_false }, Some(key)) => {
                let [first, second] = [if_true, if_false].map(|bag| path.ranges.of(graph, bag));
                let chosen =
                    path.ranges.truth(graph, graph.key(condition)).map(|truth| if truth { first } else { second });
                path.ranges.define(key, chosen.unwrap_or_else(|| ranges::join(&first, &second)));
            }
            (Op::Const(_), Some(key)) => path.ranges.define(key, Set::top(Type::Ptr)),
            (&Op::Check { ok, fault }, _) => self.check(frame, place, path, ok, fault)?,
            (&Op::Assume(condition), _) => path.assume(graph, condition, true)?,
            (Op::Phase(Phase::Subject), _) => self.note(frame, place, Event::Start, &path.ranges),
            (Op::Phase(_) | Op::Probe { .. }, _) => {}
            (Op::Call { callee, arguments }, _) => {
                let Some(primitive) = primitive(self.program.universal, &inst.op) else {
                    let name = &self.program.universal.program.functions[*callee].name;
                    self.escape(frame, place, &format!("calls `{name}`, which has no body"), &path.ranges);
                    return None;
                };
                arguments.iter().try_for_each(|&argument| path.tighten(graph, argument))?;
                self.primitive(frame, place, path, primitive, arguments, result)?;
            }
            _ => {
                self.escape(frame, place, NOT_FLAT, &path.ranges);
                return None;
            }
        }
        inst.results.iter().try_for_each(|&result| path.introduce(graph, result))
    }

    /// The paper's precise fixpoint check. Only executions that pass go on, so loops iterate `F(X)` met with the
    /// specification `I`. A failure is noted before that meet, and the last round's notes decide `F(J) ⊆ I`.
    fn check(&self, frame: &mut Frame<R>, place: Place, path: &mut Path<R>, ok: Value, fault: FaultId) -> Option<()> {
        if let Some(failing) = path.assuming(frame.graph, ok, false) {
            self.note(frame, place, Event::Failure(fault), &failing.ranges);
        }
        path.assume(frame.graph, ok, true)?;
        frame.findings.passed.insert(fault);
        Some(())
    }

    fn primitive(
        &self,
        frame: &mut Frame<R>,
        place: Place,
        path: &mut Path<R>,
        primitive: &Primitive,
        arguments: &[Value],
        result: Option<Key>,
    ) -> Option<()> {
        let graph = frame.graph;
        let sets: Vec<Set> = arguments.iter().map(|&argument| path.ranges.of(graph, argument)).collect();
        graph.meter.charge(2);
        match (primitive, result, &sets[..]) {
            (Primitive::Input(_), Some(key), _) if key < graph.inputs.len() => {}
            (Primitive::Any | Primitive::Input(_), Some(key), _) => {
                path.ranges.define(key, Set::top(graph.nodes[key].ty))
            }
            (&Primitive::Goal(goal), _, [_]) => {
                if let Some(met) = path.assuming(graph, arguments[0], true) {
                    self.arrive(frame, place, Event::Goal(goal), met);
                }
            }
            (&Primitive::Watch(watch), ..) => frame.findings.watch(watch, sets.first().copied()),
            (Primitive::EmptyBag, Some(key), _) => path.ranges.define(key, Set::bottom(Type::Ptr)),
            (Primitive::Insert, Some(key), [bag, number]) => path.ranges.define(key, ranges::join(bag, number)),
            (Primitive::Pick, Some(key), [bag, other @ ..]) => {
                let (ty, any) = (graph.nodes[key].ty, other.iter().fold(*bag, |any, other| ranges::join(&any, other)));
                (!any.is_bottom()).then(|| path.ranges.define(key, if any.ty() == ty { any } else { Set::top(ty) }))?;
            }
            _ => {
                self.escape(frame, place, NOT_FLAT, &path.ranges);
                return None;
            }
        }
        Some(())
    }
}

/// Whether the relations can bound the result themselves, with no need of tight ranges for the operands.
fn is_linear(op: &Op) -> bool {
    use BinaryOp::{Add, FAdd, FSub, Sub};
    use OverflowOp::{SAdd, SSub, UAdd, USub};
    matches!(
        op,
        Op::Binary(Add | Sub | FAdd | FSub, ..)
            | Op::Overflows(SAdd | SSub | UAdd | USub, ..)
            | Op::Compare(..)
            | Op::Select { .. }
    )
}

/// Gives each member of a small set of integers a path of its own, as far as the width allows.
fn split<R: Priced>(graph: &Graph, paths: &mut Vec<Path<R>>, key: Key, width: usize) {
    let ty = graph.nodes[key].ty;
    let mut room = width.saturating_sub(paths.len());
    for path in std::mem::take(paths) {
        let set = path.ranges.get(graph, key);
        let span = if ty.is_int() { set.signed_bounds() } else { None };
        let span = span.filter(|&(low, high)| (1..MOST_CASES).contains(&high.abs_diff(low)));
        let members = span.into_iter().flat_map(|(low, high)| low..=high).map(|member| member as u128 & ty.mask());
        let members: Vec<u128> = members.filter(|&bits| set.contains(bits)).collect();
        if members.len() < 2 || members.len() - 1 > room {
            paths.push(path);
            continue;
        }
        room -= members.len() - 1;
        for (choice, bits) in members.into_iter().enumerate() {
            let mut case = path.clone();
            case.choose(choice);
            paths.extend(case.ranges.refine(graph, [(key, Set::constant(ty, bits))]).map(|()| case));
        }
    }
}
