//! Expands the program's macros in a phrase, token by token as C does, and marks its typedefs.

use super::{Expr, Phrase, Token, TokenKind, parse_phrase, tokenize};
use crate::source::{Problem, Span};
use crate::{Binding, Scope};

const MAX_NESTING: usize = 48;
const MAX_TOKENS: usize = 50_000;

/// The phrase as the program means it. Names for which `is_reserved` holds are neither macros nor types.
pub fn expand(phrase: &Phrase, scope: &mut dyn Scope, is_reserved: &dyn Fn(&str) -> bool) -> Result<Expr, Problem> {
    let mut hidden = Vec::new();
    phrase.expr.visit(&mut |expr| hidden.extend(expr.binds().into_iter().map(String::from)));
    let mut expander = Expander { scope, is_reserved, hidden, nesting: 0, made: 0 };
    let tokens = expander.expand(&phrase.tokens)?;
    Ok(parse_phrase(&tokens, phrase.has_percent)?.expr)
}

struct Expander<'a> {
    scope: &'a mut dyn Scope,
    is_reserved: &'a dyn Fn(&str) -> bool,
    /// Bound variables, and the macros that are being expanded.
    hidden: Vec<String>,
    nesting: usize,
    made: usize,
}

struct Definition {
    parameters: Option<Vec<String>>,
    body: Vec<Token>,
}

impl Definition {
    fn new(text: &str) -> Definition {
        let (parameters, body) = match text.strip_prefix("#(").and_then(|rest| rest.split_once(')')) {
            Some((list, body)) => {
                (Some(list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()), body)
            }
            None => (None, text),
        };
        let mut body = tokenize(body);
        body.pop();
        Definition { parameters, body }
    }
}

impl Expander<'_> {
    fn expand(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Problem> {
        // Reversed, so that an expansion which ends in a macro's name can take its arguments from what follows.
        let mut rest: Vec<Token> = tokens.iter().rev().cloned().collect();
        let mut done: Vec<Token> = Vec::new();
        while let Some(token) = rest.pop() {
            self.made += 1;
            if self.nesting > MAX_NESTING || self.made > MAX_TOKENS {
                return Err(token.span.error("the macros here expand too far"));
            }
            let is_field = done.last().is_some_and(|last| last.is(".") || last.is("->"));
            let Some(name) = token.word().filter(|name| !is_field && self.is_open(name)) else {
                done.push(token);
                continue;
            };
            match self.scope.lookup(name) {
                Some(Binding::Macro(text)) => {
                    let definition = Definition::new(&text);
                    let is_called = rest.last().is_some_and(|next| next.is("("));
                    if definition.parameters.is_some() && !is_called {
                        done.push(token);
                        continue;
                    }
                    let mut expansion = self.apply(name, token.span, &definition, &mut rest)?;
                    if rest.last().is_some_and(|next| next.is("(")) {
                        rest.extend(expansion.pop_if(|last| !last.is(name)));
                    }
                    done.extend(expansion);
                }
                None if !rest.last().is_some_and(|next| next.is("(")) && self.is_type(name) => {
                    done.push(Token { kind: TokenKind::TypeName(name.into()), ..token });
                }
                _ => done.push(token),
            }
        }
        Ok(done)
    }

    fn is_open(&self, name: &str) -> bool {
        const KEYWORDS: &str = "sizeof const volatile struct union enum void char short int long signed unsigned \
            float double _Bool __int128";
        !name.starts_with('\\')
            && !(self.is_reserved)(name)
            && !self.hidden.iter().any(|hidden| hidden == name)
            && !KEYWORDS.split_whitespace().any(|keyword| keyword == name)
    }

    fn is_type(&mut self, name: &str) -> bool {
        crate::check::is_standard_type(name) || self.scope.type_named(name).is_some()
    }

    fn nested(&mut self, tokens: &[Token]) -> Result<Vec<Token>, Problem> {
        self.nesting += 1;
        let expansion = self.expand(tokens);
        self.nesting -= 1;
        expansion
    }

    /// Expands one use of a macro, taking its arguments from `rest`. What its body gives is located at the use.
    fn apply(
        &mut self,
        name: &str,
        mut span: Span,
        definition: &Definition,
        rest: &mut Vec<Token>,
    ) -> Result<Vec<Token>, Problem> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let arguments = if definition.parameters.is_some() { take_arguments(rest, &mut span)? } else { Vec::new() };
        if arguments.len() != parameters.len() {
            let (wanted, given) = (parameters.len(), arguments.len());
            return Err(span.error(format!("the macro `{name}` takes {wanted} argument(s), and is given {given}")));
        }
        let mut replaced: Vec<Token> = Vec::new();
        for (k, token) in definition.body.iter().enumerate().filter(|(_, token)| !token.is("##")) {
            let joins_left = k > 0 && definition.body[k - 1].is("##");
            let joins_right = definition.body.get(k + 1).is_some_and(|next| next.is("##"));
            let mut piece = match parameters.iter().position(|parameter| token.is(parameter)) {
                Some(index) if joins_left || joins_right => arguments[index].clone(),
                Some(index) => self.nested(&arguments[index])?,
                None => vec![Token { span, starts_line: false, kind: token.kind.clone() }],
            };
            if joins_left
                && let (Some(left), Some(right)) = (replaced.last_mut(), piece.first())
                && let Some(pasted) = paste(left, right)
            {
                left.kind = pasted;
                piece.remove(0);
            }
            replaced.extend(piece);
        }
        self.hidden.push(name.into());
        let expansion = self.nested(&replaced);
        self.hidden.pop();
        expansion
    }
}

/// Takes a parenthesised list off the reversed `rest`, and widens `span` to its end.
fn take_arguments(rest: &mut Vec<Token>, span: &mut Span) -> Result<Vec<Vec<Token>>, Problem> {
    rest.pop();
    let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
    while let Some(token) = rest.pop() {
        if depth == 0 && token.is(")") {
            *span = span.to(token.span);
            if !arguments.is_empty() || !current.is_empty() {
                arguments.push(current);
            }
            return Ok(arguments);
        } else if depth == 0 && token.is(",") {
            arguments.push(std::mem::take(&mut current));
        } else {
            depth += i32::from(token.is("(")) - i32::from(token.is(")"));
            current.push(token);
        }
    }
    Err(span.error("the arguments of this macro are never closed"))
}

fn paste(left: &Token, right: &Token) -> Option<TokenKind> {
    let (TokenKind::Word(end) | TokenKind::Number(end)) = &right.kind else { return None };
    match &left.kind {
        TokenKind::Word(start) => Some(TokenKind::Word(format!("{start}{end}"))),
        TokenKind::Number(start) => Some(TokenKind::Number(format!("{start}{end}"))),
        _ => None,
    }
}
