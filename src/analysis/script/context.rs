//! What the functions that a script calls can reach.
//!
//! Rhai's functions may borrow nothing, but the guest is only lent to a hook. So for the length of
//! a call the loan is put where they can find it.

use std::collections::{BTreeMap, BTreeSet};

use rhai::Dynamic;

use super::value::{self, ScriptResult};
use super::{findings::Findings, links::SavedLinkage};
use crate::{Address, Context, Entry, Guest, Setup, Symbols};

/// How many bytes one call of a hook may print.
const MOST_PRINTED: usize = 1 << 20;

/// A function that scripts call: how it is written, with `?` after what may be left out, and what
/// it does. Arguments that are left out are `()`.
pub(super) type Function =
    (&'static str, fn(&mut ScriptContext<'_, '_>, &[Dynamic; 4]) -> ScriptResult);

/// What a script's top level gathers.
pub(super) struct TopLevel<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) settings: &'a BTreeMap<String, serde_json::Value>,
    /// The settings that the script has asked for.
    pub(super) asked: BTreeSet<String>,
    /// The hooks that it defines, and those that it has linked by name.
    pub(super) hooks: Vec<String>,
    pub(super) linked: BTreeSet<String>,
    pub(super) links: Vec<SavedLinkage>,
    pub(super) notes: Vec<String>,
}

impl<'a> TopLevel<'a> {
    pub(super) fn new(
        setup: &'a Setup<'a>,
        settings: &'a BTreeMap<String, serde_json::Value>,
        hooks: Vec<String>,
    ) -> Self {
        let (asked, linked, links, notes) = Default::default();
        Self { setup, settings, asked, hooks, linked, links, notes }
    }
}

pub(super) enum GuestAccess<'a, 'b> {
    Loading(&'a mut TopLevel<'b>),
    Device(&'a mut Context<'b>),
    Guest(&'a mut Guest<'b>),
}

pub(super) struct ScriptContext<'a, 'b> {
    pub(super) access: GuestAccess<'a, 'b>,
    pub(super) symbols: &'a Symbols,
    pub(super) findings: &'a mut Findings,
    printed: usize,
}

/// A [`ScriptContext`] with its lifetimes hidden.
trait DynContext {
    fn enter(&mut self, act: &mut dyn FnMut(&mut ScriptContext<'_, '_>));
}

impl DynContext for ScriptContext<'_, '_> {
    fn enter(&mut self, act: &mut dyn FnMut(&mut ScriptContext<'_, '_>)) {
        act(self);
    }
}

environmental::environmental!(stage: trait DynContext);

/// Does `act` in the context of the script that this thread is running.
pub(super) fn in_context(
    mut act: impl FnMut(&mut ScriptContext<'_, '_>) -> ScriptResult,
) -> ScriptResult {
    let mut answer = None;
    stage::with(|stage| stage.enter(&mut |script_context| answer = Some(act(script_context))));
    answer.expect("script code runs only within a context")
}

impl<'a, 'b> ScriptContext<'a, 'b> {
    pub(super) fn new(
        access: GuestAccess<'a, 'b>,
        symbols: &'a Symbols,
        findings: &'a mut Findings,
    ) -> Self {
        Self { access, symbols, findings, printed: 0 }
    }

    /// Runs script code with this context within its reach.
    pub(super) fn play(&mut self, code: impl FnOnce() -> ScriptResult<()>) -> ScriptResult<()> {
        stage::using(self, code)?;
        if self.printed > MOST_PRINTED {
            return Err(format!("one call may print at most {MOST_PRINTED} bytes").into());
        }
        Ok(())
    }

    pub(super) fn print(&mut self, text: &str) {
        self.printed += text.len() + 1;
        match &mut self.access {
            _ if self.printed > MOST_PRINTED => {}
            GuestAccess::Loading(loading) => loading.notes.push(text.into()),
            GuestAccess::Device(context) => context.emit(Entry::Note(text.into())),
            GuestAccess::Guest(guest) => guest.emit(Entry::Note(text.into())),
        }
    }

    pub(super) fn loading(&mut self) -> ScriptResult<&mut TopLevel<'b>> {
        match &mut self.access {
            GuestAccess::Loading(loading) => Ok(loading),
            _ => Err("this belongs at the top level of the script, outside its hooks".into()),
        }
    }

    pub(super) fn context(&mut self) -> ScriptResult<&mut Context<'b>> {
        match &mut self.access {
            GuestAccess::Loading(_) => Err("the run has not begun; do this in `on_start`".into()),
            GuestAccess::Device(context) => Ok(context),
            GuestAccess::Guest(guest) => Ok(guest),
        }
    }

    pub(super) fn guest(&mut self) -> ScriptResult<&mut Guest<'b>> {
        match &mut self.access {
            GuestAccess::Loading(_) => Err("the run has not begun; do this in `on_start`".into()),
            GuestAccess::Device(_) => Err("the CPU is not stopped in a device's hook; call \
                                      `set_alarm(0)`, and do this in `on_alarm`"
                .into()),
            GuestAccess::Guest(guest) => Ok(guest),
        }
    }

    /// A symbol with any offset, or the low 24 bits of a word.
    pub(super) fn address(&self, value: &Dynamic) -> ScriptResult<Address> {
        if !value.is_string() {
            return Ok(Address::new(value::within(value, 0..=u32::MAX.into())? as u32));
        }
        self.symbols.address(&value.to_string()).map_err(|error| error.message().into())
    }
}
