//! Runs compiled code on a stack of its own, which it can leave and come back to.
//!
//! While the code is suspended, that stack holds all its registers, and frames of compiled code alone. They own
//! nothing, so a copy of the stack can be put back and resumed any number of times.

use super::context::Context;

/// The stack pointer of whichever side is not running.
#[derive(Default)]
#[repr(C)]
pub struct Stacks {
    pub host: usize,
    pub guest: usize,
}

type Entry = unsafe extern "C" fn(&mut Context, *const u64);

pub const IS_SUPPORTED: bool = cfg!(all(unix, target_arch = "x86_64"));

#[cfg(all(unix, target_arch = "x86_64"))]
macro_rules! assembly {
    (save) => {
        "push rbp; push rbx; push r12; push r13; push r14; push r15"
    };
    (load) => {
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp"
    };
    // A return here would never be predicted, and would put off the prediction of those that follow.
    (switch) => {
        concat!(
            assembly!(save),
            "; mov [rdx], rsp; mov rsp, [rcx]; mov rax, rsi;",
            assembly!(load),
            "; pop rcx; jmp rcx"
        )
    };
    (begin) => {
        concat!(
            assembly!(save),
            "; mov [rcx], rsp; mov rsp, [rcx + 8]; mov rbx, rcx; xor ebp, ebp; call rdx; mov rsp, [rbx]; xor eax, eax;",
            assembly!(load),
            "; ret"
        )
    };
}

#[cfg(not(all(unix, target_arch = "x86_64")))]
macro_rules! assembly {
    ($any:ident) => {
        ""
    };
}

/// Calls `entry(context, cells)` on the guest's stack. Gives the message of a [`switch`] back, or 0 once it returns.
///
/// # Safety
/// `IS_SUPPORTED` holds. `stacks` stays where it is, and its `guest` is the end of a stack that has room for the call,
/// aligned to 16 bytes. The call itself is safe.
#[unsafe(naked)]
pub unsafe extern "C" fn begin(context: *mut Context, cells: *const u64, entry: Entry, stacks: *mut Stacks) -> u64 {
    std::arch::naked_asm!(assembly!(begin))
}

/// Suspends this side, and has the other's pending `begin` or `switch` give the message.
///
/// # Safety
/// `IS_SUPPORTED` holds. `own` and `other` are the fields of the `Stacks` that `begin` was given, and the other side's
/// stack is as it was when that side was suspended at `*other`.
#[unsafe(naked)]
pub unsafe extern "C" fn switch(context: *mut Context, message: u64, own: *mut usize, other: *const usize) -> u64 {
    std::arch::naked_asm!(assembly!(switch))
}
