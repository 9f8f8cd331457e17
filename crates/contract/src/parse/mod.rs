//! From text to clauses and untyped expressions.

mod clause;
mod expression;
mod lexer;
mod literal;
mod macros;

pub use clause::{Clause, Statement, parse_clauses};
pub use lexer::{Token, TokenKind, tokenize};
pub use macros::expand;

use crate::source::{Problem, Span};
use crate::{Operator, Relation};

/// How deep expressions and terms may be. Everything that walks them recurses.
pub const MAX_DEPTH: usize = 120;

#[derive(Clone, Debug)]
pub struct Expr {
    pub form: Form,
    pub operands: Vec<Expr>,
    pub span: Span,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Int {
        value: i128,
        unsigned_bits: Option<u8>,
    },
    Real(f64),
    Name(String),
    /// The name's span, for errors, is the start of the expression's.
    Call(String),
    Field(String, Span),
    /// The receiver is the first operand.
    Method(String, Span),
    Index,
    Negate,
    Plus,
    Not,
    Complement,
    Dereference,
    AddressOf,
    Arithmetic(Operator),
    /// One operand more than there are relations.
    Chain(Vec<Relation>),
    All,
    Any,
    Implies,
    /// `<==>` if true, `^^` if false.
    Agree(bool),
    Conditional,
    Cast(TypeName),
    /// Rust's cast, which saturates a float.
    As(TypeName),
    SizeOfType(TypeName),
    SizeOf,
    Quantifier {
        universal: bool,
        binders: Vec<(String, TypeName)>,
    },
    Let(String),
    At(String),
    Range,
    /// `a..=b`
    InclusiveRange,
    Percent,
    /// Valid ACSL that seamline cannot evaluate.
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    /// Without qualifiers: `unsigned long`, `struct point`.
    pub base: String,
    pub pointers: usize,
    pub span: Span,
}

impl Expr {
    fn new(form: Form, operands: Vec<Expr>, span: Span) -> Result<Expr, Problem> {
        let depth = 1 + operands.iter().map(|operand| operand.depth).max().unwrap_or(0);
        if depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        let span = operands.iter().fold(span, |span, operand| span.to(operand.span));
        Ok(Expr { form, operands, span, depth })
    }

    pub fn visit(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.operands.iter().for_each(|operand| operand.visit(visit));
    }

    /// The names that this expression itself binds.
    pub fn binds(&self) -> Vec<&str> {
        match &self.form {
            Form::Quantifier { binders, .. } => binders.iter().map(|(name, _)| name.as_str()).collect(),
            Form::Let(name) => vec![name],
            _ => Vec::new(),
        }
    }
}

pub fn too_deep(span: Span) -> Problem {
    span.error("this expression is too large or too deeply nested").help("split it into several clauses")
}

/// An expression that can be parsed again, once its macros are known.
#[derive(Clone, Debug)]
pub struct Phrase {
    pub expr: Expr,
    pub tokens: Vec<Token>,
    /// Whether `%` may follow a number, as in a tolerance.
    pub has_percent: bool,
}

/// Parses tokens that are one expression, and then `End`.
pub fn parse_phrase(tokens: &[Token], has_percent: bool) -> Result<Phrase, Problem> {
    let mut parser = Parser::new(tokens);
    let phrase = parser.phrase(has_percent)?;
    if parser.peek().kind == TokenKind::End { Ok(phrase) } else { Err(parser.expected("an operator")) }
}

struct Parser<'a> {
    /// The last is `End`, which is never passed.
    tokens: &'a [Token],
    next: usize,
    depth: usize,
    has_percent: bool,
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token]) -> Parser<'a> {
        Parser { tokens, next: 0, depth: 0, has_percent: false }
    }

    fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn advance(&mut self) -> &'a Token {
        let token = self.peek();
        self.next = (self.next + 1).min(self.tokens.len() - 1);
        token
    }

    /// The span of the token just passed.
    fn previous(&self) -> Span {
        self.tokens[self.next.saturating_sub(1)].span
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, text: &str) -> Result<Span, Problem> {
        if self.eat(text) { Ok(self.previous()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self, what: &str) -> Result<String, Problem> {
        match &self.peek().kind {
            TokenKind::Word(name) | TokenKind::TypeName(name) if !name.starts_with('\\') => {
                self.advance();
                Ok(name.clone())
            }
            _ => Err(self.expected(what)),
        }
    }

    fn expected(&self, what: &str) -> Problem {
        let token = self.peek();
        let found = match &token.kind {
            TokenKind::Invalid(message) => return token.span.error(message),
            TokenKind::Word(text) | TokenKind::TypeName(text) | TokenKind::Number(text) => format!("`{text}`"),
            TokenKind::Symbol(symbol) => format!("`{symbol}`"),
            TokenKind::Character(_) => "a character".into(),
            TokenKind::Text => "a string".into(),
            TokenKind::End => "the end of the contract".into(),
        };
        let problem = token.span.error(format!("expected {what}, found {found}"));
        match token.word() {
            _ if token.is("=") && self.ahead(1).is(">") => problem.help("implication is written `==>`"),
            _ if token.is("=") => problem.help("equality is written `==`"),
            Some("and") => problem.help("write `&&`"),
            Some("or") => problem.help("write `||`"),
            _ => problem,
        }
    }

    fn phrase(&mut self, has_percent: bool) -> Result<Phrase, Problem> {
        let start = self.next;
        self.has_percent = has_percent;
        let expr = self.expression()?;
        let mut tokens = self.tokens[start..self.next].to_vec();
        let end = self.previous().end;
        tokens.push(Token { kind: TokenKind::End, span: Span { start: end, end }, starts_line: true });
        Ok(Phrase { expr, tokens, has_percent })
    }
}
