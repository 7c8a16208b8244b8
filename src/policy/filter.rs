//! One grant's `hide`, `only`, `rows` and `keep`, as a cursor that moves down a reply or a schema.
//!
//! Replies and declarations are both cut with these cursors, so what a user is told of is what they get.

use anyhow::{Result, anyhow};

use super::{
    GrantSpec,
    condition::Condition,
    paths::{Path, Paths, Progress},
};
use crate::document::At;

pub struct Filter {
    pub hidden: Vec<Path>,
    pub listed: Option<Vec<Path>>,
    pub rows: Vec<(Path, Condition)>,
    pub kept: Vec<Path>,
    hide: Paths,
    only: Paths,
    row_paths: Paths,
    keep: Paths,
}

/// Where a filter stands at one place in a value.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cursor {
    hide: Progress,
    /// `None` inside a listed field, or without `only`.
    only: Option<Progress>,
    rows: Progress,
    /// `None` inside a row or a kept field, or without `rows`.
    keep: Option<Progress>,
    /// The row rules that the value here, or each of its items, has yet to pass.
    pub pending: Vec<usize>,
    /// Whether the way here took a `*`, so that even a key belongs to the rows.
    in_table: bool,
}

impl Filter {
    /// Gives `None` for a grant that leaves replies as they are.
    pub fn compile(spec: &GrantSpec) -> Result<Option<Self>> {
        let hidden = Path::parse_all(&spec.hide).at("hide")?;
        let listed = spec.only.as_deref().map(Path::parse_all).transpose().at("only")?;
        let kept: Vec<_> = Path::parse_all(&spec.keep).at("keep")?;
        let row = |path, condition| {
            anyhow::Ok((Path::parse(path)?.rooted(), Condition::compile(condition, &["row", "args"])?))
        };
        let rows = spec.rows.iter().map(|(path, condition)| row(path, condition).at(format_args!("rows.{path}")));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        if !kept.is_empty() && rows.is_empty() {
            return Err(anyhow!("this says what stays beside the `rows` of the same entry, which has none")).at("keep");
        }

        let mut filter = Self {
            hide: Paths::new(&hidden).ignoring_case(),
            only: Paths::new(listed.iter().flatten()),
            row_paths: Paths::new(rows.iter().map(|(path, _)| path)),
            keep: Paths::default(),
            hidden,
            listed,
            rows,
            kept,
        };
        filter.keep = Paths::new(&filter.kept.iter().flat_map(|path| filter.places_of_kept(path)).collect::<Vec<_>>());
        Ok((!filter.hidden.is_empty() || filter.listed.is_some() || !filter.rows.is_empty()).then_some(filter))
    }

    /// A kept path starts at the root, or beside any of the rows.
    pub fn places_of_kept(&self, kept: &Path) -> Vec<Path> {
        let parents =
            self.rows.iter().filter_map(|(path, _)| Some(path.keys.split_last()?.1)).filter(|_| !kept.is_rooted);
        parents.chain([&[][..]]).map(|parent| Path { keys: [parent, &kept.keys].concat(), is_rooted: true }).collect()
    }

    pub fn at_reply(&self) -> Cursor {
        let pending = (0..self.rows.len()).filter(|&rule| self.rows[rule].0.keys.is_empty()).collect();
        Cursor { rows: self.row_paths.start(), pending, ..self.at_error() }
    }

    /// At a reply, with no regard to rows.
    pub fn at_fields(&self) -> Cursor {
        Cursor { keep: None, ..self.at_error() }
    }

    /// An error has no rows, so under a row rule all of it is beside them.
    pub fn at_error(&self) -> Cursor {
        Cursor {
            hide: self.hide.start(),
            only: self.listed.as_ref().map(|_| self.only.start()),
            rows: Progress::new(),
            keep: (!self.rows.is_empty()).then(|| self.keep.start()),
            pending: Vec::new(),
            in_table: false,
        }
    }

    /// The cursor at an object's member, or `None` if nothing of that member may be shown.
    pub fn member(&self, cursor: &Cursor, key: &str) -> Option<Cursor> {
        // Gives `None` once a path has ended, since all below that is in.
        let until_matched = |paths: &Paths, progress: &Option<Progress>| {
            let (next, ended) = paths.advance(progress.as_ref()?, key);
            ended.is_empty().then_some(next)
        };
        let (hide, hidden) = self.hide.advance(&cursor.hide, key);
        let (rows, pending) = self.row_paths.advance(&cursor.rows, key);
        let next = Cursor {
            hide,
            only: until_matched(&self.only, &cursor.only),
            rows,
            keep: until_matched(&self.keep, &cursor.keep),
            pending,
            in_table: cursor.in_table || self.row_paths.takes_any_key(&cursor.rows),
        };
        let may_be_listed = next.only.as_ref().is_none_or(|progress| self.only.may_match(progress));
        let may_be_kept = next.leads_to_rows() || next.keep.as_ref().is_none_or(|progress| !progress.is_empty());
        (hidden.is_empty() && may_be_listed && may_be_kept).then_some(next)
    }

    /// Whether it has nothing left to remove at or below the cursor.
    pub fn is_spent(&self, cursor: &Cursor) -> bool {
        cursor.shows_all() && !cursor.leads_to_rows() && !self.hide.may_match(&cursor.hide)
    }

    pub fn keeps_header(&self, name: &str) -> bool {
        // `next` is our reading of the Link header.
        let is_kept = |path: &Path| matches!(&path.keys[..], [key] if key.eq_ignore_ascii_case(name) || (name == "next" && key.eq_ignore_ascii_case("link")));
        self.rows.is_empty() || self.kept.iter().any(is_kept)
    }
}

impl Cursor {
    /// Whether a plain value here is shown.
    pub fn shows_all(&self) -> bool {
        self.only.is_none() && self.keep.is_none() && self.pending.is_empty()
    }

    pub fn leads_to_rows(&self) -> bool {
        !self.rows.is_empty() || !self.pending.is_empty()
    }

    /// Whether an object or list here is shown even if nothing in it is.
    pub fn shows_empty(&self) -> bool {
        self.shows_all() || (self.leads_to_rows() && !self.in_table)
    }

    /// Whether only an allow-list stands between this place and being shown.
    pub fn is_inside_rows(&self) -> bool {
        self.keep.is_none() && self.pending.is_empty()
    }

    /// The cursor inside a row that has passed its rules.
    pub fn passed(self) -> Self {
        if self.pending.is_empty() { self } else { Self { keep: None, pending: Vec::new(), in_table: false, ..self } }
    }
}

/// The cursors of one role's filters at one place. The role shows what all of them show.
pub type Sight<'p> = Vec<(&'p Filter, Cursor)>;

/// Each role's sight at a member, without the roles that show nothing of it.
pub fn at_member<'p>(sights: &[Sight<'p>], key: &str) -> Vec<Sight<'p>> {
    let advance = |sight: &Sight<'p>| {
        let mut next = Sight::with_capacity(sight.len());
        for (filter, cursor) in sight {
            let cursor = filter.member(cursor, key)?;
            next.extend((!filter.is_spent(&cursor)).then_some((*filter, cursor)));
        }
        Some(next)
    };
    sights.iter().filter_map(advance).collect()
}

pub fn any_role(sights: &[Sight], test: fn(&Cursor) -> bool) -> bool {
    sights.iter().any(|sight| sight.iter().all(|(_, cursor)| test(cursor)))
}

/// A role's sight inside a row that has passed its rules.
pub fn passed(sight: Sight<'_>) -> Sight<'_> {
    sight
        .into_iter()
        .map(|(filter, cursor)| (filter, cursor.passed()))
        .filter(|(filter, cursor)| !filter.is_spent(cursor))
        .collect()
}
