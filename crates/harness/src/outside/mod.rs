//! Makes inputs of the outside world: what undefined functions give, what volatile reads see, and undefined globals.
//!
//! Each source of values has a list of cells, from which a run takes one item after another.

mod form;
mod functions;
mod globals;
mod pointers;
mod reads;
mod survey;
mod universal;
mod waits;

use contract::{Claim, Scope};
use ir::{
    BinaryOp, Block, Builder, Exit, Func, Function, Global, GlobalData, Inst, Loc, Op, Order, Program, Signature, Type,
    Value,
};
use subject::{Length, Shape, Subject};

use crate::{Refusal, Request};
use form::Form;
pub use survey::Survey;
pub use universal::connect_universal;

/// How many items a list has for each call of the subject. A run that needs more goes round again.
const ITEMS_PER_CALL: usize = 32;
const MAX_ITEMS: usize = 1024;
/// A run that turns to the outside more often than this is waiting for it, and is of no interest.
const MAX_CONTACTS: i128 = 50_000;

/// Gives bodies to what the subject reaches of the outside, and adds the inputs that they read.
pub fn connect(
    scope: &mut dyn Scope,
    subject: &mut Subject,
    request: &Request,
    requires: &[Claim],
) -> Result<(), Refusal> {
    let ir::Outside { functions, reads, globals, .. } = &subject.program.outside;
    if functions.is_empty() && reads.is_empty() && globals.is_empty() {
        return Ok(());
    }
    // Checking a contract may link more into the scope's program.
    std::mem::swap(scope.program(), &mut subject.program);
    let externals = functions::with_contracts(scope, subject.entry);
    std::mem::swap(scope.program(), &mut subject.program);
    let externals = externals?;

    let survey = Survey::new(&subject.program, subject.entry, requires);
    let mut program = std::mem::take(&mut subject.program);
    pointers::check_buffers(&mut program, &survey, subject.entry);
    waits::limit_waits(&mut program, &survey);
    subject.initial_globals.retain(|name| !globals::is_input(&program, &survey, name));
    let contacts = counter(&mut program);
    let start = Builder::new("outside.start", Signature::default());
    let mut world = World { subject, request, start, contacts, lists: Vec::new() };
    world.fill_globals(&mut program, &survey);
    for (external, contract) in &externals {
        world.define_function(&mut program, &survey, external, contract)?;
    }
    world.define_reads(&mut program, &survey);
    world.start.exit(Exit::Return(Vec::new()));
    let start = program.functions.push(world.start.finish());
    let entry = &mut program.functions[subject.entry];
    entry.blocks[Block::ENTRY].insts.insert(0, call(start, entry.at));
    subject.program = program;
    Ok(())
}

struct World<'a> {
    subject: &'a mut Subject,
    request: &'a Request<'a>,
    /// What runs before anything else.
    start: Builder,
    /// Counts a run's calls and reads.
    contacts: Global,
    lists: Vec<(String, Form, List)>,
}

#[derive(Clone, Copy)]
struct List {
    first_cell: usize,
    /// The cells of one item.
    width: usize,
    capacity: usize,
    /// Holds how many items were used.
    word: usize,
    taken: Global,
}

impl World<'_> {
    /// The list for a source that is asked again and again.
    fn list(&mut self, program: &mut Program, name: &str, form: &Form) -> List {
        let known = self.lists.iter().find(|(other, other_form, _)| other == name && other_form == form);
        if let Some(&(.., list)) = known {
            return list;
        }
        let given =
            self.request.given.and_then(|given| given.get(self.free_name(name))?.as_array()).map_or(0, Vec::len);
        let capacity = ITEMS_PER_CALL.saturating_mul(self.request.earlier_calls + 1).min(MAX_ITEMS).max(given);
        let list = self.add_list(program, name, form, capacity);
        self.lists.push((name.into(), form.clone(), list));
        list
    }

    fn add_list(&mut self, program: &mut Program, name: &str, form: &Form, capacity: usize) -> List {
        let (first_cell, word) = (self.subject.cells.len(), self.subject.word_count);
        self.subject.word_count += 1;
        let items = (0..capacity).map(|_| form.add_cells(&mut self.subject.cells)).collect();
        self.add_input(name, Shape::List { items, length: Length::Word(word) });
        let [index, value] = [word, 0].map(|number| self.start.int(Type::I64, number as i128));
        self.start.effect(Op::Output { index, value });
        List { first_cell, width: form.numbers.len(), capacity, word, taken: counter(program) }
    }

    fn add_input(&mut self, name: &str, shape: Shape) {
        self.subject.outside.push(self.subject.inputs.len());
        self.subject.inputs.push((self.free_name(name), shape));
    }

    fn free_name(&self, name: &str) -> String {
        let mut name = name.to_owned();
        while self.subject.inputs.iter().any(|(other, _)| *other == name) {
            name.push('\'');
        }
        name
    }

    fn count_contact(&self, builder: &mut Builder) {
        let (before, _) = increment(builder, self.contacts);
        let most = builder.int(Type::I64, MAX_CONTACTS);
        let goes_on = builder.compare(Order::Unsigned.lt(), before, most);
        builder.effect(Op::Assume(goes_on));
    }
}

impl List {
    /// Takes the next item, and gives the index of its first cell.
    fn take(self, b: &mut Builder) -> Value {
        let (before, after) = increment(b, self.taken);
        let [first, width, capacity, index] =
            [self.first_cell, self.width, self.capacity, self.word].map(|number| b.int(Type::I64, number as i128));
        let is_new = b.compare(Order::Unsigned.lt(), before, capacity);
        let value = b.select(is_new, after, capacity);
        b.effect(Op::Output { index, value });
        let item = b.binary(BinaryOp::URem, before, capacity);
        let offset = b.binary(BinaryOp::Mul, item, width);
        b.binary(BinaryOp::Add, first, offset)
    }
}

/// A 64-bit global that starts each run at 0.
fn counter(program: &mut Program) -> Global {
    let (name, bytes, pointers) = ("outside.counter".into(), Vec::new(), Vec::new());
    program.globals.push(GlobalData { name, size: 8, bytes, pointers, constant: false, variable: None })
}

/// Gives a counter's values before and after.
fn increment(b: &mut Builder, counter: Global) -> (Value, Value) {
    let address = b.value(Op::GlobalAddress(counter), Type::Ptr);
    let (before, one) = (b.load(Type::I64, address), b.int(Type::I64, 1));
    let after = b.binary(BinaryOp::Add, before, one);
    b.store(address, after);
    (before, after)
}

/// Starts a new body for a function. It has no positions, so what happens in it is shown at the call.
fn new_body(function: &Function) -> Builder {
    let mut builder = Builder::new(&function.name, function.signature.clone());
    builder.function.prototype = function.prototype.clone();
    builder.synthetic = true;
    builder
}

pub fn call(callee: Func, at: Loc) -> Inst {
    Inst { results: Vec::new(), op: Op::Call { callee, arguments: Vec::new() }, at, synthetic: true }
}

/// Adds straight code before the instruction at an index, with that one's position.
fn insert(function: &mut Function, block: Block, index: usize, write: impl FnOnce(&mut Builder)) {
    let rest = function.blocks[block].insts.split_off(index);
    let at = rest.first().map_or(function.blocks[block].exit_at, |inst| inst.at);
    let taken = std::mem::replace(function, Function::new("", Signature::default()));
    let mut builder = Builder { at, synthetic: true, ..Builder::resume(taken, block) };
    write(&mut builder);
    *function = builder.finish();
    function.blocks[block].insts.extend(rest);
}
