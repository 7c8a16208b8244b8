//! The libraries behind a program's `URL` and `TextDecoder`.

use encoding_rs::Encoding;
use serde_json::{Value, json};
use url::{Url, quirks};

/// Parsing runs in the host, where it cannot be interrupted.
const LONGEST_URL: usize = 64 << 10;

fn read(input: &str, base: Option<&Url>) -> Result<Url, String> {
    if input.len() > LONGEST_URL {
        return Err(format!("Invalid URL: it is longer than {LONGEST_URL} bytes"));
    }
    Url::options().base_url(base).parse(input).map_err(|_| "Invalid URL".into())
}

pub fn parse_url(input: &str, base: Option<&str>) -> Result<Value, String> {
    let base = base.map(|base| read(base, None)).transpose()?;
    read(input, base.as_ref()).map(|url| parts(&url))
}

/// As the URL standard has it, only `href` refuses a value. The other setters ignore one that they cannot use.
pub fn set_url(href: &str, part: &str, value: &str) -> Result<Value, String> {
    let mut url = read(href, None)?;
    match part {
        _ if value.len() > LONGEST_URL || part == "href" => url = read(value, None)?,
        "protocol" => quirks::set_protocol(&mut url, value).unwrap_or_default(),
        "username" => quirks::set_username(&mut url, value).unwrap_or_default(),
        "password" => quirks::set_password(&mut url, value).unwrap_or_default(),
        "host" => quirks::set_host(&mut url, value).unwrap_or_default(),
        "hostname" => quirks::set_hostname(&mut url, value).unwrap_or_default(),
        "port" => quirks::set_port(&mut url, value).unwrap_or_default(),
        "pathname" => quirks::set_pathname(&mut url, value),
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ => {}
    }
    Ok(parts(&url))
}

fn parts(url: &Url) -> Value {
    json!({
        "href": quirks::href(url),
        "origin": quirks::origin(url),
        "protocol": quirks::protocol(url),
        "username": quirks::username(url),
        "password": quirks::password(url),
        "host": quirks::host(url),
        "hostname": quirks::hostname(url),
        "port": quirks::port(url),
        "pathname": quirks::pathname(url),
        "search": quirks::search(url),
        "hash": quirks::hash(url),
    })
}

pub fn encoding(label: &str) -> Result<&'static Encoding, String> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or_else(|| format!("The \"{label}\" encoding is not supported"))
}

pub fn decode(label: &str, bytes: &[u8], fatal: bool, keep_mark: bool) -> Result<String, String> {
    let encoding = encoding(label)?;
    match if keep_mark { encoding.decode_without_bom_handling(bytes) } else { encoding.decode_with_bom_removal(bytes) }
    {
        (_, true) if fatal => Err(format!("The encoded data was not valid for encoding {label}")),
        (text, _) => Ok(text.into_owned()),
    }
}
