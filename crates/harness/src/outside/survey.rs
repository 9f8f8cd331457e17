//! What the code that an entry reaches does with functions and globals.

use contract::{Claim, Kind};
use ir::{Address, BinaryOp, Func, Function, Global, Op, Program, SecondaryMap, SourceType, TypeId, Value};

#[derive(Default)]
pub struct Survey {
    pub functions: SecondaryMap<Func, bool>,
    pub globals: SecondaryMap<Global, bool>,
    /// Whether some caller may look at a function's result.
    pub result_matters: SecondaryMap<Func, bool>,
    /// Whether the code stores what it computed in a global, and does not merely reset it or clear bits.
    pub maintained: SecondaryMap<Global, bool>,
    /// Whether `requires` names a global.
    pub required: SecondaryMap<Global, bool>,
    /// The fields that `requires` names, and those of the program's own variables.
    pub own_fields: Vec<String>,
}

impl Survey {
    pub fn new(program: &Program, entry: Func, requires: &[Claim]) -> Survey {
        let mut survey = Survey::default();
        let mut pending = vec![Address::Function(entry)];
        while let Some(address) = pending.pop() {
            match address {
                Address::Function(function) if !std::mem::replace(&mut survey.functions[function], true) => {
                    survey.visit(program, &program.functions[function], &mut pending);
                }
                Address::Global(global, _) if !std::mem::replace(&mut survey.globals[global], true) => {
                    let data = &program.globals[global];
                    if let Some(variable) =
                        data.variable.as_ref().filter(|_| !program.outside.globals.contains(&global))
                    {
                        survey.add_fields(program, variable.ty);
                    }
                    for &(_, address) in &data.pointers {
                        survey.take_address(address, &mut pending);
                    }
                }
                _ => {}
            }
        }
        for claim in requires {
            claim.term.visit(&mut |part| match &part.kind {
                Kind::Global(global) => survey.required[*global] = true,
                Kind::Field { name, .. } => survey.own_fields.push(name.clone()),
                _ => {}
            });
        }
        survey
    }

    fn visit(&mut self, program: &Program, function: &Function, pending: &mut Vec<Address>) {
        let (mut origins, mut used) = (SecondaryMap::<Value, Option<&Op>>::new(), SecondaryMap::new());
        for inst in function.insts() {
            inst.results.iter().for_each(|&result| origins[result] = Some(&inst.op));
            inst.op.for_each_operand(|operand| used[operand] = true);
        }
        function.blocks.values().for_each(|block| block.exit.for_each_operand(|operand| used[operand] = true));
        for variable in function.slots.values().filter_map(|slot| slot.variable.as_ref()) {
            self.add_fields(program, variable.ty);
        }
        for inst in function.insts() {
            match inst.op {
                Op::Call { callee, .. } => {
                    self.result_matters[callee] |= inst.results.iter().any(|&result| used[result]);
                    pending.push(Address::Function(callee));
                }
                Op::FunctionAddress(callee) => self.take_address(Address::Function(callee), pending),
                Op::GlobalAddress(global) => pending.push(Address::Global(global, 0)),
                Op::Store { address, value } if !only_resets(&origins, value) => {
                    let outer = |op: &&Op| if let Op::Offset { base, .. } = op { origins[*base] } else { None };
                    if let Some(&Op::GlobalAddress(global)) = std::iter::successors(origins[address], outer).last() {
                        self.maintained[global] = true;
                    }
                }
                _ => {}
            }
        }
    }

    fn take_address(&mut self, address: Address, pending: &mut Vec<Address>) {
        if let Address::Function(function) = address {
            self.result_matters[function] = true;
        }
        pending.push(address);
    }

    fn add_fields(&mut self, program: &Program, ty: TypeId) {
        if let SourceType::Struct { fields, .. } = &program.types[ty] {
            self.own_fields.extend(fields.iter().map(|field| field.name.clone()));
        }
    }
}

/// The operation that each value comes from, whatever offsets were added to it since.
pub fn roots(function: &Function) -> SecondaryMap<Value, Option<&Op>> {
    let mut roots = SecondaryMap::new();
    for inst in function.insts() {
        let root = if let Op::Offset { base, .. } = inst.op { roots[base] } else { Some(&inst.op) };
        inst.results.iter().for_each(|&result| roots[result] = root);
    }
    roots
}

/// Whether a value is a constant, or a global's bits with some of them cleared.
fn only_resets(origins: &SecondaryMap<Value, Option<&Op>>, value: Value) -> bool {
    let unconverted = |value: Value| {
        let inner = |op: &&Op| if let Op::Convert(_, inner) = op { origins[*inner] } else { None };
        std::iter::successors(origins[value], inner).last()
    };
    match unconverted(value) {
        Some(Op::Const(_)) => true,
        Some(&Op::Binary(BinaryOp::And, old, _)) => {
            let Some(Op::Call { arguments, .. }) = unconverted(old) else { return false };
            matches!(arguments[..], [address] if matches!(origins[address], Some(Op::GlobalAddress(_))))
        }
        _ => false,
    }
}
