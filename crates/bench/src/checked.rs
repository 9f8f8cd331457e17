//! A function as a search runs it.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use exec::{Executor, Jit, Outcome, Probing};
use front::{Project, Refusal};
use subject::{Scalar, Shape};

use crate::peers::Prototype;
use crate::{Input, Result};

pub struct Checked {
    pub prototype: Prototype,
    pub compile_seconds: f64,
    jit: Jit,
    result_word: usize,
}

impl Checked {
    pub fn new(project: &Project, name: &str) -> Result<Checked> {
        let entry =
            project.functions().iter().find(|entry| entry.name == name).ok_or(format!("no `{name}` in fdlibm"))?;
        let mut subject = project.subject(entry, &[], None).map_err(|refusal| match refusal {
            Refusal::Skipped(reason) => format!("`{name}` is skipped: {reason}"),
            Refusal::Invalid(diagnostic) => diagnostic.to_string(),
        })?;
        let Some(Shape::Leaf(result_word, scalar)) = subject.result else {
            return Err(format!("`{name}` returns no number").into());
        };
        passes::add_probes(&mut subject.program);
        let started = Instant::now();
        let jit = Jit::compile(Arc::new(subject.program), subject.entry, subject.word_count, Probing::Path)?;
        let prototype = Prototype { name: name.into(), arity: subject.cells.len(), returns_int: scalar != Scalar::F64 };
        Ok(Checked { prototype, compile_seconds: started.elapsed().as_secs_f64(), jit, result_word })
    }

    /// Makes sure that the same work is timed: every run returns, with the bits of the native result or with a NaN
    /// where that is one.
    pub fn confirm(&mut self, inputs: &[Input], native: &[u64]) -> Result<()> {
        for (input, &expected) in inputs.iter().zip(native) {
            let (outcome, name) = (self.jit.run(input), &self.prototype.name);
            let actual = self.jit.words()[self.result_word];
            if outcome != Outcome::Returned {
                return Err(format!("`{name}` does not return on {input:x?}: {}", self.jit.stop().message).into());
            }
            if actual != expected && ![actual, expected].iter().all(|&bits| f64::from_bits(bits).is_nan()) {
                return Err(format!("`{name}` gives {actual:#x} on {input:x?}, but {expected:#x} natively").into());
            }
        }
        Ok(())
    }

    /// Nanoseconds for a run, and for reading its outcome, result and path, in the best pass.
    pub fn time(&mut self, inputs: &[Input], passes: usize) -> f64 {
        let pass = |_| {
            let (started, mut sum) = (Instant::now(), 0);
            for input in inputs {
                let outcome = self.jit.run(input);
                sum ^= outcome as u64 ^ self.jit.words()[self.result_word] ^ self.jit.path();
            }
            black_box(sum);
            started.elapsed().as_secs_f64() * 1e9 / inputs.len() as f64
        };
        (0..passes).map(pass).fold(f64::INFINITY, f64::min)
    }
}
