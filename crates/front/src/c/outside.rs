//! What C's text says of the outside world: the names of registers and parameters, contracts, and types of globals.

use std::sync::Arc;

use ir::{Position, Program, ReadPlace};
use llvm::Module;
use rustc_hash::FxHashSet;

use super::clang::EMIT_IR;
use super::lexer::{Kind, Lexer, Token};
use super::unit::Unit;
use super::{Sources, Tools};

/// The one global of a module from [`Unit::type_probe`]. It points to the type that was asked for.
pub(super) const PROBE: &str = "__seamline_type";

impl Sources {
    /// Names each read from the `first` on as the source spells it, such as `ADC1->DR`.
    pub(super) fn name_reads(&self, program: &mut Program, first: usize) {
        for read in &program.outside.reads[first..] {
            let function = &mut program.functions[read.function];
            let spelled = program.sources.position(function.at).and_then(|position| self.spelling(&position));
            // A macro may hide a global, whose own name is then the better one.
            let is_apt =
                |name: &String| !matches!(read.place, ReadPlace::Global(_)) || name.starts_with(&function.name);
            if let Some(name) = spelled.filter(is_apt) {
                function.name = name;
            }
        }
    }

    fn spelling(&self, position: &Position) -> Option<String> {
        let file = self.tools.files.read(&position.path).ok()?;
        let line = file.bytes.split(|&byte| byte == b'\n').nth((position.line as usize).checked_sub(1)?)?;
        place_at(line, position.column)
    }

    /// The units that hold the program's functions, `home` first.
    pub(super) fn units_of(&self, program: &Program, home: usize) -> Vec<usize> {
        let mut seen = FxHashSet::default();
        let defined = program.functions.values().filter(|function| function.is_defined());
        let units = defined.flat_map(|function| self.symbols.get(&function.name).into_iter().flatten().take(1));
        [home].into_iter().chain(units.map(|id| id.unit)).filter(|&unit| seen.insert(unit)).collect()
    }
}

impl Unit {
    /// Debug information leaves out the globals that are only declared, so clang is asked for each one's type.
    pub fn type_probe(&self, name: &str, tools: &Tools) -> Option<Arc<Module>> {
        let key = self.key_for("type").and(name);
        tools.probes.get(&key, || {
            let compile = || self.compile_probe(name, tools).inspect(|text| _ = tools.cache.put(key, text));
            Module::parse(tools.cache.get(key).or_else(compile)?).ok().map(Arc::new)
        })
    }

    /// Empty if the name is not declared outside functions.
    fn compile_probe(&self, name: &str, tools: &Tools) -> Option<Vec<u8>> {
        let copy = [&self.files[0].bytes[..], format!("\n\n__typeof__({name}) *{PROBE};\n").as_bytes()].concat();
        let copies = [super::remap::Replacement { original: self.files[0].path.clone(), bytes: copy }];
        let output = self.run_on_copies(&copies, EMIT_IR.iter().copied(), tools)?;
        Some(if output.succeeded { output.stdout } else { Vec::new() })
    }
}

/// The object that is read at a column of a line, with no blanks and no indices.
fn place_at(line: &[u8], column: u32) -> Option<String> {
    let tokens: Vec<Token> = Lexer::new(line).filter(|token| token.kind != Kind::Comment).collect();
    let at = tokens.iter().position(|token| token.column == column)?;
    let is_word = |index: usize| tokens.get(index).is_some_and(|token| token.kind == Kind::Word);
    let is = |index: usize, texts: &str| tokens.get(index).is_some_and(|token| token.is_one_of(texts));
    if is(at, "*") && is_word(at + 1) && !is(at + 2, "( . [") && !is(at + 3, ">") {
        return Some(format!("*{}", tokens[at + 1].string()));
    }
    // An assignment such as `|=` reads what stands before it.
    let is_assignment = is(at, "=") || is(at, "| & ^ + - < > / % *") && (is(at + 1, "= + -") || is(at + 2, "="));
    let mut first = if is_assignment { at.checked_sub(1)? } else { at };
    if !is_word(first) || is(first + 1, "(") {
        return None;
    }
    let mut last = first;
    loop {
        match () {
            () if is(last + 1, ".") && is_word(last + 2) => last += 2,
            () if is(last + 1, "-") && is(last + 2, ">") && is_word(last + 3) => last += 3,
            () if first >= 2 && is(first - 1, ".") && is_word(first - 2) => first -= 2,
            () if first >= 3 && is(first - 1, ">") && is(first - 2, "-") && is_word(first - 3) => first -= 3,
            () => return Some(tokens[first..=last].iter().map(Token::string).collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_are_named_as_they_are_written() {
        for (line, expected) in [
            ("x = ADC1->@DR & 15;", Some("ADC1->DR")),
            ("while (!(h -> Instance->@SR & TXE));", Some("h->Instance->SR")),
            ("RCC->CR @|= 1;", Some("RCC->CR")),
            ("return @CAN->data[k];", Some("CAN->data")),
            ("if (a > @PINB)", Some("PINB")),
            ("y = 2 * @*port;", Some("*port")),
            ("y = @*HOT - *COLD;", Some("*HOT")),
            ("y = @*(volatile int *)0x4000;", None),
            ("y = @READ_REG(TIM2->CNT);", None),
        ] {
            let column = line.find('@').unwrap() as u32 + 1;
            assert_eq!(place_at(line.replace('@', "").as_bytes(), column).as_deref(), expected, "{line}");
        }
    }
}
