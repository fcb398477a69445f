//! Test-analysis programs that users write in Rhai. `docs/running/scripting.md` is their reference.
//!
//! A script's top level runs once, when it is loaded, and gives its constants and linkages. Its
//! hooks are functions with the names of [`Program`]'s. All that they keep is in `this`, a plain
//! value that is cloned and saved with the machine.

mod api;
mod builtins;
mod callbacks;
mod code;
mod context;
mod event;
mod findings;
mod links;
mod nesting;
mod size;
mod value;

use std::{collections::BTreeMap, sync::Arc};

use rhai::Dynamic;
use serde::{Deserialize, Serialize};

use self::code::{CompiledScript, Limits, ScriptSource};
use self::context::{GuestAccess, ScriptContext, TopLevel};
use self::event::{CommandEvent, InterruptionEvent, PrivilegedEvent, lend};
use self::value::{Storable, int};
use self::{findings::Findings, links::SavedLinkage};
use crate::{
    Address, Context, DeviceEvent, Diagnostic, Disposition, Entry, Guest, InstructionText,
    Interruption, Linkages, Pending, Program, Psw, Report, Result, Ruling, Setup, Symbols, Time,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    file: String,
    /// What the script's `setting` function gives.
    #[serde(default)]
    settings: BTreeMap<String, serde_json::Value>,
    #[serde(default)]
    limits: Limits,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Script {
    code: Arc<CompiledScript>,
    hooks: Arc<[String]>,
    links: Arc<[SavedLinkage]>,
    symbols: Symbols,
    /// What the top level printed, until there is a run to tell.
    notes: Vec<String>,
    /// The hooks' `this`.
    state: Storable,
    findings: Findings,
    /// It has been started, and has met no error.
    is_running: bool,
    #[serde(default)]
    alarms: Alarms,
}

/// Finds a script that sets its alarm over and over for almost no time, and so never lets a wait end.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Alarms {
    /// The process time and the count of instructions at the last one.
    last: (Time, u64),
    hurried: u32,
}

impl Alarms {
    const MOST_HURRIED: u32 = 10_000;

    fn ring(&mut self, guest: &Guest<'_>) -> Result<()> {
        let now = (guest.process_time(), guest.instructions());
        let (time, instructions) = std::mem::replace(&mut self.last, now);
        let is_hurried = now.0 - time < Time::from_micros(1) && now.1 == instructions;
        self.hurried = if is_hurried { self.hurried + 1 } else { 0 };
        if self.hurried < Self::MOST_HURRIED {
            return Ok(());
        }
        let cause = format!(
            "the alarm has rung {} times in a row within a microsecond of the last, while the guest waits",
            self.hurried
        );
        Err(Diagnostic::error(cause).help("a delay is in nanoseconds: write `set_alarm(ms(1))`"))
    }
}

impl Script {
    /// Calls `hook`, if the script has it. An error ends the run.
    fn call(&mut self, access: GuestAccess<'_, '_>, hook: &str, arguments: Vec<Dynamic>) {
        if !self.is_running || self.hooks.iter().all(|defined| defined != hook) {
            return;
        }
        let mut script_context = ScriptContext::new(access, &self.symbols, &mut self.findings);
        if let Err(error) = self.code.call(&mut script_context, &mut self.state, hook, arguments) {
            (self.is_running, self.state) = (false, Storable(Dynamic::UNIT));
            if let Ok(context) = script_context.context() {
                let time = context.process_time();
                context
                    .abort(&error.help(format!("this was in `{hook}`, at {time} of process time")));
            }
        }
    }
}

impl Program for Script {
    const NAME: &'static str = "script";

    type Settings = Settings;

    fn load(Settings { file, settings, limits }: Settings, setup: &Setup<'_>) -> Result<Self> {
        let text = setup.read_text(&file)?.replace("\r\n", "\n").replace('\r', "\n");
        let code =
            CompiledScript::parse(ScriptSource { file, text, limits, constants: BTreeMap::new() })?;
        let (hooks, mut findings) = (code.hooks()?, Findings::default());
        let mut loading = TopLevel::new(setup, &settings, hooks.clone());
        let access = GuestAccess::Loading(&mut loading);
        let code =
            code.run_top_level(&mut ScriptContext::new(access, setup.symbols(), &mut findings))?;
        if let Some(stray) = settings.keys().find(|key| !loading.asked.contains(*key)) {
            let asked: Vec<&str> = loading.asked.iter().map(String::as_str).collect();
            return Err(Diagnostic::error(value::unknown("setting", stray, &asked)));
        }
        for hook in &hooks {
            let linked = loading.link_fully(hook);
            linked.map_err(|cause| code.source.at_function(hook, Diagnostic::error(cause)))?;
        }
        Ok(Self {
            code: Arc::new(code),
            hooks: hooks.into(),
            links: loading.links.into(),
            symbols: setup.symbols().clone(),
            notes: loading.notes,
            state: Storable(Dynamic::from_map(rhai::Map::new())),
            findings,
            is_running: false,
            alarms: Alarms::default(),
        })
    }

    fn linkages(&self) -> Linkages {
        links::linkages(&self.links)
    }

    fn on_start(&mut self, guest: &mut Guest<'_>) {
        self.notes.drain(..).for_each(|note| guest.emit(Entry::Note(note)));
        self.is_running = true;
        self.call(GuestAccess::Guest(guest), "on_start", Vec::new());
    }

    fn after_ipl(&mut self, guest: &mut Guest<'_>) {
        self.call(GuestAccess::Guest(guest), "after_ipl", Vec::new());
    }

    fn on_interruption(&mut self, guest: &mut Guest<'_>, pending: &mut Pending) -> Disposition {
        let latency = guest.machine_time() - pending.since;
        let mut event = InterruptionEvent::new(pending.interruption, *guest.psw(), latency);
        event.is_presented = pending.is_presented;
        let event = lend(event, true, |event| {
            self.call(GuestAccess::Guest(guest), "on_interruption", vec![event]);
        });
        pending.interruption = event.interruption;
        match event.delay {
            _ if event.swallow => Disposition::Swallow,
            Time::ZERO => Disposition::Pass,
            delay => Disposition::Delay(delay),
        }
    }

    fn after_interruption(
        &mut self,
        guest: &mut Guest<'_>,
        interruption: &Interruption,
        old: &Psw,
    ) {
        let event = InterruptionEvent::new(*interruption, *old, guest.last_delivery().latency);
        lend(event, false, |lent| {
            self.call(GuestAccess::Guest(guest), "after_interruption", vec![lent])
        });
    }

    fn on_privileged(&mut self, guest: &mut Guest<'_>, text: &mut InstructionText) -> Ruling {
        let (address, operand) = (guest.psw().address, guest.operand_address(*text));
        let event =
            lend(PrivilegedEvent { text: *text, address, operand, ignore: false }, true, |lent| {
                self.call(GuestAccess::Guest(guest), "on_privileged", vec![lent]);
            });
        *text = event.text;
        if event.ignore { Ruling::Ignore } else { Ruling::Execute }
    }

    fn after_privileged(&mut self, guest: &mut Guest<'_>, text: InstructionText, address: Address) {
        let event =
            PrivilegedEvent { text, address, operand: guest.operand_address(text), ignore: false };
        lend(event, false, |lent| {
            self.call(GuestAccess::Guest(guest), "after_privileged", vec![lent])
        });
    }

    fn on_device(&mut self, context: &mut Context<'_>, event: &mut DeviceEvent<'_>) {
        let hook = |event| self.call(GuestAccess::Device(context), "on_device", vec![event]);
        lend(CommandEvent::of(event), true, hook).apply(event);
    }

    fn after_device(&mut self, context: &mut Context<'_>, event: &DeviceEvent<'_>) {
        if self.links.contains(&SavedLinkage::AfterDevice(event.device, event.phase)) {
            let hook = |event| self.call(GuestAccess::Device(context), "after_device", vec![event]);
            lend(CommandEvent::of(event), false, hook);
        }
    }

    fn on_address(&mut self, guest: &mut Guest<'_>) {
        let address = int(guest.psw().address.get());
        self.call(GuestAccess::Guest(guest), "on_address", vec![address]);
    }

    fn on_store(&mut self, guest: &mut Guest<'_>, address: Address, length: usize) {
        self.call(
            GuestAccess::Guest(guest),
            "on_store",
            vec![int(address.get()), int(length as u64)],
        );
    }

    fn on_console_line(&mut self, guest: &mut Guest<'_>, line: &str) {
        self.call(GuestAccess::Guest(guest), "on_console_line", vec![line.into()]);
    }

    fn on_alarm(&mut self, guest: &mut Guest<'_>) {
        match self.alarms.ring(guest) {
            Ok(()) => self.call(GuestAccess::Guest(guest), "on_alarm", Vec::new()),
            Err(error) => guest.abort(&self.code.source.at_function("on_alarm", error)),
        }
    }

    fn on_end(&mut self, guest: &mut Guest<'_>) {
        self.call(GuestAccess::Guest(guest), "on_end", Vec::new());
    }

    fn has_plans(&self) -> bool {
        self.findings.has_plans
    }

    fn report(&self, _: Time) -> Report {
        self.findings.report(&self.code.source.file)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_every_hook_and_function() {
        let manual = include_str!("../../../docs/running/scripting.md");
        let hooks = super::links::HOOKS.map(|(name, with)| format!("{name}({})", with.join(", ")));
        let functions = super::code::functions().map(|(signature, _)| signature.to_string());
        for signature in hooks.into_iter().chain(functions) {
            assert!(manual.contains(&format!("`{signature}`")), "{signature}");
        }
    }
}
