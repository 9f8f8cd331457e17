//! What a certificate is about: the code, its contract, and what is taken for granted.

use std::collections::BTreeSet;
use std::fmt::Debug;

use domains::libm_ulps;
use ir::{Exit, FaultKind, Func, Op, Value};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use subject::Universal;

use crate::{Region, Span};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Statement {
    /// A hash of the function, all that it uses, and its contract.
    pub code: String,
    inputs: Vec<Input>,
    contract: Vec<String>,
    assumptions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    name: String,
    range: [serde_json::Value; 2],
}

impl Statement {
    pub fn new(flat: &Universal, range: &Region) -> Statement {
        let input = |(input, span): (&subject::NamedInput, &Span)| Input {
            name: input.name.clone(),
            range: [span.low, span.high].map(|rank| span.scalar.to_json(span.bits(rank))),
        };
        let faults = flat.checks.iter().map(|site| &flat.program.faults[site.fault]);
        let clauses = faults.filter(|fault| fault.kind == FaultKind::Contract);
        let clauses = clauses.map(|fault| fault.message.split('`').nth(1).unwrap_or(&fault.message).to_owned());
        let contract = clauses
            .chain(flat.claims.monotonic.iter().map(subject::Monotonic::clause))
            .chain((crate::continuity::is_asked(flat) == Some(true)).then(|| "continuous".to_owned()));
        Statement {
            code: hash(flat),
            inputs: flat.inputs.iter().zip(range.iter()).map(input).collect(),
            contract: contract.collect(),
            assumptions: assumptions(flat),
        }
    }
}

/// What a bound on this function takes for granted, for a person.
pub fn assumptions(flat: &Universal) -> Vec<String> {
    let functions: Vec<&ir::Function> = reached(flat).into_iter().map(|id| &flat.program.functions[id]).collect();
    let mut all = flat.assumptions.clone();
    if functions.iter().any(|function| function.values.values().any(|ty| ty.is_float())) {
        all.push("float inputs are finite, and each operation rounds to nearest as IEEE 754 says".to_owned());
    }
    let accuracies = functions.iter().flat_map(|function| function.insts()).filter_map(|inst| match inst.op {
        Op::Math(math, _) => Some((math.name(), libm_ulps(math)?)),
        _ => None,
    });
    let accuracies = accuracies.collect::<BTreeSet<_>>().into_iter();
    all.extend(accuracies.map(|(name, ulps)| format!("the maths library's `{name}` is within {ulps} ulps")));
    all.extend(flat.allowed.iter().map(|kind| format!("`{}` is allowed, and is not checked", kind.name())));
    all
}

/// Leaves out places, messages and functions' names, and numbers things in the order of their use.
fn hash(flat: &Universal) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &dyn Debug| _ = hasher.update(format!("{part:?}\n").as_bytes());
    let (program, claims, reached) = (&flat.program, &flat.claims, reached(flat));
    add(&(program.target, &flat.allowed, &claims.continuity, &claims.unwatched, claims.has_ensures));
    flat.inputs.iter().for_each(|input| add(&(input.scalar, input.cell)));
    claims.outputs.iter().for_each(|output| add(&(output.scalar, output.watch)));
    claims.monotonic.iter().for_each(|clause| add(&(clause.cell, clause.is_increasing)));
    for &id in &reached {
        let function = &program.functions[id];
        add(&(&function.signature, flat.primitives.get(&id)));
        let mut numbers = FxHashMap::default();
        let mut renumber = |value: &mut Value| {
            let next = Value::from_u32(numbers.len() as u32);
            *value = *numbers.entry(*value).or_insert(next);
        };
        for mut block in function.blocks.values().cloned() {
            let types = |values: &[Value]| values.iter().map(|&value| function.values[value]).collect::<Vec<_>>();
            add(&types(&block.parameters));
            block.parameters.iter_mut().for_each(&mut renumber);
            add(&block.parameters);
            for mut inst in block.insts {
                add(&types(&inst.results));
                inst.op.for_each_operand_mut(&mut renumber);
                inst.results.iter_mut().for_each(&mut renumber);
                add(&inst.results);
                match inst.op {
                    Op::Call { callee, arguments } => add(&(reached.iter().position(|&it| it == callee), arguments)),
                    Op::Check { ok, fault } => add(&(ok, program.faults[fault].kind)),
                    op => add(&op),
                }
            }
            block.exit.for_each_operand_mut(&mut renumber);
            match block.exit {
                Exit::Fail(fault) => add(&program.faults[fault].kind),
                Exit::Unsupported(_) => add(&"unsupported"),
                exit => add(&exit),
            }
        }
    }
    format!("blake3:{}", hasher.finalize())
}

fn reached(flat: &Universal) -> Vec<Func> {
    let (mut reached, mut next) = (vec![flat.entry], 0);
    while let Some(&function) = reached.get(next) {
        for inst in flat.program.functions[function].insts() {
            match inst.op {
                Op::Call { callee, .. } if !reached.contains(&callee) => reached.push(callee),
                _ => {}
            }
        }
        next += 1;
    }
    reached
}
