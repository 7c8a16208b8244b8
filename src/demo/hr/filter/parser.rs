//! A recursive-descent parser. It checks names and types too, so that a typo is an error and not an empty result.

use std::iter::Peekable;

use serde_json::Value;

use super::lexer::{Token, tokenize};
use super::{Filter, FilterError, Operator};
use crate::demo::hr::custom::{Field, FieldType};
use crate::demo::hr::text;

pub const MAX_DEPTH: usize = 32;
pub const MAX_CHARS: usize = 4_000;

type Result<T> = std::result::Result<T, FilterError>;

pub fn parse(source: &str, fields: &[Field]) -> Result<Filter> {
    let length = source.chars().count();
    if length > MAX_CHARS {
        let problem = format!("a filter takes at most {MAX_CHARS} characters");
        return Err(FilterError { position: MAX_CHARS + 1, problem });
    }
    let mut parser = Parser { tokens: tokenize(source)?.into_iter().peekable(), fields, position: 1, end: length + 1 };
    let filter = parser.any(0)?;
    match parser.advance() {
        None => Ok(filter),
        Some(_) => Err(parser.error("expected AND, OR or the end of the filter")),
    }
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<(usize, Token)>>,
    fields: &'a [Field],
    /// Where the token that was taken last begins: errors point there.
    position: usize,
    end: usize,
}

impl Parser<'_> {
    fn any(&mut self, depth: usize) -> Result<Filter> {
        self.separated(&Token::Or, |parser| parser.all(depth)).map(Filter::Any)
    }

    fn all(&mut self, depth: usize) -> Result<Filter> {
        self.separated(&Token::And, |parser| parser.term(depth)).map(Filter::All)
    }

    fn term(&mut self, depth: usize) -> Result<Filter> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("nested deeper than {MAX_DEPTH} levels")));
        }
        match self.advance() {
            Some(Token::Not) => Ok(Filter::Not(Box::new(self.term(depth + 1)?))),
            Some(Token::Open) => {
                let inner = self.any(depth + 1)?;
                self.require(&Token::Close, "AND, OR or ')'")?;
                Ok(inner)
            }
            Some(Token::Field(name)) => {
                let field = Field::find(self.fields, &name).map_err(|problem| self.error(problem))?;
                self.test(field)
            }
            _ => Err(self.error("expected a field name, NOT or '('")),
        }
    }

    fn test(&mut self, field: &Field) -> Result<Filter> {
        match self.advance() {
            Some(Token::Compare(operator)) => self.comparison(field, operator),
            Some(Token::Contains) => self.contains(field),
            Some(Token::In) => self.one_of(field),
            Some(Token::Not) => {
                self.require(&Token::In, "IN")?;
                Ok(Filter::Not(Box::new(self.one_of(field)?)))
            }
            _ => Err(self.error("expected ==, !=, <, <=, >, >=, CONTAINS or IN")),
        }
    }

    fn comparison(&mut self, field: &Field, operator: Operator) -> Result<Filter> {
        let Some(Token::Value(value)) = self.advance() else {
            return Err(self.error("expected a quoted string, a number, true, false or null"));
        };
        field.check_type(&value).map_err(|problem| self.error(problem))?;
        Ok(Filter::Compare { field: field.name.clone(), operator, value })
    }

    fn contains(&mut self, field: &Field) -> Result<Filter> {
        if matches!(field.kind, FieldType::Number | FieldType::Boolean) {
            return Err(self.error(format!("CONTAINS needs text, which {} does not hold", field.name)));
        }
        let Some(Token::Value(Value::String(needle))) = self.advance() else {
            return Err(self.error("expected a quoted string"));
        };
        Ok(Filter::Contains { field: field.name.clone(), folded: text::fold(&needle) })
    }

    fn one_of(&mut self, field: &Field) -> Result<Filter> {
        self.require(&Token::Open, "'('")?;
        // Programs build these lists from arrays, which may be empty.
        if self.skip(&Token::Close) {
            return Ok(Filter::Any(Vec::new()));
        }
        let choices = self.separated(&Token::Comma, |parser| parser.comparison(field, Operator::Equal))?;
        self.require(&Token::Close, "',' or ')'")?;
        Ok(Filter::Any(choices))
    }

    fn separated(&mut self, separator: &Token, part: impl Fn(&mut Self) -> Result<Filter>) -> Result<Vec<Filter>> {
        let mut parts = vec![part(self)?];
        while self.skip(separator) {
            parts.push(part(self)?);
        }
        Ok(parts)
    }

    fn advance(&mut self) -> Option<Token> {
        let (position, token) = self.tokens.next().unzip();
        self.position = position.unwrap_or(self.end);
        token
    }

    fn skip(&mut self, wanted: &Token) -> bool {
        self.tokens.next_if(|(_, token)| token == wanted).is_some()
    }

    fn require(&mut self, wanted: &Token, description: &str) -> Result<()> {
        if self.advance().as_ref() == Some(wanted) {
            Ok(())
        } else {
            Err(self.error(format!("expected {description}")))
        }
    }

    fn error(&self, problem: impl Into<String>) -> FilterError {
        FilterError { position: self.position, problem: problem.into() }
    }
}
