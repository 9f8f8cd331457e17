//! Makes one function of an entry and all that it calls.

use ir::{Block, BlockData, Edge, EntityRef, Exit, Func, Function, Inst, MemoryOp, Op, Program, Slot, Type, Value};

/// No call is inlined that would bring the whole above so many values.
const MOST_VALUES: usize = 40_000;
/// Recursion is given less room, since it can fill any.
const MOST_VALUES_OF_RECURSION: usize = 4_000;
const DEEPEST_RECURSION: usize = 12;

/// A change of phase starts a block in the result. Recursion beyond the bound ends in `Exit::Unsupported`, and other
/// calls that do not fit stay calls.
pub fn flatten(program: &Program, entry: Func) -> Function {
    let mut whole = program.functions[entry].clone();
    // For each block, the calls that it is inside.
    let mut stacks: Vec<Vec<Func>> = vec![vec![entry]; whole.blocks.len()];
    let mut next = 0;
    while next < whole.blocks.len() {
        let (block, stack) = (Block::new(next), stacks[next].clone());
        next += 1;
        for index in 0..whole.blocks[block].insts.len() {
            match whole.blocks[block].insts[index].op {
                Op::Phase(_) if index > 0 => {
                    let rest = cut(&mut whole, block, index);
                    whole.blocks[block].exit = Exit::Jump(rest.into());
                    stacks.push(stack);
                }
                Op::Call { callee, .. } => {
                    let body = &program.functions[callee];
                    let depth = stack.iter().filter(|&&caller| caller == callee).count();
                    let size = whole.values.len() + body.values.len();
                    if !body.is_defined() || depth > DEEPEST_RECURSION || depth > 0 && size > MOST_VALUES_OF_RECURSION {
                        whole.blocks[block].insts.truncate(index);
                        whole.blocks[block].exit = Exit::Unsupported("makes a call that is not followed".into());
                    } else if size > MOST_VALUES {
                        continue;
                    } else {
                        replace_call(&mut whole, block, index, body);
                        stacks.push(stack.clone());
                        stacks.resize(whole.blocks.len(), [&stack[..], &[callee]].concat());
                    }
                }
                _ => continue,
            }
            break;
        }
    }
    whole
}

/// Moves the instructions from `index` on, and the exit, to a new block.
fn cut(whole: &mut Function, block: Block, index: usize) -> Block {
    let data = &mut whole.blocks[block];
    let (insts, exit) = (data.insts.split_off(index), std::mem::replace(&mut data.exit, Exit::Return(Vec::new())));
    let exit_at = data.exit_at;
    whole.blocks.push(BlockData { parameters: Vec::new(), insts, exit, exit_at })
}

fn replace_call(whole: &mut Function, block: Block, index: usize, callee: &Function) {
    let after = cut(whole, block, index + 1);
    let Some(Inst { op: Op::Call { arguments, .. }, results, at, .. }) = whole.blocks[block].insts.pop() else {
        unreachable!("only calls are replaced")
    };
    whole.blocks[after].parameters = results;
    let first_slot = whole.slots.len();
    whole.blocks[block].exit = Exit::Jump(Edge { block: whole.blocks.next_key(), arguments });
    passes::append_body(whole, callee, after, |at| at);
    for (slot, data) in callee.slots.iter() {
        let operands = [Type::Ptr, Type::I8, Type::I64].map(|ty| whole.values.push(ty));
        let inst = |results: &[Value], op| Inst { results: results.to_vec(), op, at, synthetic: true };
        let ops = [Op::SlotAddress(Slot::new(first_slot + slot.index())), Op::Const(0), Op::Const(data.size.into())];
        let insts = &mut whole.blocks[block].insts;
        insts.extend(operands.into_iter().zip(ops).map(|(result, op)| inst(&[result], op)));
        insts.push(inst(&[], Op::Memory(MemoryOp::Fill, operands.to_vec())));
    }
}
