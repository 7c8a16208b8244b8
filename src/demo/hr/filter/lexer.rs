//! Splits a filter into tokens, each with its position.

use std::iter::Peekable;

use serde_json::Value;

use super::{FilterError, Operator};

#[derive(Debug, PartialEq)]
pub enum Token {
    Field(String),
    Value(Value),
    Compare(Operator),
    And,
    Or,
    Not,
    In,
    Contains,
    Open,
    Close,
    Comma,
}

pub fn tokenize(source: &str) -> Result<Vec<(usize, Token)>, FilterError> {
    let mut input = (1..).zip(source.chars()).peekable();
    let mut tokens = Vec::new();
    while let Some((position, first)) = input.next() {
        let token = match first {
            '(' => Ok(Token::Open),
            ')' => Ok(Token::Close),
            ',' => Ok(Token::Comma),
            '\'' | '"' => string(first, input.by_ref().map(|(_, next)| next)),
            '=' | '!' | '<' | '>' => operator(&run(first, &mut input, |next| "=<>".contains(next))),
            '-' | '0'..='9' => {
                number(&run(first, &mut input, |next| next.is_ascii_alphanumeric() || ".+-".contains(next)))
            }
            _ if is_word(first) => Ok(word(run(first, &mut input, is_word))),
            _ if first.is_whitespace() => continue,
            _ => Err(format!("unexpected character '{first}'")),
        };
        tokens.push((position, token.map_err(|problem| FilterError { position, problem })?));
    }
    Ok(tokens)
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The first character, and those after it that belong to the same token.
fn run(first: char, input: &mut Peekable<impl Iterator<Item = (usize, char)>>, belongs: fn(char) -> bool) -> String {
    let rest = std::iter::from_fn(|| input.next_if(|&(_, next)| belongs(next)).map(|(_, next)| next));
    std::iter::once(first).chain(rest).collect()
}

fn string(quote: char, mut input: impl Iterator<Item = char>) -> Result<Token, String> {
    let mut text = String::new();
    while let Some(next) = input.next() {
        match next {
            '\\' => text.extend(input.next()),
            _ if next == quote => return Ok(Token::Value(text.into())),
            _ => text.push(next),
        }
    }
    Err("the string has no closing quote".into())
}

fn operator(text: &str) -> Result<Token, String> {
    Ok(Token::Compare(match text {
        "==" => Operator::Equal,
        "!=" => Operator::NotEqual,
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        _ => return Err(format!("unknown operator '{text}'; use ==, !=, <, <=, > or >=")),
    }))
}

fn number(text: &str) -> Result<Token, String> {
    let number = text.parse().map_err(|_| format!("{text} is not a number; dates and ids go in quotes"))?;
    Ok(Token::Value(Value::Number(number)))
}

fn word(text: String) -> Token {
    match text.to_ascii_lowercase().as_str() {
        "and" => Token::And,
        "or" => Token::Or,
        "not" => Token::Not,
        "in" => Token::In,
        "contains" => Token::Contains,
        "true" => Token::Value(true.into()),
        "false" => Token::Value(false.into()),
        "null" => Token::Value(Value::Null),
        _ => Token::Field(text),
    }
}
