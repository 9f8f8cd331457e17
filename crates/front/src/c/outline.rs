//! The declarations and annotations of one file, found without preprocessing it.
//!
//! Each branch of a conditional is read from the state at its `#if`, so branches that each open a brace do no harm.

use std::ops::RangeInclusive;

use super::annotation::{self, Annotation, Place};
use super::declarator::{self, Declarator};
use super::lexer::{Kind, Lexer, Token};

#[derive(Debug, Default)]
pub(super) struct Outline {
    pub annotations: Vec<Annotation>,
    pub declarations: Vec<Declaration>,
    /// The branches that only the preprocessor can decide on.
    pub branches: Vec<Branch>,
}

/// What stands outside functions up to a semicolon or a body.
#[derive(Debug)]
pub(super) struct Declaration {
    pub lines: RangeInclusive<u32>,
    /// The offset of its last token.
    pub end: usize,
    pub declarators: Vec<Declarator>,
    /// Indices of the annotations before it and among its words.
    pub annotations: Vec<usize>,
    pub has_body: bool,
    /// It has a body and says `static` or `inline`, or has a macro that may.
    pub may_be_omitted: bool,
    pub region: Option<Region>,
}

#[derive(Debug)]
pub(super) struct Branch {
    pub lines: RangeInclusive<u32>,
    /// Where the line after its directive starts.
    pub offset: usize,
}

/// An index of `Outline::branches`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Region(pub usize);

#[derive(Default)]
struct Scanner<'a> {
    bytes: &'a [u8],
    outline: Outline,
    state: State<'a>,
    conditionals: Vec<Conditional<'a>>,
}

#[derive(Clone, Default)]
struct State<'a> {
    /// Of the declaration under way.
    tokens: Vec<Token<'a>>,
    /// Annotations outside functions that wait for their declaration, or in a body for the next token.
    waiting: Vec<usize>,
    braces: u32,
    parentheses: u32,
    in_body: bool,
    in_statement: bool,
    /// The statement under way is an `if`, an `else` or a loop, and has opened no brace.
    governed: bool,
}

struct Conditional<'a> {
    before: State<'a>,
    /// The state at the end of the first branch that may be compiled.
    after: Option<State<'a>>,
    first_annotation: usize,
    /// Whether an earlier branch is certain to be taken.
    settled: bool,
    /// Whether an earlier branch may be taken.
    in_doubt: bool,
    skipped: bool,
    /// Set if the current branch is in doubt.
    branch: Option<Region>,
}

impl Outline {
    pub fn scan(bytes: &[u8]) -> Outline {
        let mut scanner = Scanner { bytes, ..Scanner::default() };
        let mut lexer = Lexer::new(bytes);
        let mut is_first = true;
        while let Some(token) = lexer.next() {
            match token.kind {
                Kind::DirectiveStart => scanner.directive(token, &mut lexer, is_first),
                _ if scanner.is_skipping() => {}
                Kind::Comment => scanner.comment(token, false),
                _ if scanner.state.braces > 0 => scanner.inside_braces(token),
                _ => scanner.outside_braces(token),
            }
            is_first &= token.kind == Kind::Comment;
        }
        scanner.end_declaration(false);
        scanner.outline
    }
}

impl<'a> Scanner<'a> {
    fn outside_braces(&mut self, token: Token<'a>) {
        let state = &mut self.state;
        match token.text {
            b"{" if matches!(state.tokens[..], [.., word, _] if word.is("extern")) => state.tokens.clear(),
            b"{" if state.parentheses == 0 && declarator::precedes_body(&state.tokens) => {
                self.end_declaration(true);
                self.state = State { braces: 1, in_body: true, ..State::default() };
            }
            b"{" => state.braces = 1,
            b"}" => {}
            b";" if state.parentheses == 0 => self.end_declaration(false),
            _ => {
                state.count_parentheses(token);
                state.tokens.push(token);
            }
        }
    }

    fn end_declaration(&mut self, has_body: bool) {
        let State { tokens, waiting, .. } = std::mem::take(&mut self.state);
        if let (Some(first), Some(last)) = (tokens.first(), tokens.last()) {
            self.outline.declarations.push(Declaration {
                lines: first.line..=last.line,
                end: last.offset,
                declarators: declarator::declarators(&tokens),
                annotations: waiting,
                has_body,
                may_be_omitted: has_body && tokens.iter().any(may_say_static),
                region: self.region(),
            });
        }
    }

    fn inside_braces(&mut self, token: Token) {
        let state = &mut self.state;
        match token.text {
            b"{" => state.braces += 1,
            b"}" => state.braces -= 1,
            _ => {}
        }
        if !state.in_body {
            return;
        }
        for waiting in state.waiting.drain(..).filter(|_| token.is("else")) {
            self.outline.annotations[waiting].place = Place::Unbraced;
        }
        state.count_parentheses(token);
        match token.text {
            _ if state.braces == 0 => *state = State::default(),
            _ if state.parentheses > 0 => state.in_statement = true,
            b"{" | b"}" | b";" => (state.in_statement, state.governed) = (false, false),
            b"if" | b"else" | b"for" | b"while" | b"do" | b"switch" => state.governed = true,
            // After a label. If it was a `?:` instead, clang will refuse the statement that is put there.
            b":" => state.in_statement = false,
            _ => state.in_statement = true,
        }
    }

    fn comment(&mut self, token: Token, in_directive: bool) {
        let region = self.region();
        let (state, annotations) = (&mut self.state, &mut self.outline.annotations);
        if let Some(last) = annotations.last_mut().filter(|last| last.goes_on_in(&token, self.bytes)) {
            last.bytes.end = token.end();
        } else if annotation::is_annotation(&token) {
            let enclosed = in_directive || state.parentheses > 0;
            let place = match state {
                State { in_body: false, .. } => Place::Outside,
                _ if enclosed => Place::Expression,
                State { governed: true, .. } => Place::Unbraced,
                State { in_statement: true, .. } => Place::Expression,
                _ => Place::Statement,
            };
            if !enclosed && (state.in_body || state.braces == 0) {
                state.waiting.push(annotations.len());
            }
            let Token { offset, line, column, .. } = token;
            annotations.push(Annotation { bytes: offset..token.end(), line, column, place, region });
        }
    }

    fn directive(&mut self, start: Token, lexer: &mut Lexer<'a>, is_first: bool) {
        let mut words = Vec::new();
        let mut end = start.end();
        for token in lexer {
            end = token.end();
            match token.kind {
                Kind::DirectiveEnd => break,
                Kind::Comment if self.is_skipping() => {}
                Kind::Comment => self.comment(token, true),
                _ => words.push(token),
            }
        }
        let Some(name) = words.first() else { return };
        if name.is_one_of("if ifdef ifndef") {
            let is_guard = is_first && name.is("ifndef") && defines_next(&self.bytes[end..], words.last());
            self.conditionals.push(Conditional {
                before: self.state.clone(),
                after: None,
                first_annotation: self.outline.annotations.len(),
                settled: self.is_skipping(),
                in_doubt: false,
                skipped: false,
                branch: None,
            });
            self.start_branch(if is_guard { Some(true) } else { evident_truth(&words) }, start.line, end);
        } else if name.is_one_of("elif elifdef elifndef else") {
            self.end_branch(start.line);
            self.start_branch(if name.is("else") { Some(true) } else { evident_truth(&words) }, start.line, end);
        } else if name.is("endif") {
            self.end_branch(start.line);
            if let Some(conditional) = self.conditionals.pop() {
                self.state = conditional.after.unwrap_or(conditional.before);
            }
        }
    }

    fn start_branch(&mut self, truth: Option<bool>, line: u32, offset: usize) {
        let Some(conditional) = self.conditionals.last_mut() else { return };
        conditional.skipped = conditional.settled || truth == Some(false);
        conditional.settled |= truth == Some(true);
        conditional.in_doubt |= truth.is_none();
        if conditional.in_doubt && !conditional.skipped {
            conditional.branch = Some(Region(self.outline.branches.len()));
            self.outline.branches.push(Branch { lines: line..=line, offset });
        }
    }

    fn end_branch(&mut self, line: u32) {
        let Some(conditional) = self.conditionals.last_mut().filter(|conditional| !conditional.skipped) else { return };
        if let Some(Region(branch)) = conditional.branch.take() {
            let lines = &mut self.outline.branches[branch].lines;
            *lines = *lines.start()..=line;
        }
        let state = std::mem::replace(&mut self.state, conditional.before.clone());
        match &mut conditional.after {
            Some(after) => after.waiting.extend(state.waiting.iter().filter(|&&k| k >= conditional.first_annotation)),
            None => conditional.after = Some(state),
        }
    }

    fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|conditional| conditional.skipped)
    }

    fn region(&self) -> Option<Region> {
        self.conditionals.iter().rev().find_map(|conditional| conditional.branch)
    }
}

impl State<'_> {
    fn count_parentheses(&mut self, token: Token) {
        match token.text {
            b"(" => self.parentheses += 1,
            b")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ => {}
        }
    }
}

fn may_say_static(token: &Token) -> bool {
    token.is_one_of("static inline __inline __inline__")
        || token.kind == Kind::Word && !token.text.iter().any(u8::is_ascii_lowercase)
}

/// The value of a condition that is the same in every C program.
fn evident_truth(directive: &[Token]) -> Option<bool> {
    let words: Vec<&[u8]> = directive.iter().filter(|token| !token.is_one_of("( )")).map(|token| token.text).collect();
    match words[..] {
        [_, b"0"] | [b"ifdef", b"__cplusplus"] | [_, b"defined", b"__cplusplus"] => Some(false),
        [_, b"1"] | [b"ifndef", b"__cplusplus"] => Some(true),
        _ => None,
    }
}

/// Whether `rest` starts by defining `name` as nothing or as 1, as an include guard does.
fn defines_next(rest: &[u8], name: Option<&Token>) -> bool {
    let tokens = Lexer::new(rest).filter(|token| token.kind != Kind::Comment);
    let words: Vec<_> = tokens.take_while(|token| token.kind != Kind::DirectiveEnd).take(5).map(|t| t.text).collect();
    matches!(words[..], [b"#", b"define", defined] | [b"#", b"define", defined, b"1"] if Some(defined) == name.map(|t| t.text))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(source: &str) -> Vec<Place> {
        Outline::scan(source.as_bytes()).annotations.iter().map(|annotation| annotation.place).collect()
    }

    #[test]
    fn other_tools_marks_and_dead_text_are_no_annotations() {
        for text in [
            "//@{",
            "//@}",
            "//@} end; of group",
            "/*@{*/ /*@}*/ /*@ } */",
            "/*@null@*/ /*@-nullret@*/ /*@*/ /*@ out @*/ /*@requires maxSet(s) >= 1@*/ /*@modifies x;@*/",
            "/*@@@@@*/ //@\n /*@brief Adds. */ //@param x",
            "/** @requires x; */ /* /*@ requires x; */ // //@ requires x;",
            "char *s = \"\\\" /*@ requires x; */\";",
            "// goes on \\\n /*@ requires x; */",
            "#if 0\nit's\n/* \n#endif\n */\n#if 1\n/*@ requires x; */\n#endif\n#endif",
            "#if 1\n#else\n//@ requires x;\n#endif",
        ] {
            assert_eq!(places(text), [], "{text}");
        }
        for text in ["/*@requires x;*/", "/*@ requires x;\n @*/", "//@ require x", "char c = '\"'; //@ requires x;"] {
            assert_eq!(places(text), [Place::Outside], "{text}");
        }
    }

    #[test]
    fn places_in_a_body() {
        for (body, place) in [
            ("@ x++;", Place::Statement),
            ("if (x) x++; @", Place::Statement),
            ("for (;;) { @ }", Place::Statement),
            ("switch (x) { case 1: @ break; }", Place::Statement),
            ("do x++; while (x); @", Place::Statement),
            ("\n#ifdef A\nif (x) {\n#else\nif (y) {\n#endif\n} @", Place::Statement),
            ("if (x) @ x++;", Place::Unbraced),
            ("if (x) {} else @ x++;", Place::Unbraced),
            ("if (x) {} @ else x++;", Place::Unbraced),
            ("for (;;) @ {}", Place::Unbraced),
            ("while (x) again: @ x++;", Place::Unbraced),
            ("for (; @ ;) {}", Place::Expression),
            ("x = 1 + @ 2;", Place::Expression),
            ("x = ({ 1; @ });", Place::Expression),
            ("EACH(x) @ x++;", Place::Expression),
        ] {
            let source = format!("struct s f(int x) {{ {body} }} @ int g();").replace('@', "/*@ assert x; */");
            assert_eq!(places(&source), [place, Place::Outside], "{body}");
        }
    }

    #[test]
    fn parameters_of_a_prototype() {
        let source =
            b"API(int) f(const double m[3][3], int a[static 2 * N], real (*rows)[4], const vec3 v, int (*g)(int x), \
                       struct s, char *names[], vec3, ...) __attribute__((pure));";
        let outline = Outline::scan(source);
        let [api, f] = &outline.declarations[0].declarators[..] else { panic!("{outline:?}") };
        assert_eq!((api.name.as_str(), f.name.as_str()), ("API", "f"));
        let column = |get: fn(&declarator::Parameter) -> &Option<String>| {
            f.parameters.iter().map(|parameter| get(parameter).as_deref().unwrap_or("-")).collect::<Vec<_>>().join(",")
        };
        assert_eq!(column(|parameter| &parameter.name), "m,a,rows,v,g,-,names,-");
        assert_eq!(column(|parameter| &parameter.extent), "3,2 * N,-,-,-,-,-,-");
        assert_eq!(column(|parameter| &parameter.type_name), "-,-,-,vec3,-,-,-,vec3");
    }

    #[test]
    fn any_soup_of_tokens_is_scanned() {
        let pieces: Vec<_> =
            "( ) [ ] { } ; , * f int struct = \" ' \\ \n \r /* */ //@ /*@ assert \n#if\tA\n \n#if\t0\n \
                              \n#else\n \n#endif\n else \u{e9} extern"
                .split(' ')
                .collect();
        let mut seed = 1u64;
        let mut next = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            pieces[(seed >> 33) as usize % pieces.len()]
        };
        for _ in 0..20_000 {
            let source: String = (0..24).map(|_| next()).collect();
            for annotation in Outline::scan(source.as_bytes()).annotations {
                assert!(matches!(&source[annotation.bytes][..3], "/*@" | "//@"), "{source:?}");
            }
        }
    }
}
