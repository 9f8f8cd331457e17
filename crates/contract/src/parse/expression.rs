//! Expressions: C's, with ACSL's chains, connectives and binders, and Rust's methods and casts.

use super::{Expr, Form, MAX_DEPTH, Parser, Token, TokenKind, TypeName, literal, too_deep};
use crate::source::Problem;
use crate::{Operator, Relation};

const TYPE_WORDS: &[&str] =
    &["void", "char", "short", "int", "long", "signed", "unsigned", "float", "double", "_Bool", "__int128"];
const QUALIFIERS: &[&str] = &["const", "volatile", "restrict"];
const TAGS: &[&str] = &["struct", "union", "enum"];

/// ACSL's built-ins that no execution here evaluates.
const UNSUPPORTED: &str = "sum product numof lambda fresh freeable allocable allocation dangling block_length \
    base_addr offset union inter subset empty typeof type exact model round_error total_error relative_error \
    round_float round_double valid_function object_pointer aligned exit_status nothing unspecified";

const CONDITIONAL: u8 = 0;
const IMPLICATION: u8 = 2;
const COMPARISON: u8 = 9;

/// An infix operator's precedence, and what it makes.
fn infix(token: &Token) -> Option<(u8, Form)> {
    let TokenKind::Symbol(symbol) = token.kind else {
        return token.is("\\in").then_some((COMPARISON, Form::Any));
    };
    let arithmetic = |precedence, operator| (precedence, Form::Arithmetic(operator));
    Some(match symbol {
        "?" => (CONDITIONAL, Form::Conditional),
        "<==>" => (1, Form::Agree(true)),
        "==>" => (IMPLICATION, Form::Implies),
        "||" => (3, Form::Any),
        "^^" => (4, Form::Agree(false)),
        "&&" => (5, Form::All),
        "|" => arithmetic(6, Operator::Or),
        "^" => arithmetic(7, Operator::Xor),
        "&" => arithmetic(8, Operator::And),
        "<<" => arithmetic(10, Operator::ShiftLeft),
        ">>" => arithmetic(10, Operator::ShiftRight),
        "+" => arithmetic(11, Operator::Add),
        "-" => arithmetic(11, Operator::Subtract),
        "*" => arithmetic(12, Operator::Multiply),
        "/" => arithmetic(12, Operator::Divide),
        "%" => arithmetic(12, Operator::Remainder),
        _ => (COMPARISON, Form::Chain(vec![relation(token)?])),
    })
}

fn relation(token: &Token) -> Option<Relation> {
    use Relation::*;
    let all = [("<", Less), ("<=", AtMost), ("==", Equal), ("!=", Unequal), (">=", AtLeast), (">", Greater)];
    all.into_iter().find(|(symbol, _)| token.is(symbol)).map(|(_, relation)| relation)
}

fn is_one_of(token: &Token, words: &[&str]) -> bool {
    token.word().is_some_and(|word| words.contains(&word))
}

fn starts_type(token: &Token) -> bool {
    matches!(token.kind, TokenKind::TypeName(_)) || [TYPE_WORDS, QUALIFIERS, TAGS].iter().any(|w| is_one_of(token, w))
}

impl<'a> Parser<'a> {
    pub(super) fn expression(&mut self) -> Result<Expr, Problem> {
        self.nested(|parser| parser.binary(CONDITIONAL))
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr, Problem>) -> Result<Expr, Problem> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep(self.peek().span));
        }
        self.depth += 1;
        let expr = parse(self);
        self.depth -= 1;
        expr
    }

    /// An expression whose operators all have at least this precedence.
    fn binary(&mut self, least: u8) -> Result<Expr, Problem> {
        let mut left = self.unary()?;
        while self.eat("as") {
            let (base, span) = (self.name("a type")?, self.previous());
            left = Expr::new(Form::As(TypeName { base, pointers: 0, span }), vec![left], span)?;
        }
        while let Some((precedence, form)) = infix(self.peek()).filter(|(precedence, _)| *precedence >= least) {
            let operator = self.advance();
            let span = left.span;
            left = match form {
                _ if operator.is("\\in") => self.membership(left)?,
                _ if operator.is("%") && self.is_percent_sign() => Expr::new(Form::Percent, vec![left], operator.span)?,
                Form::Chain(relations) => self.chain(left, relations)?,
                Form::Conditional => {
                    let if_true = self.expression()?;
                    self.expect(":")?;
                    Expr::new(form, vec![left, if_true, self.expression()?], span)?
                }
                _ => {
                    let next = if precedence == IMPLICATION { precedence } else { precedence + 1 };
                    let mut operands = vec![left, self.nested(|parser| parser.binary(next))?];
                    while matches!(form, Form::All | Form::Any) && self.peek().kind == operator.kind {
                        self.advance();
                        operands.push(self.nested(|parser| parser.binary(next))?);
                    }
                    Expr::new(form, operands, span)?
                }
            };
        }
        Ok(left)
    }

    fn is_percent_sign(&self) -> bool {
        let next = self.peek();
        self.has_percent && (next.starts_line || [";", "+", ")"].iter().any(|symbol| next.is(symbol)))
    }

    fn chain(&mut self, first: Expr, mut relations: Vec<Relation>) -> Result<Expr, Problem> {
        let span = first.span;
        let mut operands = vec![first, self.nested(|parser| parser.binary(COMPARISON + 1))?];
        while let Some(next) = relation(self.peek()) {
            relations.push(next);
            let has = |any: &[Relation]| relations.iter().any(|relation| any.contains(relation));
            let turns = has(&[Relation::Less, Relation::AtMost]) && has(&[Relation::Greater, Relation::AtLeast]);
            let operator = self.advance();
            if turns || has(&[Relation::Unequal]) {
                let problem = operator.span.error("a chain of comparisons must run one way, and cannot have `!=`");
                return Err(problem.help("join the comparisons with `&&`, or add parentheses"));
            }
            operands.push(self.nested(|parser| parser.binary(COMPARISON + 1))?);
        }
        Expr::new(Form::Chain(relations), operands, span)
    }

    /// What follows `x \in`: `(low .. high)` or `{a, b}`.
    fn membership(&mut self, item: Expr) -> Result<Expr, Problem> {
        let mut size = 0;
        item.visit(&mut |_| size += 1);
        if size > MAX_DEPTH {
            return Err(too_deep(item.span));
        }
        if self.eat("{") {
            let is_item = |member| Expr::new(Form::Chain(vec![Relation::Equal]), vec![item.clone(), member], item.span);
            let cases = self.list("}")?.into_iter().map(is_item).collect::<Result<_, _>>()?;
            return Expr::new(Form::Any, cases, item.span.to(self.previous()));
        }
        self.expect("(")?;
        let low = self.expression()?;
        self.expect("..")?;
        let high = self.expression()?;
        let end = self.expect(")")?;
        let span = item.span.to(end);
        Expr::new(Form::Chain(vec![Relation::AtMost; 2]), vec![low, Expr { span, ..item }, high], span)
    }

    fn unary(&mut self) -> Result<Expr, Problem> {
        let token = self.peek();
        let form = match token.kind {
            TokenKind::Symbol("-") => Form::Negate,
            TokenKind::Symbol("+") => Form::Plus,
            TokenKind::Symbol("!") => Form::Not,
            TokenKind::Symbol("~") => Form::Complement,
            TokenKind::Symbol("*") => Form::Dereference,
            TokenKind::Symbol("&") => Form::AddressOf,
            TokenKind::Symbol("(") if self.at_cast() => {
                self.advance();
                let name = self.type_name()?;
                self.expect(")")?;
                return Expr::new(Form::Cast(name), vec![self.nested(Self::unary)?], token.span);
            }
            _ if token.is("sizeof") && self.ahead(1).is("(") && self.is_type_in_parentheses(1) => {
                self.next += 2;
                let name = self.type_name()?;
                return Expr::new(Form::SizeOfType(name), Vec::new(), token.span.to(self.expect(")")?));
            }
            _ if token.is("sizeof") => Form::SizeOf,
            _ => return self.postfix(),
        };
        self.advance();
        if form == Form::AddressOf && self.peek().is("mut") && self.ahead(1).word().is_some() {
            self.advance();
        }
        Expr::new(form, vec![self.nested(Self::unary)?], token.span)
    }

    /// Whether the `(` at this distance opens what can only be a type.
    fn is_type_in_parentheses(&self, open: usize) -> bool {
        let first = self.ahead(open + 1);
        let stars = (open + 2..).take_while(|&k| self.ahead(k).is("*")).count();
        let is_typedef = first.word().is_some_and(|word| stars > 0 || word.ends_with("_t") && open > 0);
        let is_variant = matches!(first.kind, TokenKind::TypeName(_)) && relation(self.ahead(open + 2)).is_some();
        starts_type(first) && !is_variant || is_typedef && self.ahead(open + 2 + stars).is(")")
    }

    /// Typedefs are not known yet at the first parse, but an operand cannot follow `(name)` unless it is a cast.
    fn at_cast(&self) -> bool {
        let next = self.ahead(3);
        let operand_follows = match &next.kind {
            TokenKind::Word(word) => !super::clause::ends_expression(word),
            TokenKind::Number(_) | TokenKind::Character(_) | TokenKind::Symbol("(" | "!" | "~") => true,
            _ => false,
        };
        self.is_type_in_parentheses(0) || self.ahead(1).word().is_some() && self.ahead(2).is(")") && operand_follows
    }

    fn type_name(&mut self) -> Result<TypeName, Problem> {
        let start = self.peek().span;
        let mut words = Vec::new();
        loop {
            let token = self.peek();
            if is_one_of(token, QUALIFIERS) {
                self.advance();
            } else if is_one_of(token, TYPE_WORDS) || words.is_empty() {
                words.push(self.name("a type")?);
                if is_one_of(token, TAGS) {
                    words.push(self.name("a name")?);
                }
            } else {
                break;
            }
        }
        let mut pointers = 0;
        while self.peek().is("*") || is_one_of(self.peek(), QUALIFIERS) {
            pointers += usize::from(self.advance().is("*"));
        }
        Ok(TypeName { base: words.join(" "), pointers, span: start.to(self.previous()) })
    }

    fn postfix(&mut self) -> Result<Expr, Problem> {
        let mut expr = self.primary()?;
        loop {
            expr = if self.eat("[") {
                let index = self.range()?;
                Expr::new(Form::Index, vec![expr, index], self.expect("]")?)?
            } else if self.eat(".") || self.eat("->") {
                let (name, at) = (self.name("the name of a field")?, self.previous());
                if self.eat("(") {
                    let operands = [expr].into_iter().chain(self.list(")")?).collect();
                    Expr::new(Form::Method(name, at), operands, self.previous())?
                } else {
                    Expr::new(Form::Field(name, at), vec![expr], at)?
                }
            } else if let Some(position) = self.tuple_position() {
                let at = self.advance().span;
                Expr::new(Form::Field(position.into(), at), vec![expr], at)?
            } else {
                return Ok(expr);
            };
        }
    }

    /// The digits of the `.0` in `pair.0`, if that is next. It is read as a number.
    fn tuple_position(&self) -> Option<&'a str> {
        let TokenKind::Number(text) = &self.peek().kind else { return None };
        let is_attached = self.peek().span.start <= self.previous().end;
        text.strip_prefix('.').filter(|digits| is_attached && digits.bytes().all(|byte| byte.is_ascii_digit()))
    }

    /// An expression, or two with `..` between them.
    fn range(&mut self) -> Result<Expr, Problem> {
        let open = |span| Expr::new(Form::Unsupported("has a range with an open end".into()), Vec::new(), span);
        let first = if self.peek().is("..") { open(self.peek().span)? } else { self.expression()? };
        if self.eat("..=") {
            return Expr::new(Form::InclusiveRange, vec![first, self.expression()?], self.previous());
        }
        if !self.eat("..") {
            return Ok(first);
        }
        let span = self.previous();
        let last = if self.peek().is(")") || self.peek().is("]") { open(span)? } else { self.expression()? };
        Expr::new(Form::Range, vec![first, last], span)
    }

    fn primary(&mut self) -> Result<Expr, Problem> {
        let token = self.peek();
        let form = match &token.kind {
            TokenKind::Number(text) => {
                literal::number(text).ok_or_else(|| token.span.error(format!("`{text}` is not a valid number")))?
            }
            TokenKind::Character(value) => Form::Int { value: *value, unsigned_bits: None },
            TokenKind::Symbol("(") => {
                self.advance();
                self.skip_labels();
                let inner = self.range()?;
                return Ok(Expr { span: token.span.to(self.expect(")")?), ..inner });
            }
            // Each variant of a Rust enum is a type too.
            TokenKind::Word(word) | TokenKind::TypeName(word) => return self.named(word),
            _ => return Err(self.expected("an expression")),
        };
        self.advance();
        Expr::new(form, Vec::new(), token.span)
    }

    fn named(&mut self, word: &str) -> Result<Expr, Problem> {
        let start = self.advance().span;
        let is_unsupported =
            word.strip_prefix('\\').is_some_and(|name| UNSUPPORTED.split_whitespace().any(|other| other == name));
        let (form, operands) = match word {
            "\\forall" | "\\exists" => {
                let binders = self.binders()?;
                (Form::Quantifier { universal: word == "\\forall", binders }, vec![self.expression()?])
            }
            "\\let" => {
                let name = self.name("a name")?;
                self.expect("=")?;
                let value = self.expression()?;
                self.expect(";")?;
                (Form::Let(name), vec![value, self.expression()?])
            }
            "\\at" => {
                self.expect("(")?;
                let operand = self.expression()?;
                self.expect(",")?;
                let label = self.name("a label such as `Pre`")?;
                self.expect(")")?;
                (Form::At(label), vec![operand])
            }
            "forall" | "exists" if self.peek().word().is_some() => {
                return Err(start.error(format!("`{word}` needs a backslash")).help(format!("write `\\{word}`")));
            }
            _ if is_unsupported || self.peek().is("{") => {
                self.skip_brackets("{", "}")?;
                self.skip_brackets("(", ")")?;
                (Form::Unsupported(format!("uses `{word}`, which seamline cannot evaluate")), Vec::new())
            }
            _ if self.eat("(") => (Form::Call(word.into()), self.list(")")?),
            _ => (Form::Name(word.into()), Vec::new()),
        };
        Expr::new(form, operands, start.to(self.previous()))
    }

    /// Expressions between commas, up to and with `close`.
    fn list(&mut self, close: &str) -> Result<Vec<Expr>, Problem> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&format!("`,` or `{close}`")));
            }
            items.push(self.expression()?);
        }
        Ok(items)
    }

    /// `integer i, j, real t;`
    fn binders(&mut self) -> Result<Vec<(String, TypeName)>, Problem> {
        let mut binders: Vec<(String, TypeName)> = Vec::new();
        loop {
            let is_bare = self.ahead(1).is(",") || self.ahead(1).is(";");
            let ty = match binders.last() {
                Some((_, ty)) if is_bare => ty.clone(),
                None if is_bare => {
                    let problem = self.peek().span.error("a quantified variable needs a type");
                    return Err(problem.help("write, for example, `\\forall integer k;`"));
                }
                _ => self.type_name()?,
            };
            binders.push((self.name("the name of a variable")?, ty));
            if !self.eat(",") {
                return self.expect(";").map(|_| binders);
            }
        }
    }

    /// Passes a bracketed group, if one is next.
    fn skip_brackets(&mut self, open: &str, close: &str) -> Result<(), Problem> {
        let mut depth = usize::from(self.eat(open));
        while depth > 0 {
            if self.peek().kind == TokenKind::End {
                return Err(self.expected(&format!("`{close}`")));
            }
            let token = self.advance();
            depth = depth + usize::from(token.is(open)) - usize::from(token.is(close));
        }
        Ok(())
    }

    /// Passes the `positive:` of `requires positive: x > 0`.
    pub(super) fn skip_labels(&mut self) {
        while matches!(self.peek().kind, TokenKind::Word(_) | TokenKind::Text) && self.ahead(1).is(":") {
            self.next += 2;
        }
    }
}
