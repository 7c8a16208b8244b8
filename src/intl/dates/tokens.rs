//! Splits the text of a date into the numbers, words and punctuation that V8 sees in it.

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// `value` holds the first nine significant digits. `digits` counts them all, with any leading zeros.
    Number {
        value: i64,
        digits: usize,
    },
    Symbol(char),
    Month(i64),
    /// AM or PM, as the hour at which it starts.
    Half(i64),
    /// A named zone, in hours east of UTC.
    Zone(i64),
    Z,
    T,
    Word,
    Space,
    /// A comment, or punctuation that means nothing.
    Other,
    End,
}

pub struct Tokens<'a> {
    rest: &'a str,
    pub next: Token,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut tokens = Self { rest: text, next: Token::End };
        tokens.take();
        tokens
    }

    pub fn take(&mut self) -> Token {
        let following = self.scan();
        std::mem::replace(&mut self.next, following)
    }

    pub fn skip(&mut self, symbol: char) -> bool {
        self.next == Token::Symbol(symbol) && self.take() != Token::End
    }

    /// Takes a number only if it has this many digits and lies in the range.
    pub fn fixed(&mut self, width: usize, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
        let Token::Number { value, digits } = self.next else { return None };
        (digits == width && range.contains(&value)).then(|| {
            self.take();
            value
        })
    }

    fn run(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'a str {
        let (run, rest) = self.rest.split_at(self.rest.find(|c| !belongs(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        run
    }

    fn scan(&mut self) -> Token {
        match self.rest.chars().next() {
            None | Some('\0') => Token::End,
            Some('0'..='9') => {
                let run = self.run(|c| c.is_ascii_digit());
                let significant = run.trim_start_matches('0').bytes().take(9);
                let value = significant.fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
                Token::Number { value, digits: run.len() }
            }
            Some('(') => {
                let (mut depth, mut closed) = (0, false);
                self.run(|c| {
                    let inside = !closed && c != '\0';
                    depth += i32::from(c == '(') - i32::from(c == ')');
                    closed = depth == 0;
                    inside
                });
                Token::Other
            }
            Some(c) if is_letter(c) => word(&self.run(is_letter).to_ascii_lowercase()),
            Some(c) => {
                self.rest = &self.rest[c.len_utf8()..];
                match c {
                    ':' | '-' | '+' | '.' | ')' => Token::Symbol(c),
                    _ if is_space(c) => Token::Space,
                    _ => Token::Other,
                }
            }
        }
    }
}

fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && !matches!(c, '\u{85}' | '\u{2028}' | '\u{2029}'))
}

fn is_letter(c: char) -> bool {
    c >= 'A' && !is_space(c)
}

fn word(word: &str) -> Token {
    match word {
        "am" => Token::Half(0),
        "pm" => Token::Half(12),
        "ut" | "utc" | "gmt" => Token::Zone(0),
        "edt" => Token::Zone(-4),
        "est" | "cdt" => Token::Zone(-5),
        "cst" | "mdt" => Token::Zone(-6),
        "mst" | "pdt" => Token::Zone(-7),
        "pst" => Token::Zone(-8),
        "z" => Token::Z,
        "t" => Token::T,
        _ => MONTHS
            .iter()
            .zip(1..)
            .find(|(name, _)| word.starts_with(*name))
            .map_or(Token::Word, |(_, n)| Token::Month(n)),
    }
}
