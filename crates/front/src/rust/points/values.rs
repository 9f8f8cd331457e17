//! Finds the expressions in a function's body that are used as values, by their syntax alone. rustc is the judge of
//! their types.
//!
//! A place that is assigned to, borrowed or given a method is no value: a copy of it would mean something else.

use std::ops::Range;

use super::super::lexer::{Kind, Tokens};
use super::cursor::{is_among, is_label};

const MAX_DEPTH: usize = 100;
const ITEMS: &str = "fn struct enum impl trait mod extern pub macro_rules";

/// By how tightly they bind, from 1. A longer one comes before any that it starts with.
const OPERATORS: [(u8, &str); 12] = [
    (COMPARISON, "== != <= >="),
    (ASSIGNMENT, "<<= >>= += -= *= /= %= ^= &= |= ="),
    (RANGE, "..= .."),
    (3, "||"),
    (4, "&&"),
    (9, "<< >>"),
    (COMPARISON, "< >"),
    (6, "|"),
    (7, "^"),
    (8, "&"),
    (10, "+ -"),
    (11, "* / %"),
];
const ASSIGNMENT: u8 = 1;
const RANGE: u8 = 2;
const COMPARISON: u8 = 5;
const CAST: u8 = 12;

/// The methods of numbers that take `self` by value. One that ends in `_` stands for all that start so.
const NUMERIC_METHODS: &str = "wrapping_ checked_ saturating_ overflowing_ strict_ unbounded_ rotate_ leading_ \
    trailing_ count_ is_ to_ div_ rem_ next_ abs abs_diff unsigned_abs signum min max clamp pow powi powf sqrt isqrt \
    cbrt hypot exp exp2 exp_m1 ln ln_1p log log2 log10 ilog ilog2 ilog10 sin cos tan sin_cos asin acos atan atan2 sinh \
    cosh tanh asinh acosh atanh floor ceil round round_ties_even trunc fract recip copysign mul_add midpoint \
    swap_bytes reverse_bits cast_signed cast_unsigned cmp partial_cmp total_cmp into try_into";

pub(super) struct Found {
    pub tokens: Range<usize>,
    /// It is given a method, so it may be copied only if it is a number.
    pub is_receiver: bool,
}

pub(super) struct Parser<'a> {
    pub tokens: &'a Tokens<'a>,
    pub at: usize,
    /// The end of the innermost group.
    pub end: usize,
    /// Whether a brace starts a block, and no struct.
    pub is_before_block: bool,
    depth: usize,
    found: Vec<Found>,
}

/// One that has been read, and may yet be found to be a value.
struct Expression {
    /// Without the parentheses around it.
    tokens: Range<usize>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Place,
    Literal,
    Computed,
    /// A tuple, an array, a struct or a range.
    Composite,
    /// A block, an `if`, a `match` or a loop, whose values are those that it ends in.
    Braced,
    /// A condition with a `let` in it.
    Binding,
    Other,
}

/// `open` is the body's brace. An expression comes after its parts.
pub(super) fn find(tokens: &Tokens, open: usize) -> Vec<Found> {
    let mut parser =
        Parser { tokens, at: open, end: tokens.all.len(), is_before_block: false, depth: 0, found: Vec::new() };
    parser.block();
    parser.found
}

impl<'a> Parser<'a> {
    fn block(&mut self) {
        if self.peek() == "{" {
            self.each_in_group(Parser::statement);
        }
    }

    fn statement(&mut self) {
        self.skip_attributes();
        let next = self.tokens.at(self.at + 1);
        match self.peek() {
            "let" => {
                let borrows = self.pattern(&["=", ";"]);
                if self.eat("=") {
                    let initial = self.expression(ASSIGNMENT);
                    if !borrows {
                        self.value(initial);
                    }
                    if self.eat("else") {
                        self.block();
                    }
                }
            }
            "const" | "unsafe" | "async" if is_among(next, "fn unsafe impl trait extern") => {
                self.skip_past(&["{", ";"])
            }
            "const" | "static" | "use" | "type" if next != "{" => self.skip_past(&[";"]),
            word if is_among(word, ITEMS) => self.skip_past(&["{", ";"]),
            _ => {
                let last = self.standing_alone();
                if self.at == self.end {
                    self.value(last);
                }
            }
        }
    }

    /// As a statement or an arm, an expression that starts with braces ends with them.
    fn standing_alone(&mut self) -> Expression {
        let start = self.at;
        let mut first = self.operand();
        let is_over = first.form == Form::Braced && self.tokens.at(start) != "(";
        if !is_over || self.peek() == "?" || self.peek() == "." && !self.is_next("..") {
            first = self.postfixes(start, first);
            first = self.operators(start, first, ASSIGNMENT);
        }
        first
    }

    fn value(&mut self, expression: Expression) {
        if matches!(expression.form, Form::Place | Form::Literal | Form::Computed) {
            self.found.push(Found { tokens: expression.tokens, is_receiver: false });
        }
    }

    fn next_value(&mut self) {
        let expression = self.expression(ASSIGNMENT);
        self.value(expression);
    }

    /// With the operators that bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Expression {
        let start = self.at;
        let first = self.operand();
        let first = self.postfixes(start, first);
        self.operators(start, first, least)
    }

    fn operators(&mut self, start: usize, mut left: Expression, least: u8) -> Expression {
        while let Some((level, operator)) = self.operator().filter(|&(level, _)| level >= least) {
            self.at += if level == CAST { 1 } else { operator.len() };
            let form = match level {
                CAST => {
                    // A literal takes its type from the cast, which it would not do through a call.
                    match left.form {
                        Form::Literal | Form::Braced => self.forget(start),
                        _ => self.value(left),
                    }
                    self.skip_type();
                    Form::Computed
                }
                ASSIGNMENT => {
                    if left.form != Form::Place {
                        self.forget(start);
                    }
                    self.next_value();
                    Form::Other
                }
                _ => {
                    let right = self.expression(level + 1);
                    let binds = left.form == Form::Binding || right.form == Form::Binding;
                    let is_range = level == RANGE;
                    self.value(left);
                    self.value(right);
                    if binds {
                        Form::Binding
                    } else if is_range {
                        Form::Composite
                    } else {
                        Form::Computed
                    }
                }
            };
            left = Expression { tokens: start..self.at, form };
        }
        left
    }

    fn operator(&self) -> Option<(u8, &'static str)> {
        let mut all =
            OPERATORS.into_iter().flat_map(|(level, row)| row.split(' ').map(move |operator| (level, operator)));
        match self.peek() {
            "as" => Some((CAST, "as")),
            _ if self.is_next("=>") => None,
            _ => all.find(|(_, operator)| self.is_next(operator)),
        }
    }

    /// An expression with its prefixes. It may be empty, as after `return` or beside `..`.
    fn operand(&mut self) -> Expression {
        self.skip_attributes();
        let start = self.at;
        if self.depth == MAX_DEPTH {
            self.at = self.end;
        }
        self.depth += 1;
        let found = if self.peek() == "(" {
            self.parenthesised()
        } else {
            Expression { form: self.form(), tokens: start..self.at }
        };
        self.depth -= 1;
        found
    }

    fn form(&mut self) -> Form {
        let (start, text) = (self.at, self.peek());
        match text {
            "" | ";" | "," | "." | "=" => Form::Other,
            "{" if self.is_before_block => Form::Other,
            "-" | "!" | "*" | "&" => self.prefixed(),
            "[" => {
                self.each_in_group(|this| if this.eat(";") { this.at = this.end } else { this.next_value() });
                Form::Composite
            }
            "|" | "move" | "async" | "return" | "break" | "continue" => self.jump_or_closure(),
            "let" => {
                self.pattern(&["="]);
                self.eat("=");
                self.expression(COMPARISON);
                Form::Binding
            }
            "{" | "unsafe" | "loop" | "const" | "if" | "while" | "for" | "match" => self.braced(),
            _ if is_label(text) => {
                self.at += 1;
                self.eat(":");
                self.braced()
            }
            "true" | "false" => {
                self.at += 1;
                Form::Literal
            }
            _ if self.tokens.kind(start) == Some(Kind::Literal) => {
                if self.skip_literal() {
                    Form::Literal
                } else {
                    Form::Other
                }
            }
            "b" | "c" if self.tokens.kind(start + 1) == Some(Kind::Literal) => {
                self.at += 2;
                if self.tokens.at(start + 1).starts_with('\'') { Form::Literal } else { Form::Other }
            }
            _ => self.path(),
        }
    }

    fn parenthesised(&mut self) -> Expression {
        let (open, mut only) = (self.at, None);
        self.each_in_group(|this| {
            let (is_first, item) = (this.at == open + 1, this.expression(ASSIGNMENT));
            if is_first && this.at == this.end { only = Some(item) } else { this.value(item) }
        });
        only.unwrap_or(Expression { tokens: open..self.at, form: Form::Composite })
    }

    fn prefixed(&mut self) -> Form {
        let operator = self.peek();
        self.at += 1;
        if operator == "&" {
            self.at += usize::from(self.peek() == "raw" && is_among(self.tokens.at(self.at + 1), "const mut"));
            _ = self.eat("mut") || self.eat("const");
        }
        let start = self.at;
        let operand = self.expression(u8::MAX);
        match (operator, operand.form) {
            ("*", _) => Form::Place,
            ("&", Form::Place) => Form::Other,
            // A constant that is borrowed lives for ever, and a call's result does not.
            ("&", _) => {
                if !self.tokens.all[start..self.at].iter().any(|token| token.kind == Kind::Word) {
                    self.forget(start);
                }
                Form::Other
            }
            // 128 is no `i8`, though -128 is.
            (_, Form::Literal) => Form::Literal,
            _ => {
                self.value(operand);
                Form::Computed
            }
        }
    }

    fn jump_or_closure(&mut self) -> Form {
        while is_among(self.peek(), "move async return break continue") || is_label(self.peek()) {
            self.at += 1;
        }
        if self.eat("|") {
            self.skip_past(&["|"]);
            if self.is_next("->") {
                self.pattern(&["{"]);
            }
        }
        self.next_value();
        Form::Other
    }

    fn braced(&mut self) -> Form {
        loop {
            let keyword = self.peek();
            self.at += usize::from(!matches!(keyword, "{" | ""));
            if keyword == "for" {
                self.skip_past(&["in"]);
            }
            if is_among(keyword, "if while for match") {
                let outer = self.is_before_block;
                self.is_before_block = self.peek() != "{";
                let head = self.expression(ASSIGNMENT);
                self.is_before_block = outer;
                let borrows = || (self.at..self.tokens.skip(self.at)).any(|token| self.tokens.at(token) == "ref");
                if keyword != "for" && !(keyword == "match" && borrows()) {
                    self.value(head);
                }
            }
            match keyword {
                "const" => self.skip_past(&["{"]),
                "match" if self.peek() == "{" => self.each_in_group(Parser::arm),
                _ => self.block(),
            }
            if keyword != "if" || !self.eat("else") {
                return Form::Braced;
            }
        }
    }

    fn arm(&mut self) {
        self.pattern(&["=", "if"]);
        if self.eat("if") {
            self.next_value();
        }
        self.skip_past(&[">"]);
        let body = self.standing_alone();
        self.value(body);
        self.eat(",");
    }

    fn path(&mut self) -> Form {
        let name = self.skip_path();
        if self.peek() == "!" && self.tokens.kind(self.at + 1) == Some(Kind::Open) {
            let has_braces = self.tokens.at(self.at + 1) == "{";
            self.at = self.tokens.skip(self.at + 1);
            return if has_braces { Form::Braced } else { Form::Other };
        }
        if self.peek() == "{" && !self.is_before_block {
            self.each_in_group(|this| {
                this.skip_attributes();
                // A field with no value has no expression to wrap, and `..` is no range.
                if this.tokens.at(this.at + 1) == ":" {
                    this.at += 2;
                    this.next_value();
                } else {
                    this.skip_past(&[","]);
                }
            });
            return Form::Composite;
        }
        let is_variant = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        if is_variant || name.is_empty() || name == "_" { Form::Other } else { Form::Place }
    }

    fn postfixes(&mut self, start: usize, mut base: Expression) -> Expression {
        loop {
            let form = match self.peek() {
                "(" => {
                    self.each_in_group(Parser::next_value);
                    if base.form == Form::Other { Form::Other } else { Form::Computed }
                }
                "[" => {
                    self.each_in_group(Parser::next_value);
                    Form::Place
                }
                "?" => {
                    self.at += 1;
                    Form::Computed
                }
                "." if !self.is_next("..") => self.member(base),
                _ => return base,
            };
            base = Expression { tokens: start..self.at, form };
        }
    }

    fn member(&mut self, base: Expression) -> Form {
        self.at += 1;
        let name = self.skip_path();
        if name.is_empty() {
            self.at = self.end.min(self.at + 1);
        }
        if self.peek() != "(" {
            return Form::Place;
        }
        let is_it = |method: &str| method == name || method.ends_with('_') && name.starts_with(method);
        if matches!(base.form, Form::Place | Form::Literal | Form::Computed)
            && NUMERIC_METHODS.split_whitespace().any(is_it)
        {
            self.found.push(Found { tokens: base.tokens, is_receiver: true });
        }
        self.each_in_group(Parser::next_value);
        Form::Computed
    }

    /// Takes back what was found from a token on.
    fn forget(&mut self, start: usize) {
        while self.found.pop_if(|found| found.tokens.start >= start).is_some() {}
    }
}
