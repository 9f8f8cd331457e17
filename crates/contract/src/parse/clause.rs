//! The clauses of one annotation.

use ir::FaultKind;

use super::{Parser, Phrase, TokenKind, tokenize};
use crate::source::{Problem, Span, quoted_list};

#[derive(Clone, Debug)]
pub struct Clause {
    pub statement: Statement,
    pub keyword: String,
    /// Without the `;`.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Requires(Phrase),
    Ensures(Phrase),
    Approximates {
        reference: Phrase,
        tolerance: Phrase,
    },
    Continuous(Option<Phrase>),
    Discontinuous(Option<Phrase>),
    Monotonic(Vec<(String, Span)>),
    Allow(Vec<FaultKind>),
    Assert(Phrase),
    Sometime(Phrase),
    /// The clauses after it belong to the behavior.
    Behavior,
    Assumes(Phrase),
    /// ACSL that seamline has no use for, and every word in it, some of which it may declare.
    PassedOver(Vec<String>),
}

impl Clause {
    /// Every word of a declaration, since it is not parsed.
    pub fn declared_names(&self) -> &[String] {
        match (&self.statement, self.keyword.as_str()) {
            (Statement::PassedOver(words), "predicate" | "logic" | "axiomatic" | "inductive" | "ghost") => words,
            _ => &[],
        }
    }
}

const KEYWORDS: &[&str] = &[
    "requires",
    "ensures",
    "approximates",
    "continuous",
    "discontinuous",
    "increasing",
    "decreasing",
    "allow",
    "assert",
    "always",
    "sometime",
];

const OTHER_ACSL: &str = "assigns loop terminates decreases predicate logic lemma axiom axiomatic inductive ghost \
    complete disjoint allocates frees exits breaks continues returns invariant global type model volatile for admit \
    weak strong reads calls slice impact split unroll behavior behaviour assumes check";

/// Documentation commands, which some put straight after the start of a comment.
const DOXYGEN: &str = "brief param return retval file author date note details see todo name addtogroup defgroup \
    ingroup version copyright warning deprecated";

fn keywords<'a>() -> impl Iterator<Item = &'a str> {
    KEYWORDS.iter().copied().chain(OTHER_ACSL.split_whitespace())
}

/// Whether this word, after an operand, starts something else.
pub fn ends_expression(word: &str) -> bool {
    word == "within" || word == "as" || word == "\\in" || KEYWORDS.contains(&word)
}

pub fn parse_clauses(text: &str) -> Result<Vec<Clause>, Problem> {
    let tokens = tokenize(text);
    let mut parser = Parser::new(&tokens);
    let first = parser.peek();
    let is_clause = first.word().is_some_and(|word| keywords().any(|keyword| keyword == word));
    let is_doxygen = first.is("{") || first.is("}") || DOXYGEN.split_whitespace().any(|word| first.is(word));
    let is_splint = text.ends_with('@') && !text.contains(';');
    if first.span.start == 0 && !is_clause && (is_doxygen || is_splint) {
        return Ok(Vec::new());
    }
    let mut clauses = Vec::new();
    while parser.peek().kind != TokenKind::End {
        if !parser.eat(";") {
            clauses.push(parser.clause()?);
        }
    }
    Ok(clauses)
}

impl Parser<'_> {
    fn clause(&mut self) -> Result<Clause, Problem> {
        if self.peek().is("check") && self.ahead(1).word().is_some_and(|word| keywords().any(|other| other == word)) {
            self.advance();
        }
        let start = self.peek().span;
        let mut keyword = self.name("a clause such as `requires`")?;
        let statement = self.statement(&keyword, start)?;
        let span = start.to(self.previous());
        if let Statement::PassedOver(words) = &statement {
            if let ("loop" | "complete" | "disjoint" | "global", Some(second)) = (keyword.as_str(), words.first()) {
                keyword = format!("{keyword} {second}");
            }
        } else if !matches!(statement, Statement::Behavior) && !self.at_clause_end() {
            return Err(self.expected("`;`"));
        }
        Ok(Clause { statement, keyword, span })
    }

    fn statement(&mut self, keyword: &str, span: Span) -> Result<Statement, Problem> {
        Ok(match keyword {
            "requires" => Statement::Requires(self.predicate()?),
            "ensures" => Statement::Ensures(self.predicate()?),
            "assumes" => Statement::Assumes(self.predicate()?),
            "assert" | "always" | "check" => Statement::Assert(self.predicate()?),
            "sometime" => Statement::Sometime(self.predicate()?),
            "approximates" => {
                let reference = self.predicate()?;
                let example = "a tolerance follows, as in `within 1e-8` or `within 0.05%`";
                self.expect("within").map_err(|problem| problem.help(example))?;
                Statement::Approximates { reference, tolerance: self.phrase(true)? }
            }
            "continuous" => Statement::Continuous(self.optional("within", true)?),
            "discontinuous" => Statement::Discontinuous(self.optional("when", false)?),
            "increasing" | "decreasing" => {
                Statement::Monotonic(self.commas(|parser| Ok((parser.name("a parameter")?, parser.previous())))?)
            }
            "allow" => {
                let kinds = self.commas(Self::fault_kind)?;
                while self.peek().kind == TokenKind::Text {
                    self.advance();
                }
                Statement::Allow(kinds)
            }
            "behavior" | "behaviour" => {
                self.name("the behavior's name")?;
                self.expect(":")?;
                Statement::Behavior
            }
            _ if keywords().any(|other| other == keyword) => Statement::PassedOver(self.pass_over(keyword)),
            _ => {
                let otherwise = format!("a clause starts with one of {}", quoted_list(KEYWORDS.iter().copied()));
                return Err(span.error(format!("`{keyword}` is not a clause")).suggest(keyword, keywords(), otherwise));
            }
        })
    }

    /// Each `//@` line is a comment of its own, so it too may leave out its last `;`.
    fn at_clause_end(&self) -> bool {
        let next = self.peek();
        next.is(";") || next.kind == TokenKind::End || next.starts_line && keywords().any(|keyword| next.is(keyword))
    }

    fn predicate(&mut self) -> Result<Phrase, Problem> {
        self.skip_labels();
        self.phrase(false)
    }

    fn optional(&mut self, word: &str, has_percent: bool) -> Result<Option<Phrase>, Problem> {
        if self.eat(word) {
            self.phrase(has_percent).map(Some)
        } else if self.at_clause_end() {
            Ok(None)
        } else {
            Err(self.expected(&format!("`{word}` or `;`")))
        }
    }

    fn commas<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Problem>) -> Result<Vec<T>, Problem> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn fault_kind(&mut self) -> Result<FaultKind, Problem> {
        let span = self.peek().span;
        let mut name = self.name("a kind of finding")?;
        while self.eat("-") {
            name = format!("{name}-{}", self.name("a kind of finding")?);
        }
        let names = FaultKind::ALL.map(FaultKind::name);
        FaultKind::ALL.into_iter().find(|kind| kind.name() == name.replace('_', "-")).ok_or_else(|| {
            let otherwise = format!("the kinds are {}", quoted_list(names));
            span.error(format!("`{name}` is not a kind of finding")).suggest(&name, names, otherwise)
        })
    }

    /// Goes to the end of a clause without understanding it, and gives its words.
    fn pass_over(&mut self, keyword: &str) -> Vec<String> {
        let (mut depth, mut binders, mut words) = (0usize, 0usize, Vec::new());
        while self.peek().kind != TokenKind::End {
            let next = self.peek();
            let starts_clause = next.starts_line && KEYWORDS.iter().any(|keyword| next.is(keyword));
            // Ghost code is C, and `for` makes what follows conditional on a behavior.
            let ends = match keyword {
                "ghost" => starts_clause && [";", "}"].iter().any(|end| self.tokens[self.next - 1].is(end)),
                "for" => false,
                _ => starts_clause || next.is(";") && binders == 0,
            };
            if depth == 0 && ends {
                break;
            }
            match &self.advance().kind {
                TokenKind::Symbol("(" | "[" | "{") => depth += 1,
                TokenKind::Symbol("}") if depth == 1 && keyword == "axiomatic" => break,
                TokenKind::Symbol("}") if depth == 1 && keyword == "inductive" && !self.peek().is("(") => break,
                TokenKind::Symbol(")" | "]" | "}") => depth = depth.saturating_sub(1),
                TokenKind::Symbol(";") if depth == 0 => binders = binders.saturating_sub(1),
                TokenKind::Word(word) if ["\\forall", "\\exists", "\\let", "\\lambda"].contains(&word.as_str()) => {
                    binders += usize::from(depth == 0);
                }
                TokenKind::Word(word) => words.push(word.clone()),
                _ => {}
            }
        }
        words
    }
}
