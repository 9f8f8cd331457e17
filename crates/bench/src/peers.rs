//! Builds and times fdlibm natively and under libFuzzer.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use tempfile::TempDir;

use crate::{Input, Result, output_of};

/// With contraction off, native results have the bits of checked ones on every machine.
const FLAGS: [&str; 3] = ["-O2", "-w", "-ffp-contract=off"];

const FUZZER_RUNS: usize = 50_000;

/// How many inputs of each set start libFuzzer's corpus.
const FUZZER_SEEDS: usize = 32;

/// A function of one or two doubles.
pub struct Prototype {
    pub name: String,
    pub arity: usize,
    pub returns_int: bool,
}

/// fdlibm as an archive, which is kept beside its sources.
pub struct Library {
    compiler: PathBuf,
    archive: PathBuf,
}

/// A program that times native calls of one function.
pub struct Timer(TempDir);

impl Library {
    pub fn native(root: &Path) -> Result<Library> {
        let compiler = front::compilers().into_iter().next().ok_or("no clang: `sudo apt-get install clang`")?;
        Library::build(root, &compiler, "native", &[])
    }

    /// Built by the first compiler that has libFuzzer.
    pub fn for_fuzzing(root: &Path) -> Result<Library> {
        let (folder, compilers) = (TempDir::new()?, front::compilers());
        fs::write(folder.path().join("empty.c"), "int LLVMFuzzerTestOneInput(void) { return 0; }\n")?;
        let links = |compiler: &&front::Compiler| {
            output_of(Command::new(&compiler.path).current_dir(&folder).args(["-fsanitize=fuzzer", "empty.c"])).is_ok()
        };
        let compiler = compilers.iter().find(links).ok_or(
            "no clang here has libFuzzer: install it for your version, as with \
             `sudo apt-get install libclang-rt-19-dev`, or pass --no-fuzzer",
        )?;
        Library::build(root, compiler, "fuzzer", &["-fsanitize=fuzzer-no-link"])
    }

    fn build(root: &Path, compiler: &front::Compiler, kind: &str, extra_flags: &[&str]) -> Result<Library> {
        let archive = root.join(format!("bench-{kind}-{}.a", compiler.version));
        let library = Library { compiler: compiler.path.clone(), archive };
        if library.archive.exists() {
            return Ok(library);
        }
        eprintln!("building {}", library.archive.display());
        let folder = TempDir::new_in(root)?;
        let commands: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(root.join("compile_commands.json"))?)?;
        let compile = |(index, command): (usize, &serde_json::Value)| {
            let arguments = command["arguments"].as_array().ok_or("a compile command has no arguments")?;
            let (arguments, object) = (arguments.iter().skip(1).filter_map(|a| a.as_str()), format!("{index}.o"));
            output_of(library.clang(&folder).args(extra_flags).args(arguments).args(["-o", &object]))?;
            Ok(object)
        };
        let objects = commands.par_iter().enumerate().map(compile).collect::<Result<Vec<_>>>()?;
        output_of(Command::new("ar").current_dir(&folder).args(["rcs", "all.a"]).args(objects))?;
        fs::rename(folder.path().join("all.a"), &library.archive)?;
        Ok(library)
    }

    pub fn archive(&self) -> &Path {
        &self.archive
    }

    pub fn compiler_name(&self) -> String {
        self.compiler.file_name().unwrap_or_default().display().to_string()
    }

    fn clang(&self, folder: &TempDir) -> Command {
        let mut command = Command::new(&self.compiler);
        command.current_dir(folder).args(FLAGS);
        command
    }

    /// A fresh folder with `driver.c`, and the command that compiles that for one function.
    fn driver(&self, source: &str, prototype: &Prototype) -> Result<(TempDir, Command)> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("driver.c"), source)?;
        fs::write(folder.path().join("subject.h"), include_str!("../drivers/subject.h"))?;
        let mut command = self.clang(&folder);
        command.args(["-fno-builtin", "driver.c"]).arg(&self.archive).args([
            format!("-DFUNCTION={}", prototype.name),
            format!("-DARITY={}", prototype.arity),
            format!("-DRESULT={}", if prototype.returns_int { "int" } else { "double" }),
        ]);
        Ok((folder, command))
    }

    pub fn timer(&self, prototype: &Prototype) -> Result<Timer> {
        let (folder, mut command) = self.driver(include_str!("../drivers/native.c"), prototype)?;
        output_of(command.args(["-o", "timer"]))?;
        Ok(Timer(folder))
    }

    /// A folder with the program `fuzzer`.
    fn fuzzer(&self, prototype: &Prototype) -> Result<TempDir> {
        let (folder, mut command) = self.driver(include_str!("../drivers/fuzzer.c"), prototype)?;
        output_of(command.args(["-r", "-nostdlib", "-o", "target.o"]))?;
        // Otherwise libFuzzer's own calls of `log` would go to the instrumented one, and slow it down.
        output_of(Command::new("objcopy").current_dir(&folder).args(["-G", "LLVMFuzzerTestOneInput", "target.o"]))?;
        output_of(self.clang(&folder).args(["-fsanitize=fuzzer", "target.o", "-o", "fuzzer"]))?;
        Ok(folder)
    }

    /// The inputs that libFuzzer keeps, from none, in so many seconds.
    pub fn corpus(&self, prototype: &Prototype, seconds: u32) -> Result<Vec<Input>> {
        let (folder, corpus) = (self.fuzzer(prototype)?, TempDir::new()?);
        let mut fuzzer = Command::new(folder.path().join("fuzzer"));
        fuzzer.current_dir(&folder).args(["-use_value_profile=1", "-seed=1", "-verbosity=0", "-len_control=0"]);
        fuzzer.args([format!("-max_total_time={seconds}"), format!("-max_len={}", 8 * prototype.arity)]);
        output_of(fuzzer.arg(corpus.path()))?;
        // It always tries the empty input, and does not write that down.
        let mut inputs = vec![Input::default()];
        for entry in fs::read_dir(&corpus)? {
            let mut bytes = fs::read(entry?.path())?;
            bytes.resize(size_of::<Input>(), 0);
            inputs.push([0, 1].map(|k| u64::from_ne_bytes(bytes.as_chunks().0[k])));
        }
        Ok(inputs)
    }

    /// Nanoseconds for one of libFuzzer's executions, at its best.
    pub fn fuzz(&self, prototype: &Prototype, input_sets: &[Vec<Input>]) -> Result<f64> {
        let folder = self.fuzzer(prototype)?;
        let length = 8 * prototype.arity;
        let corpus = TempDir::new()?;
        for (index, input) in input_sets.iter().flat_map(|inputs| &inputs[..FUZZER_SEEDS]).enumerate() {
            fs::write(corpus.path().join(index.to_string()), &bytes_of(&[*input])[..length])?;
        }
        // Seeds that are only listed keep libFuzzer from writing each new input to disk.
        let seeds = fs::read_dir(&corpus)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut fuzzer = Command::new(folder.path().join("fuzzer"));
        fuzzer.current_dir(&corpus).args(["-use_value_profile=1", "-seed=1", "-verbosity=0", "-len_control=0"]).args([
            format!("-seed_inputs={}", seeds.collect::<Result<Vec<_>>>()?.join(",")),
            format!("-runs={FUZZER_RUNS}"),
            format!("-max_len={length}"),
        ]);
        Ok(String::from_utf8(output_of(&mut fuzzer)?)?.trim().parse()?)
    }
}

impl Timer {
    /// Nanoseconds for a call in the best pass, and the bits of the results.
    pub fn time(&self, inputs: &[Input], passes: usize) -> Result<(f64, Vec<u64>)> {
        let file = self.0.path().join("inputs");
        fs::write(&file, bytes_of(inputs))?;
        let mut command = Command::new(self.0.path().join("timer"));
        let output =
            output_of(command.args([inputs.len(), passes].map(|n| n.to_string())).stdin(fs::File::open(file)?))?;
        let mut words: Vec<u64> = output.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes)).collect();
        let best =
            words.pop().filter(|_| words.len() == inputs.len()).ok_or("the native timer's output is cut short")?;
        Ok((best as f64 / inputs.len() as f64, words))
    }
}

pub fn bytes_of(inputs: &[Input]) -> Vec<u8> {
    inputs.as_flattened().iter().flat_map(|word| word.to_ne_bytes()).collect()
}
