//! Moves the parser over tokens, and past what has no parts that are values: patterns, types, paths, literals and attributes.

use super::super::lexer::Kind;
use super::values::Parser;

impl<'a> Parser<'a> {
    /// Empty at the end of a group.
    pub fn peek(&self) -> &'a str {
        if self.at < self.end { self.tokens.at(self.at) } else { "" }
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        self.at += usize::from(is_there);
        is_there
    }

    /// Whether an operator comes next, of which each character is a token.
    pub fn is_next(&self, operator: &str) -> bool {
        !self.peek().is_empty() && self.tokens.text[self.tokens.all[self.at].bytes.start..].starts_with(operator)
    }

    /// Whether no blank comes before a token.
    fn is_joined(&self, token: usize) -> bool {
        self.tokens.all.get(token).is_some_and(|it| it.bytes.start == self.tokens.all[token - 1].bytes.end)
    }

    /// Reads the group that opens here, item by item. A token that starts none, such as a comma, is passed over.
    pub fn each_in_group(&mut self, mut item: impl FnMut(&mut Self)) {
        let after = self.tokens.skip(self.at).min(self.end);
        let outer = (std::mem::replace(&mut self.end, after - 1), std::mem::take(&mut self.is_before_block));
        self.at += 1;
        while self.at < self.end {
            let start = self.at;
            item(self);
            if self.at == start {
                self.step();
            }
        }
        (self.at, (self.end, self.is_before_block)) = (after, outer);
    }

    fn step(&mut self) {
        self.at = self.tokens.skip(self.at).min(self.end);
    }

    /// Goes past the first of `ends`, and past its group if it opens one.
    pub fn skip_past(&mut self, ends: &[&str]) {
        while self.at < self.end && !ends.contains(&self.peek()) {
            self.step();
        }
        self.step();
    }

    /// Goes up to the first of `ends` after a pattern and its type. Says whether it borrows, by `ref`.
    pub fn pattern(&mut self, ends: &[&str]) -> bool {
        let start = self.at;
        while self.at < self.end && !ends.contains(&self.peek()) {
            match self.peek() {
                "<" => self.skip_generics(),
                _ if self.is_next("..=") => self.at += 3,
                _ => self.step(),
            }
        }
        (start..self.at).any(|token| self.tokens.at(token) == "ref")
    }

    pub fn skip_attributes(&mut self) {
        while self.peek() == "#" {
            self.skip_past(&["["]);
        }
    }

    /// Gives its last name.
    pub fn skip_path(&mut self) -> &'a str {
        let mut name = "";
        loop {
            match self.peek() {
                "<" => self.skip_generics(),
                word if !word.is_empty() && self.tokens.kind(self.at) == Some(Kind::Word) => {
                    name = word;
                    self.at += 1;
                }
                _ => {}
            }
            if !self.is_next("::") {
                return name;
            }
            self.at += 2;
        }
    }

    /// Says whether it is a number. The lexer splits `1.5e-3` at its point and at its sign.
    pub fn skip_literal(&mut self) -> bool {
        let is_digits = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        self.at += 1;
        if !is_digits(self.tokens.before(self.at)) {
            return false;
        }
        if self.peek() == "."
            && !self.is_next("..")
            && !(self.is_joined(self.at + 1) && self.tokens.word(self.at + 1).is_some())
        {
            self.at += 1;
            self.at += usize::from(is_digits(self.peek()));
        }
        let mantissa = self.tokens.before(self.at).strip_suffix(['e', 'E']);
        if mantissa.is_some_and(|digits| !digits.contains(char::is_alphabetic)) && is_among(self.peek(), "+ -") {
            self.at = self.end.min(self.at + 2);
        }
        true
    }

    /// The type of a cast.
    pub fn skip_type(&mut self) {
        while is_among(self.peek(), "* & const mut dyn unsafe extern \"C\"") || is_label(self.peek()) {
            self.at += 1;
        }
        let name = self.skip_path();
        match self.peek() {
            "<" => self.skip_generics(),
            "(" | "[" if matches!(name, "" | "fn") => self.step(),
            _ => {}
        }
        if self.is_next("->") {
            self.at += 2;
            self.skip_type();
        }
    }

    fn skip_generics(&mut self) {
        let close = self.tokens.find(self.at + 1..self.end, &[">"]);
        self.at = close.map_or(self.end, |close| close + 1);
    }
}

/// `words` are separated by spaces.
pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

pub fn is_label(token: &str) -> bool {
    token.starts_with('\'') && !token.ends_with('\'')
}
