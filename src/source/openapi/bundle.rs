//! Loads a document and the files that it refers to as one value, in which every reference is local.
//!
//! A document from a URL or an upload can refer only to URLs, which go through egress. One from the operator's disk
//! can also refer to files.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::{StreamExt, stream};
use http::HeaderMap;
use serde_json::Value;
use url::Url;

use crate::{
    document::{self, LARGEST_DOCUMENT, Repeats},
    egress::Egress,
};

/// The key under which the other files are kept, as a list.
const FILES: &str = "x-errand-files";
const MOST_FILES: usize = 10_000;
const DOWNLOADS_AT_ONCE: usize = 4;

pub struct Loader<'a> {
    pub egress: &'a Egress,
    /// Sent only with requests to this origin.
    pub headers: Option<(url::Origin, HeaderMap)>,
}

/// The URL of a file, or of the root document in a folder.
pub fn locate(path: &Path) -> Result<Url> {
    let path = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
    let path = if path.is_dir() { root_in(&path)? } else { path };
    Url::from_file_path(&path).map_err(|()| anyhow!("cannot read {}", path.display()))
}

/// The one root document in a folder or, if there is none there, in the folders below it.
fn root_in(folder: &Path) -> Result<PathBuf> {
    let mut level = vec![folder.to_owned()];
    for _ in 0..3 {
        let entries = level.iter().filter_map(|folder| folder.read_dir().ok()).flatten().flatten().map(|it| it.path());
        let (folders, files): (Vec<_>, Vec<_>) = entries.partition(|path| path.is_dir());
        let is_root = |path: &PathBuf| {
            let is_data = path.extension().is_some_and(|it| it == "json" || it == "yaml" || it == "yml");
            let parsed = is_data.then(|| std::fs::read(path).ok()).flatten().and_then(|bytes| parse(&bytes).ok());
            parsed.is_some_and(|it| {
                it.get("openapi").or(it.get("swagger")).is_some()
                    && it["paths"].as_object().is_some_and(|it| !it.is_empty())
            })
        };
        let mut roots: Vec<_> = files.into_iter().filter(is_root).collect();
        roots.sort();
        match roots.as_slice() {
            [] => level = folders,
            [root] => return Ok(root.clone()),
            [a, b, ..] => {
                bail!("the folder has several OpenAPI documents, such as {} and {}: name one", a.display(), b.display())
            }
        }
    }
    bail!("there is no OpenAPI document in {}", folder.display())
}

fn parse(bytes: &[u8]) -> Result<Value> {
    document::parse(document::text(bytes)?, Repeats::LastWins)
}

impl Loader<'_> {
    pub async fn load(&self, url: &Url) -> Result<(Value, Vec<String>)> {
        let bytes = self.read(url).await?;
        let root = tokio::task::spawn_blocking(move || parse(&bytes)).await??;
        self.bundle(root, Some(url)).await
    }

    /// Gives the document, and why any file that it refers to could not be read. References to those lead nowhere.
    pub async fn bundle(&self, mut root: Value, url: Option<&Url>) -> Result<(Value, Vec<String>)> {
        let url = url.cloned().map_or_else(|| Url::parse("errand:upload"), Ok)?;
        let mut files = Files { known: HashMap::from([(url.clone(), 0)]), wanted: Vec::new() };
        files.localise(&mut root, &url, 0);
        let mut loaded = vec![Value::Null];
        let (mut warnings, mut total) = (Vec::new(), 0);
        while !files.wanted.is_empty() {
            ensure!(files.known.len() <= MOST_FILES, "the document refers to more than {MOST_FILES} files");
            let reads =
                stream::iter(std::mem::take(&mut files.wanted)).map(|url| async { (self.read(&url).await, url) });
            let mut reads = reads.buffered(DOWNLOADS_AT_ONCE);
            while let Some((bytes, url)) = reads.next().await {
                total += bytes.as_ref().map_or(0, Vec::len);
                ensure!(
                    total <= LARGEST_DOCUMENT,
                    "the document's files are larger than {} MiB",
                    LARGEST_DOCUMENT >> 20
                );
                let path = url.path().to_owned();
                let parsed = tokio::task::spawn_blocking(move || parse(&bytes?).context(path)).await?;
                let mut file = parsed.inspect_err(|error| warnings.push(format!("{error:#}"))).unwrap_or_default();
                files.localise(&mut file, &url, loaded.len());
                // Kept under its own name, which a type that is the whole file is named after.
                loaded.push([(file_key(&url), file)].into_iter().filter(|(_, file)| !file.is_null()).collect());
            }
        }
        if let Some(root) = root.as_object_mut().filter(|_| loaded.len() > 1) {
            root.insert(FILES.into(), loaded.into());
        }
        Ok((root, warnings))
    }

    async fn read(&self, url: &Url) -> Result<Vec<u8>> {
        if let (Ok(path), "file") = (url.to_file_path(), url.scheme()) {
            let is_file = path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_file();
            ensure!(is_file, "{} is not a file", path.display());
            return std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
        }
        let headers = self.headers.as_ref().filter(|(origin, _)| *origin == url.origin()).map(|it| it.1.clone());
        Ok(self.egress.download(url, headers.unwrap_or_default(), LARGEST_DOCUMENT).await?.into())
    }
}

struct Files {
    /// Each file's number. The root's is 0.
    known: HashMap<Url, usize>,
    wanted: Vec<Url>,
}

impl Files {
    /// Rewrites the references in file `own`, and notes the files that they lead to.
    fn localise(&mut self, value: &mut Value, base: &Url, own: usize) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.localise(item, base, own)),
            Value::Object(members) => {
                for (key, member) in members {
                    match (key.as_str(), member) {
                        ("$ref", Value::String(reference)) if own > 0 || !reference.starts_with('#') => {
                            *reference = self.local(reference, base).unwrap_or_else(|| reference.clone());
                        }
                        // These hold data or prose, which no function needs. A property may have such a name too.
                        (
                            "properties" | "schemas" | "definitions" | "parameters" | "responses" | "headers",
                            Value::Object(named),
                        ) if !named.get("$ref").is_some_and(Value::is_string) => {
                            named.values_mut().for_each(|member| self.localise(member, base, own));
                        }
                        ("example" | "examples" | "x-codeSamples" | "x-code-samples" | "x-examples", _) => {}
                        (_, member) => self.localise(member, base, own),
                    }
                }
            }
            _ => {}
        }
    }

    fn local(&mut self, reference: &str, base: &Url) -> Option<String> {
        let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let url = base.join(file).ok()?;
        let may_read_files = base.scheme() == "file";
        if !(matches!(url.scheme(), "http" | "https") || (may_read_files && url.scheme() == "file")) {
            return None;
        }
        let next = self.known.len();
        let number = *self.known.entry(url.clone()).or_insert_with(|| {
            self.wanted.push(url.clone());
            next
        });
        Some(if number == 0 {
            format!("#{pointer}")
        } else {
            format!("#/{FILES}/{number}/{}{pointer}", file_key(&url))
        })
    }
}

/// A reference as its author would recognise it.
pub fn as_written(reference: &str) -> String {
    let in_file = reference.strip_prefix(&format!("#/{FILES}/")).and_then(|rest| rest.split_once('/'));
    in_file.map_or_else(|| reference.to_owned(), |(_, rest)| rest.replacen('/', "#/", 1))
}

fn file_key(url: &Url) -> String {
    url.path().rsplit('/').next().unwrap_or_default().replace(['~', '%'], "_")
}
