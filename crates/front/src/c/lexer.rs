//! Splits C, in any ASCII-compatible encoding, into tokens, without preprocessing it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// The digits of a number, a string or a character.
    Literal,
    /// One byte.
    Punctuation,
    Comment,
    /// The `#` that starts a directive.
    DirectiveStart,
    /// The line break that ends a directive. Empty at the end of the file.
    DirectiveEnd,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a [u8],
    pub offset: usize,
    pub line: u32,
    pub column: u32,
}

pub(super) struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    line: u32,
    line_start: usize,
    line_has_code: bool,
    in_directive: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }

    /// `words` are separated by spaces.
    pub fn is_one_of(&self, words: &str) -> bool {
        words.split(' ').any(|word| self.is(word))
    }

    pub fn string(&self) -> String {
        String::from_utf8_lossy(self.text).into_owned()
    }

    pub fn end(&self) -> usize {
        self.offset + self.text.len()
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        let (offset, line, column) = (self.at, self.line, (self.at - self.line_start + 1) as u32);
        let kind = self.skip_token()?;
        match kind {
            Kind::Comment => {}
            Kind::DirectiveEnd => (self.in_directive, self.line_has_code) = (false, false),
            Kind::DirectiveStart => (self.in_directive, self.line_has_code) = (true, true),
            _ => self.line_has_code = true,
        }
        Some(Token { kind, text: &self.bytes[offset..self.at], offset, line, column })
    }
}

impl<'a> Lexer<'a> {
    pub fn new(bytes: &'a [u8]) -> Lexer<'a> {
        let at = if bytes.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 };
        Lexer { bytes, at, line: 1, line_start: 0, line_has_code: false, in_directive: false }
    }

    /// Goes back to `skipped` bytes after the start of `token`, on the same line.
    pub fn resume_inside(&mut self, token: &Token, skipped: usize) {
        (self.at, self.line) = (token.offset + skipped, token.line);
        self.line_start = token.offset + 1 - token.column as usize;
    }

    fn skip_blanks(&mut self) {
        loop {
            self.skip_continuations();
            match self.peek() {
                Some(b'\n' | b'\r') if !self.in_directive => self.line_has_code = false,
                Some(b' ' | b'\t' | 0x0B | 0x0C | 0) => {}
                _ => return,
            }
            self.advance();
        }
    }

    fn skip_token(&mut self) -> Option<Kind> {
        let Some(first) = self.peek() else { return self.in_directive.then_some(Kind::DirectiveEnd) };
        let second = self.bytes.get(self.at + 1).copied();
        self.advance();
        Some(match (first, second) {
            (b'\n' | b'\r', _) => Kind::DirectiveEnd,
            (b'#', _) if !self.line_has_code => Kind::DirectiveStart,
            (b'/', Some(b'/')) => {
                self.skip_while(|byte| !is_line_break(byte));
                Kind::Comment
            }
            (b'/', Some(b'*')) => {
                self.skip_block_comment();
                Kind::Comment
            }
            (b'"' | b'\'', _) => {
                self.skip_quoted(first);
                Kind::Literal
            }
            (b'0'..=b'9', _) => {
                self.skip_while(|byte| is_word_byte(byte) || byte == b'\'');
                Kind::Literal
            }
            _ if is_word_byte(first) => {
                self.skip_while(is_word_byte);
                Kind::Word
            }
            _ => Kind::Punctuation,
        })
    }

    fn skip_block_comment(&mut self) {
        self.advance();
        loop {
            self.skip_while(|byte| byte != b'*');
            self.advance();
            self.skip_continuations();
            if matches!(self.peek(), None | Some(b'/')) {
                return self.advance();
            }
        }
    }

    /// A quote that is not closed, as in the prose of an `#if 0`, ends with its line.
    fn skip_quoted(&mut self, quote: u8) {
        loop {
            self.skip_while(|byte| byte != quote && byte != b'\\' && !is_line_break(byte));
            match self.peek() {
                Some(b'\\') => {
                    self.advance();
                    self.skip_continuations();
                    self.advance();
                }
                Some(byte) if byte == quote => return self.advance(),
                _ => return,
            }
        }
    }

    fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) {
        loop {
            self.skip_continuations();
            if !self.peek().is_some_and(&belongs) {
                return;
            }
            self.advance();
        }
    }

    fn skip_continuations(&mut self) {
        while let Some(line_break) = continuation(self.bytes, self.at) {
            self.at = line_break;
            self.advance();
        }
    }

    fn peek(&self) -> Option<u8> {
        self.bytes.get(self.at).copied()
    }

    /// Steps over one byte or one line break.
    fn advance(&mut self) {
        let Some(byte) = self.peek() else { return };
        self.at += if self.bytes[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
        if is_line_break(byte) {
            self.line += 1;
            self.line_start = self.at;
        }
    }
}

/// If a backslash at `at` joins two lines, where the line break is.
pub(super) fn continuation(bytes: &[u8], at: usize) -> Option<usize> {
    let rest = bytes[at..].strip_prefix(b"\\")?;
    let blanks = rest.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?;
    is_line_break(rest[blanks]).then_some(at + 1 + blanks)
}

pub(super) fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}
