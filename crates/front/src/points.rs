//! Gives each point of a program its marker, whatever the language.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::PathBuf;

use contract::Scope;
use harness::Refusal;
use ir::{
    Block, Builder, Diagnostic, Exit, Func, Function, Op, Position, Program, SecondaryMap, Signature, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use subject::{Perturbable, Point, PointValue, Subject};

/// An expression in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Expression {
    pub file: PathBuf,
    /// Lines and columns.
    pub span: Range<(u32, u32)>,
    pub text: String,
    pub function: String,
}

impl Expression {
    pub fn note_of_omission(&self) -> Diagnostic {
        let message = format!(
            "`{}` and expressions like it are not perturbed, as they must stay as they are to compile",
            self.text
        );
        let (line, column) = self.span.start;
        Diagnostic::new(message).at(Position { path: self.file.clone(), line, column, text: None })
    }
}

#[derive(Default)]
pub(crate) struct Markers {
    /// Generic code gives one expression several types, and each is a point.
    known: FxHashMap<(Expression, Type, bool), Func>,
    points: Vec<Point>,
    has_postcondition: bool,
}

impl Markers {
    pub fn marker(&mut self, program: &mut Program, expression: &Expression, ty: Type, signed: bool) -> Func {
        *self.known.entry((expression.clone(), ty, signed)).or_insert_with(|| {
            let mut identity = Builder::new("point", Signature { parameters: vec![ty], results: vec![ty] });
            identity.exit(Exit::Return(identity.parameters(Block::ENTRY).to_vec()));
            let marker = program.functions.push(identity.finish());
            let Expression { file, span, text, function } = expression.clone();
            let ((line, column), (end_line, end_column)) = (span.start, span.end);
            let value = match ty {
                Type::BOOL => PointValue::Boolean,
                Type::Int(bits) => PointValue::Integer { signed, bits },
                _ => PointValue::Float,
            };
            self.points.push(Point { marker, file, line, column, end_line, end_column, text, function, value });
            marker
        })
    }

    /// The harness chooses inputs by the constants in the code, such as the 0 in `p[0]`. It is shown those, and not
    /// their markers, so that the inputs are the same as without markers.
    pub fn harness(&mut self, scope: &mut dyn Scope, request: harness::Request) -> Result<Subject, Refusal> {
        let mut folded = self.fold_constants(scope.program());
        let mut subject;
        (subject, self.has_postcondition) = harness::build_with_oracle(scope, request)?;
        for (id, function) in &mut subject.program.functions {
            for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
                if let Some(op) = inst.results.first().and_then(|&result| folded.remove(&(id, result))) {
                    inst.op = op;
                }
            }
        }
        Ok(subject)
    }

    /// Gives the operations that were replaced, by their results.
    fn fold_constants(&self, program: &mut Program) -> FxHashMap<(Func, Value), Op> {
        let markers: FxHashSet<Func> = self.points.iter().map(|point| point.marker).collect();
        let mut folded = FxHashMap::default();
        for (id, function) in &mut program.functions {
            // Each constant's bits, and whether it has been through a marker.
            let mut constants: SecondaryMap<Value, Option<(u128, bool)>> = SecondaryMap::new();
            for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
                let [result] = inst.results[..] else { continue };
                let mut operands = Vec::new();
                inst.op
                    .for_each_operand(|value| operands.push(constants[value].map(|it| (function.values[value], it))));
                let Some(operands) = operands.into_iter().collect::<Option<Vec<_>>>() else { continue };
                let bits: Vec<_> = operands.iter().map(|&(ty, (bits, _))| (ty, bits)).collect();
                constants[result] = match inst.op {
                    Op::Call { callee, .. } if markers.contains(&callee) => Some((bits[0].1, true)),
                    _ => ir::evaluate(&inst.op, &bits, function.values[result])
                        .map(|bits| (bits, operands.iter().any(|(_, (_, is_marked))| *is_marked))),
                };
                if let Some((bits, true)) = constants[result] {
                    folded.insert((id, result), std::mem::replace(&mut inst.op, Op::Const(bits)));
                }
            }
        }
        folded
    }

    pub fn finish(mut self, subject: Subject) -> Perturbable {
        let span = |point: &Point| (point.line, point.column, Reverse((point.end_line, point.end_column)));
        self.points.sort_by(|a, b| (&a.file, span(a)).cmp(&(&b.file, span(b))));
        Perturbable { subject, points: self.points, has_postcondition: self.has_postcondition }
    }
}

pub(crate) fn constants(function: &Function) -> SecondaryMap<Value, Option<u128>> {
    let mut constants = SecondaryMap::new();
    for inst in function.insts() {
        if let Op::Const(bits) = inst.op {
            constants[inst.results[0]] = Some(bits);
        }
    }
    constants
}

/// The offsets at which a text's lines start.
pub(crate) struct Lines(Vec<usize>);

impl Lines {
    pub fn new(bytes: &[u8]) -> Lines {
        let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Lines([0].into_iter().chain(breaks.map(|at| at + 1)).collect())
    }

    pub fn position(&self, offset: usize) -> (u32, u32) {
        let line = self.0.partition_point(|&start| start <= offset);
        (line as u32, (offset - self.0[line - 1] + 1) as u32)
    }

    pub fn offset(&self, (line, column): (u32, u32)) -> Option<usize> {
        Some(self.0.get((line as usize).checked_sub(1)?)? + (column as usize).checked_sub(1)?)
    }
}
