//! Makes clang see a file as a cross compiler does.
//!
//! The compiler that a database names is never run: its name gives the target, and its place gives the headers.

use std::path::{Path, PathBuf};

use super::supplied::Supplied;

/// The starts of the names of processors that clang knows.
const KNOWN: &str = "arm thumb aarch64 avr riscv msp430 i386 i486 i586 i686 x86_64 mipsel";
const SYSTEMS: [&str; 6] = ["linux", "darwin", "apple", "windows", "mingw", "bsd"];

/// A target that is not this machine.
#[derive(Clone, Debug)]
pub(super) struct Cross {
    is_avr: bool,
    /// Those of its own C library, if that is installed.
    headers: Option<PathBuf>,
}

/// Completes the flags of a compiler, whose path may be one on another machine. Fails with a target that clang lacks.
pub(super) fn adapt(flags: &mut Vec<String>, compiler: Option<&Path>) -> Result<Option<Cross>, String> {
    let name = compiler.and_then(Path::file_name).map(|name| name.to_string_lossy().to_lowercase());
    let prefix = name.as_deref().and_then(target_prefix);
    let given = last_value(flags, "--target=").map(str::to_owned);
    let Some(triple) = given.as_deref().or(prefix).filter(|triple| !is_this_machine(triple)) else { return Ok(None) };
    let has_system = SYSTEMS.iter().any(|system| triple.contains(system));
    let mut habits = Vec::new();
    if given.is_none() {
        if !KNOWN.split(' ').any(|known| triple.starts_with(known)) {
            return Err(triple.into());
        }
        habits.push(format!("--target={}", clang_triple(triple, flags)));
    }
    if !has_system && !name.as_deref().is_some_and(|name| name.contains("clang")) {
        habits.extend(gcc_habits(triple, flags));
    }
    let is_avr = triple.starts_with("avr");
    if is_avr {
        let spaces = ["__flash", "__flash1", "__flash2", "__flash3", "__flash4", "__flash5", "__memx"];
        habits.extend(spaces.iter().flat_map(|space| [format!("-U{space}"), format!("-D{space}=")]));
    }
    // They come first, so that the project's own flags prevail.
    flags.splice(..0, habits);
    let sysroot = last_value(flags, "--sysroot=").or(last_value(flags, "-isysroot")).map(Path::new);
    if has_system && (given.is_some() || sysroot.is_some()) {
        return Ok(None);
    }
    let in_sysroot = sysroot.into_iter().map(|root| root.join("include"));
    let headers = in_sysroot.chain(library_folders(triple, compiler)).find(|folder| folder.join("stdio.h").is_file());
    Ok(Some(Cross { is_avr, headers }))
}

impl Cross {
    /// They keep clang from this machine's own headers, which are for other widths.
    pub fn header_flags(&self, supplied: &Supplied) -> Vec<String> {
        let folders = self.is_avr.then(|| supplied.avr()).into_iter();
        let folders = folders.chain([self.headers.clone().unwrap_or_else(|| supplied.standard())]);
        folders.map(|folder| format!("-isystem{}", folder.display())).chain(["-nostdlibinc".into()]).collect()
    }
}

/// The `arm-none-eabi` of `arm-none-eabi-gcc-13.2.exe`.
fn target_prefix(name: &str) -> Option<&str> {
    let end = ["-gcc", "-g++", "-cc", "-clang"].iter().find_map(|driver| name.rfind(driver))?;
    // Tools such as `afl-gcc` and `musl-gcc` build for this machine.
    Some(&name[..end]).filter(|prefix| prefix.contains('-') || matches!(*prefix, "avr" | "msp430"))
}

fn is_this_machine(triple: &str) -> bool {
    triple.starts_with(std::env::consts::ARCH) && SYSTEMS.iter().any(|system| triple.contains(system))
}

/// One GCC builds for RISC-V of either width.
fn clang_triple(triple: &str, flags: &[String]) -> String {
    if !triple.starts_with("riscv") || triple.contains("linux") {
        return triple.into();
    }
    let is_wide = last_value(flags, "-march=").map_or(triple.starts_with("riscv64"), |arch| arch.starts_with("rv64"));
    format!("riscv{}-unknown-elf", if is_wide { 64 } else { 32 })
}

/// Where GCC for a bare machine differs from clang.
fn gcc_habits(triple: &str, flags: &[String]) -> Vec<String> {
    let is_arm = (triple.starts_with("arm") || triple.starts_with("thumb")) && !triple.starts_with("arm64");
    let mut habits = Vec::from_iter(is_arm.then(|| "-fshort-enums".to_owned()));
    habits.extend(triple.starts_with("msp430").then(|| "-funsigned-char".to_owned()));
    let mut define =
        |name: String, text: &str| habits.extend([format!("-U__{name}__"), format!("-D__{name}__={text}")]);
    if is_arm || clang_triple(triple, flags).starts_with("riscv32") {
        for name in ["INT32", "INT_LEAST32"] {
            define(format!("{name}_TYPE"), "long int");
            define(format!("U{name}_TYPE"), "long unsigned int");
        }
    }
    if is_arm || triple.starts_with("riscv") {
        for name in ["INT_FAST8", "INT_FAST16"] {
            define(format!("{name}_TYPE"), "int");
            define(format!("U{name}_TYPE"), "unsigned int");
            define(format!("{name}_MAX"), "__INT_MAX__");
            define(format!("U{name}_MAX"), "__UINT32_MAX__");
        }
    }
    habits
}

/// Where the C library of a toolchain may have its headers.
fn library_folders(triple: &str, compiler: Option<&Path>) -> Vec<PathBuf> {
    let name = format!("{triple}-gcc");
    let on_path = super::clang::path_folders().into_iter().map(|folder| folder.join(&name));
    let packages = std::env::home_dir().and_then(|home| std::fs::read_dir(home.join(".platformio/packages")).ok());
    let mut of_platformio: Vec<_> =
        packages.into_iter().flatten().flatten().map(|p| p.path().join("bin").join(&name)).collect();
    of_platformio.sort();
    let programs =
        compiler.filter(|path| path.is_absolute()).map(Path::to_owned).into_iter().chain(on_path).chain(of_platformio);
    let roots = programs.filter_map(|program| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    roots.flat_map(|root| [root.join(triple), root.join("lib").join(triple)]).map(|root| root.join("include")).collect()
}

fn last_value<'a>(flags: &'a [String], flag: &str) -> Option<&'a str> {
    flags.iter().rev().find_map(|word| word.strip_prefix(flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compilers_name_gives_the_target() {
        for (compiler, flag, expected) in [
            ("/gone/bin/arm-none-eabi-gcc-13.2.1", "-mthumb", Ok(Some("arm-none-eabi"))),
            ("C:/tools/AVR-GCC.EXE", "-mmcu=atmega8", Ok(Some("avr"))),
            ("riscv64-unknown-elf-gcc", "-march=rv32imac", Ok(Some("riscv32-unknown-elf"))),
            ("riscv-none-elf-gcc", "-march=rv64gc", Ok(Some("riscv64-unknown-elf"))),
            ("msp430-elf-gcc", "-DA", Ok(Some("msp430-elf"))),
            ("avr-gcc", "--target=msp430", Ok(Some("msp430"))),
            ("musl-gcc", "-DA", Ok(None)),
            ("cc", "-DA", Ok(None)),
            ("xtensa-esp32-elf-gcc", "-DA", Err("xtensa-esp32-elf")),
        ] {
            let mut flags = vec![flag.to_owned()];
            let adapted = adapt(&mut flags, Some(Path::new(compiler)));
            let target = adapted.as_ref().map(|_| last_value(&flags, "--target=")).map_err(String::as_str);
            assert_eq!(target, expected, "{compiler}");
        }
    }
}
