//! Finds the bytes that can be wrapped for a point with no change to anything else. Macros make that hard.
//!
//! The use of a macro is wrapped if all that it expands to lies in the expression. A part of an argument is wrapped if
//! it is the same point wherever the macro puts it, and the macro makes no string or new token of its arguments.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::super::lexer::{Kind, Lexer};
use super::ast::{Ast, Node, Place, Token};
use super::values::{Found, Passage};

/// By the offsets of their first bytes and of those after their last.
pub(super) type Spans = BTreeMap<(usize, usize), Wrapping>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Wrapping {
    pub passage: Passage,
    /// Whether the syntax tree may hide a reason why this does not compile.
    pub is_doubtful: bool,
}

impl Wrapping {
    /// One that serves two expansions of the same text.
    pub fn join(self, other: Wrapping) -> Option<Wrapping> {
        let ty = self.passage.ty.filter(|_| self.passage.ty == other.passage.ty);
        let is_doubtful = self.is_doubtful || other.is_doubtful;
        let cast = self.passage.cast;
        (cast == other.passage.cast).then_some(Wrapping { passage: Passage { ty, cast }, is_doubtful })
    }
}

/// One function's body.
struct Body<'a> {
    ast: &'a Ast<'a>,
    file: usize,
    bytes: &'a [u8],
    /// By the places of their names.
    macros: FxHashMap<Place, MacroUse>,
    /// For each token that is written in the body, the innermost node that it starts, once for each expansion.
    starts: FxHashMap<usize, Vec<usize>>,
}

struct MacroUse {
    /// The offset after its name and arguments.
    end: usize,
    /// The first and the last node that have a token of their own in it.
    owners: (usize, usize),
    makes_tokens: bool,
}

/// `bytes` are those of the file that the body is in.
pub(super) fn spans(ast: &Ast, body: usize, bytes: &[u8], found: &[Found]) -> Spans {
    let Some(Token { place, spelling: None }) = ast.nodes[body].first else { return Spans::new() };
    let mut function =
        Body { ast, file: place.file, bytes, macros: FxHashMap::default(), starts: FxHashMap::default() };
    function.survey(body);
    let mut in_arguments: BTreeMap<(usize, usize), Vec<Wrapping>> = BTreeMap::new();
    let mut spans = Spans::new();
    for &Found { ref nodes, passage, may_be_folded } in found {
        for &node in nodes {
            if let Some(span) = function.in_argument(node) {
                in_arguments.entry((span.start, span.end)).or_default().push(Wrapping { passage, is_doubtful: true });
                break;
            }
            if let Some(span) = function.in_the_open(node) {
                let Node { first, last, .. } = ast.nodes[node];
                let has_macro = [first, last].iter().flatten().any(|token| token.spelling.is_some());
                let wrapping = Wrapping { passage, is_doubtful: has_macro || may_be_folded };
                spans.entry((span.start, span.end)).or_insert(wrapping);
                break;
            }
        }
    }
    for (span, expansions) in in_arguments {
        if function.starts.get(&span.0).is_some_and(|all| all.len() == expansions.len()) {
            let joined = expansions.iter().try_fold(expansions[0], |joined, &other| joined.join(other));
            spans.extend(joined.map(|wrapping| (span, wrapping)));
        }
    }
    spans
}

impl Body<'_> {
    fn survey(&mut self, body: usize) {
        let nodes = &self.ast.nodes;
        let (file, mut index) = (self.file, body);
        while index < nodes[body].end {
            let node = &nodes[index];
            // It repeats the condition of `a ?: b`.
            if node.kind == "OpaqueValueExpr" {
                index = node.end;
                continue;
            }
            for token in [node.first, node.last].into_iter().flatten().filter(|token| token.place.file == file) {
                self.survey_macro(index, token);
            }
            if let Some(place) = node.first.and_then(|token| self.written(token))
                && node.children.first().is_none_or(|&child| nodes[child].first != node.first)
            {
                self.starts.entry(place.offset).or_default().push(index);
            }
            index += 1;
        }
    }

    fn survey_macro(&mut self, index: usize, token: Token) {
        let (Some(spelling), node) = (token.spelling, &self.ast.nodes[index]) else { return };
        let end = || end_of_use(self.bytes, token.place.offset + token.place.length);
        let unseen = || MacroUse { end: end(), owners: (usize::MAX, 0), makes_tokens: false };
        let used = self.macros.entry(token.place).or_insert_with(unseen);
        if node.children.is_empty() {
            used.owners = (used.owners.0.min(index), index);
        }
        // A string of several tokens may have the argument's text in its middle.
        let is_joined = node.kind == "StringLiteral" && node.first != node.last;
        used.makes_tokens |= is_joined || self.ast.files[spelling.file] == "<scratch space>";
    }

    /// Where a token stands in the body's own text, which includes the arguments of macros.
    fn written(&self, token: Token) -> Option<Place> {
        let place = token.spelling.unwrap_or(token.place);
        let is_argument =
            || self.macros.get(&token.place).is_some_and(|used| (token.place.offset..used.end).contains(&place.offset));
        (place.file == self.file && (token.spelling.is_none() || is_argument())).then_some(place)
    }

    /// The bytes of a node that lies in one expansion of one argument.
    fn in_argument(&self, index: usize) -> Option<Range<usize>> {
        let (first, last) = (self.ast.nodes[index].first?, self.ast.nodes[index].last?);
        let used = self.macros.get(&first.place).filter(|_| first.place == last.place)?;
        let (first, last) = (self.written(first)?, self.written(last)?);
        let span = first.offset..last.offset + last.length;
        let starts = self.starts.get(&first.offset)?.iter().filter(|node| self.ast.subtree(index).contains(node));
        let is_whole =
            first.offset <= last.offset && starts.count() == 1 && is_one_argument(self.bytes.get(span.clone())?);
        (is_whole && !used.makes_tokens).then_some(span)
    }

    /// The bytes of a node that shares no macro with anything outside it.
    fn in_the_open(&self, index: usize) -> Option<Range<usize>> {
        let nodes = &self.ast.nodes;
        let (first, last) = (nodes[index].first?, nodes[index].last?);
        if first.place.file != self.file || last.place.file != self.file {
            return None;
        }
        for token in [first, last].into_iter().filter(|token| token.spelling.is_some()) {
            let (subtree, owners) = (self.ast.subtree(index), self.macros.get(&token.place)?.owners);
            let differs = |outer: Option<Token>, own| outer.is_some_and(|it| it.place == token.place && it != own);
            let mut outer = std::iter::successors(nodes[index].parent, |&node| nodes[node].parent);
            let has_more = owners.0 < subtree.start || owners.1 >= subtree.end;
            if has_more || outer.any(|node| differs(nodes[node].first, first) || differs(nodes[node].last, last)) {
                return None;
            }
        }
        let end = self.macros.get(&last.place).map_or(last.place.offset + last.place.length, |used| used.end);
        (first.place.offset < end && end <= self.bytes.len()).then_some(first.place.offset..end)
    }
}

/// No number is followed by a parenthesis, so any that follow a macro's name hold its arguments.
fn end_of_use(bytes: &[u8], after_name: usize) -> usize {
    let (mut end, mut depth) = (0, 0);
    for token in Lexer::new(bytes.get(after_name..).unwrap_or_default()).filter(|token| token.kind != Kind::Comment) {
        match token.text {
            b"(" => depth += 1,
            _ if depth == 0 => break,
            b")" => depth -= 1,
            _ => {}
        }
        end = token.end();
    }
    after_name + end
}

fn is_one_argument(bytes: &[u8]) -> bool {
    let depth = Lexer::new(bytes).try_fold(0usize, |depth, token| match token.text {
        b"(" => Some(depth + 1),
        b")" => depth.checked_sub(1),
        b"," if depth == 0 => None,
        _ => Some(depth),
    });
    depth == Some(0)
}
