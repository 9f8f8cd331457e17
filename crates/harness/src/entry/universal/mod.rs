//! The entry of the universal program. It follows the plan's shapes and extents, and none of its limits.

mod claims;
mod objects;
mod pointers;

use contract::{CheckedContract, Lowering, Storage, Term};
use ir::{Exit, Func, Loc, Op, Program, Prototype, Signature, Type, Value};
use subject::{Primitive, Watch};

use super::Writer;
use crate::bounds::Bounds;
use crate::layout::Layout;
use crate::path::{Path, Root};
use crate::plan::{Plan, whole_number};
use crate::universal::{Parts, Watching};
use crate::{Refusal, Request};
use objects::Spot;
use pointers::{Mention, Waiting};

/// With the inputs that are `carried` from call to call, it makes any number of calls.
pub fn write_universal(
    program: &mut Program,
    request: &Request,
    subject: (&Prototype, &CheckedContract, &Plan, &Layout),
    carried: Option<&[Root]>,
    watching: &Watching,
    parts: &mut Parts,
) -> Result<Func, Refusal> {
    let requires = &subject.1.requires;
    // Bounds take floats to be finite.
    let is_of_integers = |term: &&Term| !term.any(&|part| part.ty == contract::Ty::Real) && term.undecided().is_none();
    let bounds = Bounds::new(requires.iter().map(|claim| &claim.term).filter(is_of_integers), &program.types);
    let mut bounds = bounds.map_err(|_| Refusal::Skipped("has a `requires` that no input satisfies".into()))?;
    let (mentions, granted) = pointers::mentions(requires, &mut bounds)?;
    let mut writer = Writer::new(program, request, Signature::default(), subject);
    let at = std::mem::replace(&mut writer.at, Loc::UNKNOWN);
    let Lowering { builder, program, variables, .. } = writer.lowering;
    writer.lowering = Lowering::for_proof(builder, program);
    (writer.lowering.variables, writer.lowering.builder.at) = (variables, Loc::UNKNOWN);
    let (unspelled, waiting) = Default::default();
    let mut entry = Entry { writer, parts, bounds, mentions, granted, unspelled, waiting, is_once: true };

    let is_fresh =
        |root: Root| carried.is_some_and(|carried| matches!(root, Root::Parameter(_)) && !carried.contains(&root));
    let varies = |term: &Term| term.any(&|part| Path::of_place(part).is_some_and(|path| is_fresh(path.root)));
    entry.inputs(&|root| !is_fresh(root));
    entry.assume(&|term| !varies(term));
    let head = entry.lowering().builder.add_block(&[]);
    entry.lowering().builder.jump(head, &[]);
    (entry.lowering().builder.block, entry.is_once) = (head, false);
    entry.inputs(&is_fresh);
    entry.assume(&varies);
    entry.call(at, watching)?;
    let lowering = entry.lowering();
    if carried.is_some() {
        lowering.release();
        let (goes_on, done) = (lowering.any(Type::BOOL), lowering.builder.add_block(&[]));
        lowering.builder.branch(goes_on, head, done);
        lowering.builder.block = done;
    }
    lowering.builder.exit(Exit::Return(Vec::new()));
    let Lowering { builder, program, .. } = entry.writer.lowering;
    Ok(program.functions.push(builder.finish()))
}

struct Entry<'a> {
    /// Its own accesses have no position, since none can fail.
    writer: Writer<'a>,
    parts: &'a mut Parts,
    bounds: Bounds,
    mentions: Vec<Mention<'a>>,
    /// The indices of the `requires` that are not to be assumed, since the inputs are built to them.
    granted: Vec<usize>,
    /// The arrays, made since the last assumptions, whose items are not stored one by one.
    unspelled: Vec<Path>,
    waiting: Vec<Waiting<'a>>,
    /// Whether the code at hand runs exactly once.
    is_once: bool,
}

impl<'a> Entry<'a> {
    fn lowering(&mut self) -> &mut Lowering<'a> {
        &mut self.writer.lowering
    }

    fn primitive(&mut self, primitive: Primitive, arguments: Vec<Value>, results: &[Type]) -> Vec<Value> {
        let Lowering { program, builder, .. } = &mut self.writer.lowering;
        self.parts.call(program, builder, primitive, arguments, results)
    }

    fn inputs(&mut self, is_chosen: &dyn Fn(Root) -> bool) {
        let plan = self.writer.plan;
        for (input, cells) in plan.inputs.iter().zip(plan.cells()).filter(|(input, _)| is_chosen(input.root)) {
            let spot =
                Spot { path: Path::new(input.root), name: input.name.clone(), cell: cells.start, is_item: false };
            self.input(input, spot);
        }
        self.build_waiting();
    }

    fn assume(&mut self, is_chosen: &dyn Fn(&Term) -> bool) {
        let unspelled = std::mem::take(&mut self.unspelled);
        let is_unspelled = |place: &Term| {
            let is_in = |array: &Path| Some(!Path::of_place(place)?.after(array)?.is_empty());
            unspelled.iter().any(|array| is_in(array) == Some(true))
        };
        let chosen =
            |(index, claim): &(usize, &contract::Claim)| is_chosen(&claim.term) && !self.granted.contains(index);
        let claims: Vec<_> = self.writer.contract.requires.iter().enumerate().filter(chosen).collect();
        for (_, claim) in &claims {
            self.lowering().assume(claim);
        }
        self.lowering().builder.at = Loc::UNKNOWN;
        for (_, claim) in claims {
            for fact in self.lowering().facts(claim, &is_unspelled) {
                self.state(fact);
            }
        }
    }

    fn state(&mut self, contract::Fact { pointer, stride, ty, holds, captured }: contract::Fact) {
        let address = self.lowering().builder.value(Op::FunctionAddress(holds), Type::Ptr);
        self.primitive(Primitive::Fact { ty, stride, holds }, [vec![pointer, address], captured].concat(), &[]);
    }

    fn call(&mut self, at: Loc, watching: &Watching) -> Result<(), Refusal> {
        let (contract, prototype) = (self.writer.contract, self.writer.subject.1);
        contract.goals.iter().for_each(|goal| self.lowering().prepare(&goal.term));
        self.writer.call()?;
        let Lowering { program, builder, result, .. } = &mut self.writer.lowering;
        if let (true, Some(Storage::Value(value))) = (watching.lines, *result)
            && let Some(number) = whole_number(&program.types[prototype.result])
        {
            let value = builder.resize(value, number.scalar.ty(), false);
            let watch = Watch::Variable { at, name: "\\result".into(), scalar: number.scalar };
            self.parts.watch(program, builder, watch, Some(value));
        }
        if watching.claims {
            self.watch_and_check(at)
        } else {
            self.writer.check()
        }
        contract.goals.iter().for_each(|goal| self.lowering().goal(goal));
        self.lowering().builder.at = Loc::UNKNOWN;
        Ok(())
    }
}
