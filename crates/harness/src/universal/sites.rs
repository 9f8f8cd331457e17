//! Gives each check a fault of its own, and the place in the user's code where a finding would be shown.

use ir::{Exit, FaultId, FaultKind, Func, Function, Inst, Loc, Op, Program, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use subject::CheckSite;

use crate::outside::Survey;

/// After so many instructions, a library's function is shared, and its checks are shown where it has them.
const MAX_COPIED: usize = 300_000;

pub fn check_sites(program: &mut Program, entry: Func, allowed: &[FaultKind]) -> Vec<CheckSite> {
    copy_library_calls(program, entry);
    let (reached, mut sites) = (Survey::new(program, entry, &[]).functions, Vec::new());
    for id in program.functions.keys().filter(|&id| reached[id]).collect::<Vec<_>>() {
        let mut blocks = std::mem::take(&mut program.functions[id].blocks);
        for block in blocks.values_mut() {
            let mut list = |fault: &mut FaultId, at: Loc| {
                let is_listed = !allowed.contains(&program.faults[*fault].kind);
                if is_listed {
                    *fault = program.faults.push(program.faults[*fault].clone());
                    sites.push(CheckSite { fault: *fault, at: program.blame([at]) });
                }
                is_listed
            };
            // Past a check that is allowed to fail, the machine goes on with whatever the operation gives.
            block.insts.retain_mut(|inst| match &mut inst.op {
                Op::Check { fault, .. } => list(fault, inst.at),
                _ => true,
            });
            if let Exit::Fail(fault) = &mut block.exit
                && !list(fault, block.exit_at)
            {
                let never = program.functions[id].values.push(Type::BOOL);
                let inst = |(op, results)| Inst { results, op, at: block.exit_at, synthetic: true };
                block.insts.extend([(Op::Const(0), vec![never]), (Op::Assume(never), Vec::new())].map(inst));
            }
        }
        program.functions[id].blocks = blocks;
    }
    sites.sort_by_cached_key(|site| program.sources.position(site.at).map(|at| (at.path, at.line, at.column)));
    sites
}

/// Gives each of the user's calls its own copy of the library's code, which takes the position of that call.
fn copy_library_calls(program: &mut Program, entry: Func) {
    let reached = Survey::new(program, entry, &[]).functions;
    let outside: FxHashSet<Func> = program.outside.functions.iter().map(|external| external.function).collect();
    let is_library = |(id, function): &(Func, &Function)| {
        function.is_defined() && !outside.contains(id) && users_place(program, function.at).is_none()
    };
    let library: FxHashSet<Func> = program.functions.iter().filter(is_library).map(|(id, _)| id).collect();
    let mut pending: Vec<Func> = program.functions.keys().filter(|id| reached[*id] && !library.contains(id)).collect();
    let (mut copies, mut copied) = (FxHashMap::default(), 0);
    while let Some(id) = pending.pop() {
        let mut blocks = std::mem::take(&mut program.functions[id].blocks);
        for inst in blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Call { callee, .. } = &mut inst.op
                && library.contains(callee)
                && copied < MAX_COPIED
                && let Some(at) = users_place(program, inst.at)
            {
                *callee = *copies.entry((*callee, at)).or_insert_with(|| {
                    let copy = relocated(program, *callee, at);
                    copied += copy.insts().count();
                    pending.push(program.functions.next_key());
                    program.functions.push(copy)
                });
            }
        }
        program.functions[id].blocks = blocks;
    }
}

fn relocated(program: &Program, function: Func, call: Loc) -> Function {
    let mut copy = program.functions[function].clone();
    for block in copy.blocks.values_mut() {
        for at in block.insts.iter_mut().map(|inst| &mut inst.at).chain([&mut block.exit_at]) {
            *at = users_place(program, *at).unwrap_or(call);
        }
    }
    copy
}

fn users_place(program: &Program, at: Loc) -> Option<Loc> {
    let at = program.blame([at]);
    program.sources.location(at).filter(|it| program.sources.files[it.file].is_users && it.line > 0).map(|_| at)
}
