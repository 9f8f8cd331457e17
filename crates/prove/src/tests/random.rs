//! Random programs on two small inputs, irreducible loops and recursion included, against all of their executions.

use ir::{
    BinaryOp, Block, Edge, EntityRef, Exit, FaultId, Func, Op, Order, Phase, Predicate, SecondaryMap, Signature, Type,
    Value,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rustc_hash::FxHashSet;
use subject::{Primitive, Universal};

use super::code::Code;
use crate::*;

const NUMBER: Type = Type::Int(4);
const PROGRAMS: u64 = 48;

#[test]
fn no_execution_contradicts_a_proof() {
    let (mut proved, mut excluded) = (0, 0);
    for seed in 0..PROGRAMS {
        let universal = generate(&mut Random::seed_from_u64(seed));
        let inputs = (-8..8).flat_map(|a| (-8..8).map(move |b| [a, b]));
        let runs: Vec<Run> = inputs.map(|inputs| Run::new(&universal, inputs)).collect();
        for domain in [None, Some(Domain::ALL[seed as usize % Domain::ALL.len()])] {
            let proof =
                prove(&universal, &Request { domain, work: Some(200_000), ..Request::default() }, |_| Vec::new());
            for run in &runs {
                if let Err(wrong) = run.agrees(&proof) {
                    panic!("seed {seed}, {domain:?}, {:?}: {wrong}\n{}\n{proof:?}", run.inputs, universal.program);
                }
            }
            proved += proof.checks.iter().filter(|verdict| matches!(verdict, Verdict::Proved(_))).count();
            excluded += usize::from(proof.necessary.is_some_and(|necessary| necessary != proof.allowed));
        }
    }
    assert!(proved > 50 && excluded > 8, "{proved} proofs and {excluded} conditions are too few to tell");
}

fn generate(random: &mut Random) -> Universal {
    let mut code = Code::new();
    let signature = Signature { parameters: vec![NUMBER; 2], results: vec![NUMBER] };
    let callee = random.random_bool(0.3).then(|| {
        code.define(signature, |code, own| {
            let numbers = code.b.parameters(Block::ENTRY).to_vec();
            Writer { code, random, callee: Some(own), numbers }.body();
        })
    });
    let numbers = vec![code.any_input(NUMBER), code.any_input(NUMBER)];
    let mut writer = Writer { code: &mut code, random, callee, numbers };
    let required = writer.condition(1);
    writer.code.b.effect(Op::Assume(required));
    writer.code.b.effect(Op::Phase(Phase::Subject));
    writer.body();
    code.finish()
}

struct Writer<'a> {
    code: &'a mut Code,
    random: &'a mut Random,
    callee: Option<Func>,
    /// In scope.
    numbers: Vec<Value>,
}

impl Writer<'_> {
    fn body(&mut self) {
        let count = self.random.random_range(2..8);
        let mut blocks = vec![Block::ENTRY];
        blocks.extend((0..count).map(|_| self.code.b.add_block(&[NUMBER, NUMBER, Type::BOOL])));
        // What a block defines is in scope in all later ones while they form a chain that nothing else enters.
        let chain = self.random.random_range(0..count.min(3));
        let mut shared = self.numbers.clone();
        for (at, &block) in blocks.iter().enumerate() {
            self.code.b.block = block;
            let parameters = if at == 0 { Vec::new() } else { self.code.b.parameters(block).to_vec() };
            self.numbers = shared.iter().chain(parameters.iter().take(2)).copied().collect();
            (0..self.random.random_range(0..4)).for_each(|_| self.statement());
            if at <= chain {
                shared.clone_from(&self.numbers);
            }
            if at == count {
                let results = self.code.b.function.signature.results.clone().iter().map(|_| self.number()).collect();
                return self.code.b.exit(Exit::Return(results));
            }
            let targets = &blocks[1..=if at < chain { at + 1 } else { count }];
            let (next, other) = (self.edge(&blocks[at + 1..at + 2]), self.edge(targets));
            let exit = match self.random.random_range(0..12) {
                0 => Exit::Jump(next),
                1 => Exit::Switch {
                    value: self.number(),
                    cases: vec![(1, other), (15, self.edge(targets))],
                    default: next,
                },
                2 | 3 if at > 0 => Exit::Branch { condition: parameters[2], if_true: other, if_false: next },
                _ => Exit::Branch { condition: self.condition(2), if_true: next, if_false: other },
            };
            self.code.b.exit(exit);
        }
    }

    fn edge(&mut self, targets: &[Block]) -> Edge {
        Edge {
            block: *targets.choose(self.random).unwrap(),
            arguments: vec![self.number(), self.number(), self.condition(0)],
        }
    }

    fn statement(&mut self) {
        use BinaryOp::*;
        let (a, b, condition) = (self.number(), self.number(), self.condition(1));
        let result = match (self.random.random_range(0..20), self.callee) {
            (0..3, _) => return self.code.always(|_| condition),
            (3, _) if self.code.universal.goals.len() < 2 => return self.code.sometime(|_| condition),
            (4..7, _) => self.code.checked(*[Add, Add, Sub, Mul].choose(self.random).unwrap(), a, b),
            (7 | 8, _) => self.code.b.select(condition, a, b),
            (9..12, Some(callee)) => self.code.b.value(Op::Call { callee, arguments: vec![a, b] }, NUMBER),
            (12, _) => {
                let index = self.code.b.resize(a, Type::I64, false);
                let entries = (0..16).map(|_| self.random.random_range(0..6)).collect();
                self.code.primitive(Primitive::Table(entries), &[index], &[NUMBER])[0]
            }
            _ => self.code.b.binary(
                *[Add, Add, Add, Sub, Sub, Mul, And, SDiv, URem, AShr].choose(self.random).unwrap(),
                a,
                b,
            ),
        };
        self.code.watch(result);
        self.numbers.push(result);
    }

    fn number(&mut self) -> Value {
        match self.random.random_range(0..4) {
            0 => self.code.b.int(NUMBER, self.random.random_range(-2..5)),
            1 => self.numbers[self.numbers.len() - 1],
            _ => *self.numbers.choose(self.random).unwrap(),
        }
    }

    fn condition(&mut self, depth: usize) -> Value {
        if depth > 0 && self.random.random_bool(0.3) {
            let (a, b) = (self.condition(depth - 1), self.condition(depth - 1));
            return self.code.b.binary(
                *[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor].choose(self.random).unwrap(),
                a,
                b,
            );
        }
        let order = if self.random.random_bool(0.8) { Order::Signed } else { Order::Unsigned };
        let predicate: Predicate =
            *[order.lt(), order.le(), order.ge(), order.ne(), order.eq()].choose(self.random).unwrap();
        let (a, b) = (self.number(), self.number());
        self.code.b.compare(predicate, a, b)
    }
}

/// One execution.
struct Run<'a> {
    universal: &'a Universal,
    inputs: [i128; 2],
    has_started: bool,
    passed: FxHashSet<FaultId>,
    goals: FxHashSet<usize>,
    watched: FxHashSet<(usize, i128)>,
    end: End,
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Returns,
    Fails(FaultId),
    Excluded,
    /// A state came again.
    Endless,
}

impl<'a> Run<'a> {
    fn new(universal: &'a Universal, inputs: [i128; 2]) -> Run<'a> {
        let (passed, goals, watched) = Default::default();
        let mut run = Run { universal, inputs, has_started: false, passed, goals, watched, end: End::Returns };
        run.end = run.call(universal.entry, Vec::new(), &mut Vec::new()).err().unwrap_or(End::Returns);
        run
    }

    fn call(&mut self, func: Func, mut arguments: Vec<u128>, active: &mut Vec<Vec<u128>>) -> Result<Vec<u128>, End> {
        if active.contains(&arguments) {
            return Err(End::Endless);
        }
        active.push(arguments.clone());
        let function = &self.universal.program.functions[func];
        let (mut values, mut block, mut seen) =
            (SecondaryMap::<Value, u128>::new(), Block::ENTRY, FxHashSet::default());
        loop {
            let data = &function.blocks[block];
            data.parameters.iter().zip(arguments).for_each(|(&parameter, bits)| values[parameter] = bits);
            if !seen.insert((block, values.values().map(|&bits| bits as u8).collect::<Vec<_>>())) {
                return Err(End::Endless);
            }
            for inst in &data.insts {
                let mut operands = Vec::new();
                inst.op.for_each_operand(|value| operands.push((function.values[value], values[value])));
                let result = match inst.results.first() {
                    Some(&result) if inst.op.is_pure() => ir::evaluate(&inst.op, &operands, function.values[result]),
                    _ => self.effect(&inst.op, operands.iter().map(|operand| operand.1).collect(), active)?,
                };
                inst.results.iter().for_each(|&value| values[value] = result.unwrap());
            }
            let edge = match &data.exit {
                Exit::Jump(edge) => edge,
                Exit::Branch { condition, if_true, if_false } => [if_false, if_true][values[*condition] as usize],
                Exit::Switch { value, cases, default } => {
                    cases.iter().find(|case| case.0 == values[*value]).map_or(default, |case| &case.1)
                }
                Exit::Return(results) => {
                    active.pop();
                    return Ok(results.iter().map(|&result| values[result]).collect());
                }
                Exit::Fail(_) | Exit::Unsupported(_) => unreachable!(),
            };
            (block, arguments) = (edge.block, edge.arguments.iter().map(|&argument| values[argument]).collect());
        }
    }

    fn effect(&mut self, op: &Op, operands: Vec<u128>, active: &mut Vec<Vec<u128>>) -> Result<Option<u128>, End> {
        match *op {
            Op::Check { fault, .. } if operands[0] == 0 => return Err(End::Fails(fault)),
            Op::Check { fault, .. } => _ = self.passed.insert(fault),
            Op::Assume(_) if operands[0] == 0 => return Err(End::Excluded),
            Op::Phase(_) => self.has_started = true,
            Op::Call { callee, .. } => match self.universal.primitives.get(&callee) {
                Some(&Primitive::Input(index)) => return Ok(Some(self.inputs[index] as u128 & NUMBER.mask())),
                Some(Primitive::Table(entries)) => return Ok(Some(entries[operands[0] as usize])),
                Some(&Primitive::Goal(goal)) => self.goals.extend((operands[0] != 0).then_some(goal)),
                Some(&Primitive::Watch(watch)) => _ = self.watched.insert((watch, NUMBER.signed(operands[0]))),
                _ => return Ok(self.call(callee, operands, active)?.pop()),
            },
            _ => {}
        }
        Ok(None)
    }

    fn meets_specification(&self) -> bool {
        match self.universal.goals.len() {
            0 => self.end == End::Returns,
            goals => matches!(self.end, End::Returns | End::Endless) && self.goals.len() == goals,
        }
    }

    fn agrees(&self, proof: &Proof) -> Result<(), String> {
        let holds = |range: Range, number| matches!(range, Range::Int { low, high } if (low..=high).contains(&number));
        let is_in = |region: &Region| region.iter().zip(self.inputs).all(|(&range, input)| holds(range, input));
        let require = |holds: bool, what: &str| if holds { Ok(()) } else { Err(what.to_owned()) };
        let meets = self.meets_specification();
        require(!self.has_started || (is_in(&proof.allowed) && !proof.unsatisfiable), "allowed")?;
        require(!meets || proof.necessary.as_ref().is_some_and(is_in), "necessary")?;
        require(!meets || !proof.failing.iter().any(is_in), "failing")?;
        for (index, verdict) in proof.checks.iter().enumerate() {
            let (fails, passes) =
                (self.end == End::Fails(FaultId::new(index)), self.passed.contains(&FaultId::new(index)));
            let is_right = match verdict {
                Verdict::Proved(_) | Verdict::ProvedBackward => !fails,
                Verdict::Unreachable(_) => !fails && !passes,
                Verdict::Open { fails_if_reached, suspects } => {
                    (!fails || is_in(suspects)) && !(passes && *fails_if_reached)
                }
            };
            require(is_right, &format!("check {index}"))?;
        }
        self.watched.iter().try_for_each(|&(watch, number)| {
            let shows = |seen| seen == Seen::Reached || matches!(seen, Seen::Within(range) if holds(range, number));
            let Watched { forward, specified } = proof.watches[watch];
            require(shows(forward) && (!meets || shows(specified)), &format!("watch {watch} at {number}"))
        })
    }
}
