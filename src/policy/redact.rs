//! The catalog as one user is told of it: without the fields that all their roles hide, or any mention of those.

use std::{collections::HashMap, sync::Arc};

use super::{
    Policy, Roles, Rule,
    filter::{Cursor, Filter, Sight, any_role, at_member},
    mentions::Secrecy,
};
use crate::catalog::{
    Catalog, Entry, Extra, Function, Index, Kind, NamedType, Object, Property, Schema, Shelf, TypeId, Types,
};

/// What is cut from a schema: by position in a reply, and by name in texts and arguments.
#[derive(Clone, Default)]
struct Cut<'p> {
    sights: Vec<Sight<'p>>,
    /// One for each role. A name is withheld if all of them hide it.
    secrecies: Vec<Arc<Secrecy>>,
    is_input: bool,
}

type CutKey = (Vec<Vec<(*const Filter, Cursor)>>, Vec<Vec<String>>, bool);

impl<'p> Cut<'p> {
    fn key(&self) -> CutKey {
        let sights = self
            .sights
            .iter()
            .map(|sight| sight.iter().map(|(filter, cursor)| (std::ptr::from_ref(*filter), cursor.clone())).collect());
        let sorted = |secrecy: &Arc<Secrecy>| {
            let mut names: Vec<_> = secrecy.hidden.iter().cloned().collect();
            names.sort();
            names
        };
        (sights.collect(), self.secrecies.iter().map(sorted).collect(), self.is_input)
    }

    fn withholds(&self, text: &str) -> bool {
        !self.secrecies.is_empty() && self.secrecies.iter().all(|secrecy| secrecy.is_in_text(text))
    }

    /// Without the sentences that name a hidden field.
    fn text(&self, text: &str) -> String {
        text.split_inclusive(". ")
            .filter(|sentence| !self.withholds(sentence))
            .collect::<String>()
            .trim_end()
            .to_owned()
    }

    /// Which rows pass is not known here, so each is taken to.
    fn with(&self, sights: Vec<Sight<'p>>) -> Self {
        let sights: Vec<Sight> = sights.into_iter().map(super::filter::passed).collect();
        Self { sights: if sights.iter().any(Vec::is_empty) { vec![Vec::new()] } else { sights }, ..self.clone() }
    }
}

/// Copies the types that a user's functions lead to, in one form for each way in which they are cut.
struct Copier<'a, 'p> {
    original: &'a Types,
    types: Vec<NamedType>,
    known: HashMap<(TypeId, CutKey), TypeId>,
    pending: Vec<(TypeId, TypeId, Cut<'p>)>,
}

impl<'p> Copier<'_, 'p> {
    fn schema(&mut self, schema: &Schema, cut: &Cut<'p>) -> Schema {
        let mut all = |parts: &[Schema]| parts.iter().map(|part| self.schema(part, cut)).collect();
        let kind = match &schema.kind {
            Kind::Union(parts) => Kind::Union(all(parts)),
            Kind::All(parts) => Kind::All(all(parts)),
            Kind::Array(item) => Kind::Array(self.schema(item, cut).into()),
            Kind::Object(object) => Kind::Object(self.object(object, cut).into()),
            Kind::Enum(values) if cut.is_input => {
                let shown: Vec<_> =
                    values.iter().filter(|it| !it.as_str().is_some_and(|it| cut.withholds(it))).cloned().collect();
                if shown.is_empty() { Kind::String } else { Kind::Enum(shown) }
            }
            Kind::Named(id) => Kind::Named(*self.known.entry((*id, cut.key())).or_insert_with(|| {
                self.types.push(NamedType { name: self.original[*id].name.clone(), schema: Schema::default() });
                self.pending.push((*id, TypeId(self.types.len() - 1), cut.clone()));
                TypeId(self.types.len() - 1)
            })),
            plain => plain.clone(),
        };
        let mut notes = schema.notes.clone();
        if let Some(notes) = &mut notes {
            notes.description = cut.text(&notes.description);
            notes.default.take_if(|value| cut.withholds(&value.to_string()));
        }
        Schema { kind, notes }
    }

    fn object(&mut self, object: &Object, cut: &Cut<'p>) -> Object {
        let mut copy = Object { optional_together: object.optional_together.clone(), ..Object::default() };
        for (name, property) in object.properties.iter().filter(|(name, _)| !(cut.is_input && cut.withholds(name))) {
            let inner = cut.with(at_member(&cut.sights, name));
            if self.shows_any(&property.schema, &inner, &mut Vec::new()) {
                // A field that only some of the roles show may be missing from some rows.
                let required = property.required && (inner.sights.len() == cut.sights.len() || cut.sights.len() == 1);
                copy.properties.insert(
                    name.clone(),
                    Property { schema: self.schema(&property.schema, &inner), required, access: property.access },
                );
            }
        }
        copy.extra = match &object.extra {
            Extra::Allowed(schema) => Extra::Allowed(self.schema(schema, &cut.with(at_member(&cut.sights, "*")))),
            other => other.clone(),
        };
        copy
    }

    fn shows_any(&self, schema: &Schema, cut: &Cut<'p>, seen: &mut Vec<*const Object>) -> bool {
        any_role(&cut.sights, Cursor::shows_empty)
            || (!cut.sights.is_empty()
                && super::shapes::objects(self.original, schema).0.into_iter().any(|object| {
                    let is_new = !seen.contains(&std::ptr::from_ref(object));
                    seen.push(object);
                    is_new
                        && object
                            .properties
                            .iter()
                            .any(|(name, it)| self.shows_any(&it.schema, &cut.with(at_member(&cut.sights, name)), seen))
                }))
    }

    fn function(&mut self, whole: Entry, entry: Entry, rules: &[Rule<'p>]) -> Function {
        let secrecies: Vec<_> = rules.iter().map(|rule| rule.secrecy(whole)).collect();
        let secrecies = if secrecies.iter().any(|it| it.hidden.is_empty()) { Vec::new() } else { secrecies };
        let uncut = Cut { sights: vec![Vec::new()], secrecies, is_input: false };
        let sights =
            rules.iter().map(|rule| rule.filters().map(|filter| (filter, filter.at_reply())).collect()).collect();
        let function = entry.function;
        let mut input = self.object(&function.input, &Cut { is_input: true, ..uncut.clone() });
        for pinned in rules.iter().flat_map(Rule::pins).map(|pin| &pin.path.keys) {
            let Some(original) = function.input.properties.get(&pinned[0]) else { continue };
            if pinned.len() == 1 && !input.properties.contains_key(&pinned[0]) {
                continue;
            }
            let mut property = input
                .properties
                .get(&pinned[0])
                .cloned()
                .unwrap_or(Property { schema: Schema::default(), ..original.clone() });
            self.make_optional(&mut property, &pinned[1..]);
            input.properties.insert(pinned[0].clone(), property);
        }
        let (summary, description) = (uncut.text(&function.summary), uncut.text(&function.description));
        Function {
            summary,
            description,
            input,
            output: self.schema(&function.output, &uncut.with(sights)),
            ..function.clone()
        }
    }

    /// Marks the argument that the host fills in, in a copy of any named types on the way to it.
    fn make_optional(&mut self, property: &mut Property, rest: &[String]) {
        let Some((key, rest)) = rest.split_first() else {
            property.required = false;
            property.schema.notes_mut().description = "Filled in for you".into();
            return;
        };
        self.drain();
        let types = Types(std::mem::take(&mut self.types));
        let object = types.as_object(&property.schema);
        self.types = types.0;
        if let Some(mut object) = object {
            object.properties.get_mut(key).into_iter().for_each(|inner| self.make_optional(inner, rest));
            property.schema.kind = Kind::Object(object.into());
        }
    }

    fn drain(&mut self) {
        while let Some((from, to, cut)) = self.pending.pop() {
            self.types[to.0].schema = self.schema(&self.original[from].schema, &cut);
        }
    }
}

impl Policy {
    /// Functions that are barred outright are cut like the rest, so that policies which differ only in those can share
    /// a catalog.
    fn cutting_rules<'p>(&'p self, roles: &Roles, entry: Entry) -> Vec<Rule<'p>> {
        roles
            .held
            .iter()
            .filter_map(|&role| self.roles[role].rule(entry.id))
            .filter(|rule| rule.is_in_scope(roles))
            .collect()
    }

    /// The same for any policies and roles that would leave the same of a catalog. `None` if they leave all of it.
    pub fn cut_key(&self, whole: &Index, roles: &Roles) -> Option<String> {
        let cutting = roles
            .held
            .iter()
            .flat_map(|&role| &self.roles[role].grants)
            .filter(|it| it.filter.is_some() || !it.pins.is_empty());
        let cutting: Vec<_> = cutting.collect();
        cutting.first()?;
        let specs = cutting.iter().map(|grant| {
            let spec = &grant.spec;
            let keys = |map: &indexmap::IndexMap<String, String>| map.keys().cloned().collect::<Vec<_>>();
            (
                &spec.hide,
                spec.only.as_ref().map(|only| (only, &spec.functions)),
                keys(&spec.rows),
                &spec.keep,
                keys(&spec.pin),
            )
        });
        let numbers = |rule: &Rule| {
            rule.grants().filter_map(|grant| cutting.iter().position(|it| std::ptr::eq(*it, grant))).collect::<Vec<_>>()
        };
        let by_function =
            whole.entries().map(|entry| self.cutting_rules(roles, entry).iter().map(numbers).collect::<Vec<_>>());
        Some(crate::text::hash_of(&(specs.collect::<Vec<_>>(), by_function.collect::<Vec<_>>())))
    }

    /// Gives `None` if these roles are told of every function just as it is. `index` is `whole`, or what another
    /// policy has left of it.
    pub fn redacted(&self, whole: &Index, index: &Index, roles: &Roles) -> Option<Index> {
        let rules = |entry: Entry| self.cutting_rules(roles, entry);
        let is_changed = |entry: Entry| {
            rules(entry).iter().any(|rule| rule.filters().next().is_some() || rule.pins().next().is_some())
        };
        let mut shelves: Vec<Shelf> = index.shelves.clone();
        let mut any = false;
        for (number, shelf) in shelves.iter_mut().enumerate() {
            let entries = || index.entries().filter(|entry| entry.shelf_number == number);
            if !entries().any(is_changed) {
                continue;
            }
            let mut copier = Copier {
                original: &index.shelves[number].catalog.types,
                types: Vec::new(),
                known: HashMap::new(),
                pending: Vec::new(),
            };
            let functions = entries().map(|entry| match &rules(entry)[..] {
                // Its place is kept, so that functions have the same numbers for everyone.
                [] => Function { name: entry.function.name.clone(), ..Function::default() },
                rules => copier.function(whole.get(entry.id), entry, rules),
            });
            let functions = functions.collect();
            copier.drain();
            shelf.catalog = Arc::new(Catalog { functions, types: Types(copier.types) }.with_twins_merged());
            any = true;
        }
        any.then(|| index.with_shelves(shelves))
    }
}
