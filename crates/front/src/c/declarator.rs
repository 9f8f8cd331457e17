//! Picks function names and parameters out of a declaration whose macros are not expanded.

use super::lexer::{Kind, Token};

const QUALIFIERS: &str = "static const volatile restrict __restrict __restrict__ register _Nonnull _Nullable";
const TYPE_WORDS: &str = "void char short int long float double signed unsigned _Bool bool _Complex struct union enum";
const OPERATORS: &str = "__attribute__ __attribute __declspec asm __asm __asm__ typeof __typeof __typeof__ sizeof \
                         _Alignas alignas _Atomic _Pragma _Static_assert static_assert";

/// A name with a parenthesised list: a function, or else a macro, which cannot be told from here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Declarator {
    pub name: String,
    pub line: u32,
    pub offset: usize,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Parameter {
    pub name: Option<String>,
    /// What stands in the first brackets of an array.
    pub extent: Option<String>,
    /// The name of its type, if that is all there is to the type: it may be a typedef of an array.
    pub type_name: Option<String>,
}

/// The declarators up to the first comma or initialiser.
pub(super) fn declarators(tokens: &[Token]) -> Vec<Declarator> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(token) = tokens.get(at).filter(|token| !token.is_one_of("typedef , =")) {
        if !token.is_one_of("( [") {
            at += 1;
            continue;
        }
        let inside = enclosed(&tokens[at..]);
        if token.is("(") {
            found.extend(declarator(&tokens[..at], inside));
        }
        at += inside.len() + 2;
    }
    found
}

fn declarator(before: &[Token], inside: &[Token]) -> Option<Declarator> {
    let (name, list) = match before {
        // A prototype wrapped for compilers of before 1989: `f __P((double x))`.
        [.., name, wrapper] if is_name(name) && is_name(wrapper) && inside.first().is_some_and(|t| t.is("(")) => {
            (name, enclosed(inside))
        }
        [.., open, name, close] if open.is("(") && close.is(")") => (name, inside),
        [.., name] => (name, inside),
        [] => return None,
    };
    if !is_name(name) || list.first().is_some_and(|token| token.is("*")) {
        return None;
    }
    let parameters =
        split_at_commas(list).into_iter().filter(|tokens| !is_placeholder(tokens)).map(parameter).collect();
    Some(Declarator { name: name.string(), line: name.line, offset: name.offset, parameters })
}

fn is_placeholder(tokens: &[Token]) -> bool {
    tokens.iter().all(|token| token.is_one_of("void ."))
}

fn parameter(tokens: &[Token]) -> Parameter {
    let attribute = tokens.iter().position(|token| token.is_one_of("__attribute__ __attribute")).filter(|&at| at > 0);
    let tokens = &tokens[..attribute.unwrap_or(tokens.len())];
    let bracket = tokens.iter().position(|token| token.is("["));
    let head = &tokens[..bracket.unwrap_or(tokens.len())];
    let words: Vec<_> = head.iter().filter(|token| token.kind == Kind::Word && !token.is_one_of(QUALIFIERS)).collect();
    let name = match words[..] {
        _ if head.last().is_some_and(|token| token.is(")")) => head.windows(3).find_map(|window| match window {
            [star, name, close] if star.is("*") && close.is(")") => Some(name),
            _ => None,
        }),
        [.., before, name] if !before.is_one_of("struct union enum") => Some(name),
        _ => None,
    };
    // In `double (*rows)[3]` the brackets belong to what is pointed to.
    let is_array = head.last().is_some_and(|token| !token.is(")")) && head.iter().all(|token| !token.is("("));
    let is_plain = tokens.iter().all(|token| token.kind == Kind::Word);
    Parameter {
        name: name.filter(|name| is_name(name)).map(Token::string),
        extent: bracket.filter(|_| is_array).and_then(|at| extent(enclosed(&tokens[at..]))),
        type_name: words.iter().rev().nth(1).or(words.first()).filter(|w| is_plain && is_name(w)).map(|w| w.string()),
    }
}

fn extent(tokens: &[Token]) -> Option<String> {
    let tokens = &tokens[tokens.iter().position(|token| !token.is_one_of(QUALIFIERS))?..];
    let mut text = tokens[0].string();
    for pair in tokens.windows(2) {
        if pair[0].end() < pair[1].offset {
            text.push(' ');
        }
        text += &pair[1].string();
    }
    (text != "*").then_some(text)
}

fn is_name(token: &Token) -> bool {
    token.kind == Kind::Word && [QUALIFIERS, TYPE_WORDS, OPERATORS].iter().all(|words| !token.is_one_of(words))
}

/// What lies between the bracket that `tokens` start with and its partner.
fn enclosed<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += nesting(token);
        depth == 0
    });
    &tokens[1..close.unwrap_or(tokens.len())]
}

fn split_at_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let is_separator = |token: &Token| {
        depth += nesting(token);
        depth == 0 && token.is(",")
    };
    tokens.split(is_separator).collect()
}

fn nesting(token: &Token) -> i32 {
    match token.text {
        b"(" | b"[" => 1,
        b")" | b"]" => -1,
        _ => 0,
    }
}

/// Whether a brace after these tokens opens a function's body, and not a type or an initialiser.
pub(super) fn precedes_body(tokens: &[Token]) -> bool {
    let mut depth = 0;
    let outermost = tokens.iter().enumerate().filter(|(_, token)| {
        depth += nesting(token);
        depth == 0 && token.is_one_of("= struct union enum")
    });
    let markers: Vec<_> = outermost.collect();
    if markers.iter().any(|(_, token)| token.is("=")) {
        return false;
    }
    // A function may return a struct, but then it has a declarator after the tag.
    markers.last().is_none_or(|(at, _)| {
        tokens.get(at + 2..).is_some_and(|rest| !declarators(rest).is_empty() || returns_pointer_to_function(rest))
    })
}

fn returns_pointer_to_function(tokens: &[Token]) -> bool {
    tokens.windows(2).any(|pair| pair[0].is("(") && pair[1].is("*"))
}
