//! Loads the prelude's modules. Only the snapshot tool answers, so a change to them needs no new Rust build, and a
//! running program can load nothing.

use javy::quickjs::{
    Ctx, Error, Module, Result,
    loader::{ImportAttributes, Loader, Resolver},
};

use crate::imports;

pub struct Prelude;

impl Resolver for Prelude {
    fn resolve<'js>(&mut self, _: &Ctx<'js>, _: &str, name: &str, _: Option<ImportAttributes<'js>>) -> Result<String> {
        Ok(name.trim_start_matches("./").to_owned())
    }
}

impl Loader for Prelude {
    fn load<'js>(&mut self, ctx: &Ctx<'js>, name: &str, _: Option<ImportAttributes<'js>>) -> Result<Module<'js>> {
        let source = imports::ask(b"prelude", name.as_bytes()).map_err(|_| Error::new_loading(name))?;
        Module::declare(ctx.clone(), name, source)
    }
}
