//! How much of the running thread's real stack is left.

use std::cell::Cell;

/// The stack size for a thread that runs compiled code. With less, deep recursion ends as `Exhausted` before the
/// modelled stack overflows. Pages that are never touched cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// What is taken to be left on a thread whose stack cannot be measured.
const ASSUMED_BYTES: usize = 256 << 10;

thread_local! {
    static FLOOR: Cell<usize> = const { Cell::new(0) };
}

/// The lowest address of this thread's stack.
#[inline]
pub fn floor() -> usize {
    match FLOOR.get() {
        0 => find_floor(),
        floor => floor,
    }
}

/// An address in the caller's frame.
#[inline(always)]
pub fn position() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr().addr()
}

#[cold]
fn find_floor() -> usize {
    FLOOR.set(ask_system().unwrap_or_else(|| position().saturating_sub(ASSUMED_BYTES)));
    FLOOR.get()
}

#[cfg(target_os = "linux")]
fn ask_system() -> Option<usize> {
    let mut attributes = std::mem::MaybeUninit::uninit();
    let (mut lowest, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once the first call has filled them in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        let status = libc::pthread_attr_getstack(attributes.as_ptr(), &mut lowest, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        (status == 0).then(|| lowest.addr())
    }
}

#[cfg(target_os = "macos")]
fn ask_system() -> Option<usize> {
    // SAFETY: both calls only describe the running thread.
    unsafe {
        let thread = libc::pthread_self();
        libc::pthread_get_stackaddr_np(thread).addr().checked_sub(libc::pthread_get_stacksize_np(thread))
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn ask_system() -> Option<usize> {
    None
}
