//! The standard headers that seamline has for targets whose own are not installed.

use std::fs;
use std::path::{Path, PathBuf};

use ir::Diagnostic;

use crate::cache::Digest;

macro_rules! headers {
    ($folder:literal: $($name:literal)*) => {
        &[$((concat!($folder, "/", $name), include_str!(concat!("include/", $name)))),*]
    };
}

const STANDARD: &[(&str, &str)] = headers!("standard":
    "alloca.h" "assert.h" "complex.h" "ctype.h" "errno.h" "fenv.h" "inttypes.h" "math.h" "setjmp.h" "signal.h"
    "stdint.h" "stdio.h" "stdlib.h" "string.h" "strings.h" "time.h" "unistd.h"
    "sys/stat.h" "sys/time.h" "sys/times.h" "sys/types.h"
);

/// These are used even where avr-libc is installed, since its own are written in assembly.
const AVR: &[(&str, &str)] =
    headers!("avr": "avr/interrupt.h" "avr/pgmspace.h" "math.h" "util/atomic.h" "util/delay.h");

/// The headers, as files.
pub(super) struct Supplied {
    root: PathBuf,
    /// Holds them where the cache cannot.
    _scratch: Option<tempfile::TempDir>,
}

impl Supplied {
    /// In the cache their paths stay the same from run to run, so what was compiled with them can be used again.
    pub fn write(cache: Option<&Path>) -> Result<Supplied, Diagnostic> {
        let digest =
            STANDARD.iter().chain(AVR).fold(Digest::default(), |digest, (name, text)| digest.and(name).and(text));
        let root =
            cache.and_then(|cache| std::path::absolute(cache.join(format!("include-{:08x}", digest.0 as u32))).ok());
        if let Some(root) = root.filter(|root| write_all(root).is_ok()) {
            return Ok(Supplied { root, _scratch: None });
        }
        let scratch = super::scratch_folder()?;
        write_all(scratch.path()).map_err(super::scratch_error)?;
        Ok(Supplied { root: scratch.path().to_owned(), _scratch: Some(scratch) })
    }

    pub fn standard(&self) -> PathBuf {
        self.root.join("standard")
    }

    pub fn avr(&self) -> PathBuf {
        self.root.join("avr")
    }
}

fn write_all(root: &Path) -> std::io::Result<()> {
    for (name, text) in STANDARD.iter().chain(AVR) {
        let path = root.join(name);
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            let folder = path.parent().unwrap_or(root);
            fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            fs::write(&draft, text)?;
            draft.persist(path)?;
        }
    }
    Ok(())
}
