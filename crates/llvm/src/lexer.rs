//! Tokens of LLVM text, which is ASCII by the time it gets here.

use std::borrow::Cow;

use crate::{Result, unreadable};

/// A cursor with one token of lookahead.
#[derive(Clone)]
pub struct Lexer<'a> {
    text: &'a str,
    token: Token<'a>,
    start: usize,
    end: usize,
}

/// Names and strings are without their quotes, but still escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Word(&'a str),
    Number(&'a str),
    String(&'a str),
    /// `%name`
    Local(&'a str),
    /// `@name`
    Global(&'a str),
    /// `!name`, where the name may be empty.
    Metadata(&'a str),
    Punctuation(u8),
    End,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer { text, token: Token::End, start: 0, end: 0 };
        lexer.take();
        lexer
    }

    pub fn peek(&self) -> Token<'a> {
        self.token
    }

    pub fn take(&mut self) -> Token<'a> {
        let next = self.scan();
        std::mem::replace(&mut self.token, next)
    }

    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.eat_token(Token::Punctuation(punctuation))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_token(Token::Word(word))
    }

    fn eat_token(&mut self, token: Token) -> bool {
        let found = self.token == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{}`", punctuation as char))) }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn unsigned(&mut self) -> Result<u64> {
        let Token::Number(digits) = self.token else { return Err(self.expected("a number")) };
        let number = digits.parse().map_err(|_| self.expected("a count"))?;
        self.take();
        Ok(number)
    }

    pub fn local(&mut self) -> Result<&'a str> {
        let Token::Local(name) = self.token else { return Err(self.expected("a name")) };
        self.take();
        Ok(name)
    }

    pub fn expected(&self, what: &str) -> String {
        let rest = self.text[self.start..].lines().next().unwrap_or_default();
        unreadable(format_args!("expected {what} at `{}`", &rest[..rest.len().min(40)]))
    }

    /// Passes over one token, or over a whole group if the token opens one.
    pub fn skip(&mut self) {
        let mut depth = 0usize;
        loop {
            match self.take() {
                Token::Punctuation(b'(' | b'[' | b'{') => depth += 1,
                Token::Punctuation(b')' | b']' | b'}') => depth = depth.saturating_sub(1),
                Token::End => return,
                _ => {}
            }
            if depth == 0 {
                return;
            }
        }
    }

    /// Passes over the rest of an item in a list, and gives its text.
    pub fn skip_item(&mut self) -> &'a str {
        let start = self.start;
        while !matches!(self.token, Token::End | Token::Punctuation(b',' | b')' | b']' | b'}')) {
            self.skip();
        }
        self.text[start..self.start].trim_end()
    }

    fn scan(&mut self) -> Token<'a> {
        loop {
            self.run(|byte| byte.is_ascii_whitespace());
            if self.byte() != Some(b';') {
                break;
            }
            self.run(|byte| byte != b'\n');
        }
        self.start = self.end;
        let Some(first) = self.byte() else { return Token::End };
        match first {
            b'"' => return Token::String(self.name()),
            b'0'..=b'9' | b'-' | b'+' => return Token::Number(self.run(|byte| in_name(byte) || byte == b'+')),
            _ if in_name(first) => return Token::Word(self.run(in_name)),
            _ => self.end += 1,
        }
        match first {
            b'%' => Token::Local(self.name()),
            b'@' => Token::Global(self.name()),
            b'!' => Token::Metadata(self.run(in_name)),
            _ => Token::Punctuation(first),
        }
    }

    fn name(&mut self) -> &'a str {
        if self.byte() != Some(b'"') {
            return self.run(in_name);
        }
        self.end += 1;
        let name = self.run(|byte| byte != b'"');
        self.end = self.text.len().min(self.end + 1);
        name
    }

    fn byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.end).copied()
    }

    fn run(&mut self, accepts: impl Fn(u8) -> bool) -> &'a str {
        let rest = &self.text[self.end..];
        let length = rest.bytes().position(|byte| !accepts(byte)).unwrap_or(rest.len());
        self.end += length;
        &rest[..length]
    }
}

fn in_name(byte: u8) -> bool {
    // A table, as much of the time to link goes here.
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The bytes that a quoted string stands for.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let code = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = if code.is_some() { &escaped[2..] } else { escaped.strip_prefix('\\').unwrap_or(escaped) };
    }
    bytes.extend(rest.bytes());
    bytes
}

/// The symbol that a global's name stands for. A leading `\01` only tells LLVM not to mangle it.
pub fn symbol(name: &str) -> Cow<'_, str> {
    let name = name.strip_prefix("\\01").unwrap_or(name);
    if name.contains('\\') { String::from_utf8_lossy(&unescape(name)).into_owned().into() } else { name.into() }
}
