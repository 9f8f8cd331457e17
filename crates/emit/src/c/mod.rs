//! One C file, with a part for each source file: the source itself, stubs for what it lacks, and its tests.

mod demand;
mod inline;
mod library;
mod outline;
mod outside;
pub(crate) mod spelling;
mod test;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ir::MathFn;
use outline::Outline;
use outside::Outside;
use spelling::string;

use crate::text::{comment, fresh_identifier, relative, shell_word};
use crate::{Destination, Emitted, Suite, Written, add_note, are_regressions, introduction, nothing_written};

/// Fails if no test can be written.
pub fn c_file(suites: &[Suite], destination: Destination) -> Result<Emitted, String> {
    let outlines = outlines(suites, destination);
    let mut file = File::default();
    let mut parts: Vec<Part> =
        outlines.iter().map(|outline| Part { outline, code: Vec::new(), table: Vec::new() }).collect();
    for suite in suites {
        let path = suite.file().unwrap_or_default();
        match parts.iter_mut().find(|part| part.outline.path == path || part.outline.includes.contains(&path)) {
            Some(part) => file.add_suite(suite, part),
            None => file.notes.push(format!("`{}` is left out: its source cannot be read", suite.subject.name)),
        }
    }
    let tests = parts.iter().map(|part| part.table.len()).sum();
    if tests == 0 {
        return Err(nothing_written(&file.notes));
    }
    let mut seen = BTreeSet::new();
    if let Some(shared) = outlines.iter().flat_map(|outline| &outline.unguarded).find(|&path| !seen.insert(path)) {
        let name = shared.file_name().unwrap_or_default().display();
        file.notes.push(format!("`{name}` has no include guard, so compile the tests in parts, as their header says"));
    }
    let mut text = header(suites, destination, parts.len(), &file.notes);
    let feeds = suites.iter().map(|suite| suite.subject.outside.len()).max().unwrap_or(0);
    text += &format!("#define SEAMLINE_FEEDS {feeds}\n{}\n", include_str!("runtime.h"));
    if are_regressions(suites) {
        text += &format!("{}\n", include_str!("regression.h"));
    }
    text += inline::forcing(suites);
    let missing = missing_symbols(suites, &outlines, &file.stand_ins);
    if !missing.is_empty() {
        text += "/* Only code that no test runs needs these. */\n";
        text.extend(missing.iter().map(|name| format!("#pragma weak {name}\n")));
    }
    for (number, part) in (1..).zip(&parts) {
        text += &part.text(number, &outlines, destination.path)?;
    }
    let tables: String = (1..=parts.len()).map(|number| format!("seamline_part_{number}, ")).collect();
    text += "\n#if !defined SEAMLINE_PART || SEAMLINE_PART == 0\n";
    if are_regressions(suites) {
        text += &library::checked_definitions(suites, &outlines);
    }
    text.extend(
        (1..=parts.len()).map(|number| format!("extern const struct seamline_test seamline_part_{number}[];\n")),
    );
    text += &format!("const struct seamline_test *const seamline_parts[] = {{{tables}0}};\n#endif\n");
    Ok(Emitted { text, tests, notes: file.notes })
}

#[derive(Default)]
struct File {
    notes: Vec<String>,
    test_names: BTreeSet<String>,
    /// The undefined functions and globals that some part defines.
    stand_ins: BTreeSet<String>,
}

struct Part<'a> {
    outline: &'a Outline,
    code: Vec<String>,
    table: Vec<String>,
}

impl File {
    fn add_suite(&mut self, suite: &Suite, part: &mut Part) {
        let (subject, outline) = (suite.subject, part.outline);
        if usize::from(subject.program.target.pointer_bytes) != size_of::<usize>() {
            let note = "the expected values are those of another target, whose integers may have other widths";
            add_note(&mut self.notes, note.into());
        }
        let stand_ins = self.add_stand_ins(suite, part);
        let (mut outside, mut remarks) = (Outside::new(subject), Vec::new());
        let bodies = suite.write_each(&mut self.notes, |test| {
            stand_ins.clone()?;
            demand::statements(suite, test, &mut outside, outline, &mut remarks)
        });
        self.notes.append(&mut remarks);
        for (number, title, body) in bodies {
            let title = title.map_or(format!("{} #{number}", subject.name), str::to_owned);
            let name = fresh_identifier(&format!("seamline_test_{}_{number}", subject.name), &mut self.test_names);
            part.code.push(format!("static void {name}(void) {{\n{body}}}\n\n"));
            part.table.push(format!("    {{{}, {name}}},\n", string(title.bytes())));
        }
    }

    fn add_stand_ins(&mut self, suite: &Suite, part: &mut Part) -> Written<()> {
        let program = &suite.subject.program;
        for external in outside::stubbed(suite.subject) {
            let stub = outside::stub(suite.subject, external, part.outline)?;
            part.code.extend(self.stand_ins.insert(program.functions[external.function].name.clone()).then_some(stub));
        }
        for global in program.outside.globals.iter().map(|&global| &program.globals[global]) {
            let (name, size, symbol) = (&global.name, global.size.max(1), string(global.name.bytes()));
            let attributes = format!("SEAMLINE_SYMBOL({symbol}) __attribute__((aligned(16)))");
            let definition = format!("char seamline_stub_{name}[{size}] {attributes} = {{0}};\n\n");
            part.code.extend(self.stand_ins.insert(name.clone()).then_some(definition));
        }
        Ok(())
    }
}

impl Part<'_> {
    fn text(&self, number: usize, all: &[Outline], destination: &Path) -> Result<String, String> {
        let own = self.outline;
        let path = relative(&own.path, destination);
        let path = path.to_str().filter(|path| !path.contains(['"', '\n', '\r']) && !path.contains("??"));
        let path = path.ok_or(format!("C cannot include {:?}: give it a plainer name", own.path))?;
        let is_elsewhere = |name: &&String| {
            let has = |other: &Outline| {
                other.private.contains(*name) || other.defines(name) || other.declared.contains(*name)
            };
            all.iter().any(|other| other.path != own.path && has(other))
        };
        let mut renamed: BTreeSet<&str> = own.private.iter().filter(is_elsewhere).map(String::as_str).collect();
        // Of several programs in one folder, the first keeps its names.
        let earlier = || all.iter().take_while(|other| other.path != own.path);
        let has_weak = |outline: &Outline| outline.words.iter().any(|word| word.trim_matches('_') == "weak");
        let is_taken = |name: &&String| earlier().any(|it| it.public.contains(*name) && !has_weak(it));
        renamed.extend(own.public.iter().filter(|name| is_taken(name) && !has_weak(own)).map(String::as_str));
        let mut text = format!("\n#if !defined SEAMLINE_PART || SEAMLINE_PART == {number}\n");
        if own.words.contains("main") {
            renamed.insert("main");
            // Only `main` may run off its end.
            text += "#pragma GCC diagnostic ignored \"-Wreturn-type\"\n";
        }
        text.extend(renamed.iter().map(|name| format!("#define {name} seamline_{number}_{name}\n")));
        text += &format!("#include \"{path}\"\n\n{}", self.code.concat());
        text += &format!(
            "const struct seamline_test seamline_part_{number}[] = {{\n{}    {{0, 0}}}};\n",
            self.table.concat()
        );
        let macros = own.macros.iter().map(String::as_str).filter(|name| !name.starts_with('_') && all.len() > 1);
        text.extend(renamed.into_iter().chain(macros).map(|name| format!("#undef {name}\n")));
        Ok(text + "#endif\n")
    }
}

fn header(suites: &[Suite], destination: Destination, parts: usize, notes: &[String]) -> String {
    let file = shell_word(&destination.path.file_name().unwrap_or_default().to_string_lossy());
    let flags: String = destination.compiler_flags.iter().map(|flag| shell_word(flag) + " ").collect();
    let cc = if are_regressions(suites) { "cc -g -fsanitize=address,undefined,float-cast-overflow" } else { "cc" };
    let compile = format!("{cc} {flags}-ffp-contract=off -fno-builtin -fno-strict-aliasing");
    let mut lines = vec![
        introduction(suites).into(),
        "This file includes the code under test, so link no other copy. Add the flags that it needs, for gcc or clang:"
            .into(),
        String::new(),
        format!("  {compile} {file} -lm -o tests && ./tests"),
    ];
    if parts > 1 {
        lines.extend([
            String::new(),
            "If the sources cannot share a translation unit, as when a header has no guard, compile them apart:".into(),
            String::new(),
            format!("  for n in $(seq 0 {parts}); do {compile} -DSEAMLINE_PART=$n -c {file} -o tests-$n.o; done"),
            format!("  {cc} tests-*.o -lm -o tests && ./tests"),
        ]);
    }
    lines.extend(notes.iter().flat_map(|note| [String::new(), format!("Note: {note}.")]));
    let lines: String = lines.iter().map(|line| format!(" * {}", comment(line)).trim_end().to_owned() + "\n").collect();
    format!("/*\n{lines} */\n\n")
}

/// The files that define the subjects, and what those reach.
fn outlines(suites: &[Suite], destination: Destination) -> Vec<Outline> {
    let flags = destination.compiler_flags;
    let folder = |(k, flag): (usize, &String)| match ["-I", "-iquote"].iter().find_map(|it| flag.strip_prefix(it))? {
        "" => flags.get(k + 1).map(PathBuf::from),
        folder => Some(folder.into()),
    };
    let mut folders: Vec<PathBuf> = flags.iter().enumerate().filter_map(folder).collect();
    let mut paths: BTreeSet<PathBuf> = suites.iter().filter_map(Suite::file).collect();
    for program in suites.iter().map(|suite| &suite.subject.program) {
        let files = program.sources.files.values().filter(|file| file.is_users && file.text.is_none());
        folders.extend(files.filter_map(|file| file.path.parent().map(PathBuf::from)));
        let defined = program.functions.values().filter(|function| function.is_defined());
        let files =
            defined.filter_map(|function| Some(&program.sources.files[program.sources.location(function.at)?.file]));
        paths.extend(files.filter(|file| file.is_users && is_source(&file.path)).map(|file| file.path.clone()));
    }
    let mut seen = BTreeSet::new();
    folders.retain(|folder| seen.insert(folder.clone()));
    let mut all: Vec<Outline> = paths.iter().filter(|it| it.is_file()).map(|it| Outline::new(it, &folders)).collect();
    add_data_files(suites, &mut all, &folders, destination.path);
    let included: BTreeSet<PathBuf> =
        all.iter().flat_map(|it| it.includes.iter().filter(|path| **path != it.path).cloned()).collect();
    all.retain(|outline| !included.contains(&outline.path));
    all
}

/// A global has no position, so the file that defines a table and nothing else in reach is looked for nearby.
fn add_data_files(suites: &[Suite], all: &mut Vec<Outline>, folders: &[PathBuf], destination: &Path) {
    let mut wanted = BTreeSet::new();
    for program in suites.iter().map(|suite| &suite.subject.program) {
        let defined = program.globals.iter().filter(|(id, _)| !program.outside.globals.contains(id));
        wanted.extend(defined.filter_map(|(_, global)| Some(&global.variable.as_ref()?.name)));
    }
    wanted.retain(|&name| all.iter().any(|it| it.declared.contains(name)) && !all.iter().any(|it| it.defines(name)));
    let entries = folders.iter().filter_map(|folder| folder.canonicalize().ok()?.read_dir().ok()).flatten().flatten();
    let nearby: BTreeSet<PathBuf> = entries.map(|entry| entry.path()).filter(|path| is_source(path)).collect();
    for path in nearby.iter().filter(|&path| Some(path) != destination.canonicalize().ok().as_ref()) {
        if wanted.is_empty() {
            return;
        }
        let (outline, before) = (Outline::new(path, folders), wanted.len());
        wanted.retain(|&name| !outline.variables.contains(name) || outline.private.contains(name));
        if wanted.len() < before && !outline.words.contains("seamline_parts") {
            all.push(outline);
        }
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "c")
}

/// What the untested functions of the included files use and none of those files defines.
fn missing_symbols<'a>(
    suites: &[Suite],
    outlines: &'a [Outline],
    stand_ins: &BTreeSet<String>,
) -> BTreeSet<&'a String> {
    let programs = || suites.iter().map(|suite| &suite.subject.program);
    let mut linked: BTreeSet<&String> = programs().flat_map(|it| it.functions.values().map(|it| &it.name)).collect();
    linked.extend(programs().flat_map(|program| program.globals.values().map(|global| &global.name)));
    let bodies = || outlines.iter().flat_map(|outline| &outline.functions);
    // A weak reference alone would not bring libm in.
    let is_math = |name: &str| MathFn::ALL.iter().any(|it| matches!(name.strip_prefix(it.name()), Some("" | "f")));
    let is_missing = |name: &&String| {
        let mut users = bodies().filter(|(_, words)| words.contains(*name)).peekable();
        let is_only_untested = users.peek().is_some() && users.all(|(user, _)| !linked.contains(user));
        let is_provided = stand_ins.contains(*name) || outlines.iter().any(|outline| outline.defines(name));
        is_only_untested && !is_provided && !linked.contains(name) && !is_math(name)
    };
    outlines.iter().flat_map(|outline| &outline.declared).filter(is_missing).collect()
}
